"""Split items into training, validation and test parts, so that no prompt is in two."""

import hashlib
import random
from collections.abc import Iterable
from typing import NamedTuple

from cap_core.corpora.items import Item, plain

TRAIN_SHARE = 0.20
VALIDATION_SHARE = 0.08


class Split(NamedTuple):
    """Prompt digests. Every other prompt is for testing."""

    train: frozenset[str]
    validation: frozenset[str]


def prompt_digest(item: Item) -> str:
    """The same under any template, case or spacing, so that rewording hides no trained item."""
    return _digest(item.subject)


def all_digests(item: Item) -> set[str]:
    """With and without its template, as a user's file may spell out a task's prompts."""
    return {_digest(item.subject), _digest(item.prompt)}


def split_prompts(items: Iterable[Item], seed: int) -> Split:
    """Depends on the prompts and the seed alone, so every model gets the same parts."""
    digests = sorted({prompt_digest(item) for item in items})
    random.Random(seed).shuffle(digests)
    first = round(len(digests) * TRAIN_SHARE)
    second = round(len(digests) * (TRAIN_SHARE + VALIDATION_SHARE))
    return Split(frozenset(digests[:first]), frozenset(digests[first:second]))


def _digest(text: str) -> str:
    return hashlib.sha256(" ".join(plain(text).split()).encode()).hexdigest()[:16]
