"""One question for a model, and the split of items into training, validation and test parts."""

import hashlib
import random
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os.path import commonprefix
from typing import NamedTuple

from cap_core.base.errors import CapError
from cap_core.text.language_warnings import UNSPACED
from cap_core.text.prompts import Template
from cap_core.text.tokens import Span


@dataclass(frozen=True, slots=True)
class Item:
    key: str
    """Unique within its task or file."""
    subject: str
    """The definition, the word, or the user's whole prompt."""
    target: str
    template: Template = Template()  # noqa: RUF009
    synset: str | None = None
    word: str | None = None
    spans: tuple[Span, ...] = ()
    """Characters of the subject that the user wants pooled."""
    brackets: str = ""
    """The user's parse of the prompt."""
    tags: tuple[str, ...] = ()
    spaced: bool = False
    """Whether the user typed a space between the prompt and the target."""
    foil: str = ""
    """The wrong answer of a pair, after the space that was typed before it."""
    whole: bool = False
    """Whether it is two sentences. The subject is then what both begin with, and may be empty."""
    extras: tuple[tuple[str, str], ...] = ()
    """The user's other columns, each with its name."""

    @property
    def spaced_target(self) -> str:
        """The target, after the space that was typed before it."""
        return f" {self.target}" if self.spaced else self.target

    @property
    def prompt(self) -> str:
        return self.template.fill(self.subject)[0]

    @property
    def subject_span(self) -> Span:
        return self.template.fill(self.subject)[1]

    @property
    def target_in_prompt(self) -> bool:
        """Whether a model could copy the target: ``fight`` from ``knife_fight``.

        Case is ignored, and part of a word counts, as ``fish`` does in ``catfish``. In the
        template, which every item shares, only a whole word counts.
        """
        shared = f"{self.template.before} {self.template.after}".casefold().split()
        target = self.target.strip()
        return plain(target) in plain(self.subject) or target.casefold() in shared

    @contextmanager
    def named(self) -> Iterator[None]:
        """An error inside says which item it is about."""
        try:
            yield
        except CapError as error:
            which = f"Item {self.key} ({self.prompt[:40]!r}…): " if self.key else ""
            raise CapError(f"{which}{error}") from None

    def with_spaces(self) -> "Item":
        texts = self.subject, self.target, self.foil
        subject, target, foil = (text.replace("_", " ") for text in texts)
        return replace(self, subject=subject, target=target, foil=foil)


_WORD_END = re.compile(rf"(?<=\S)(?=\s)|(?<={UNSPACED})(?=\S)")


def sentence_pair(key: str, good: str, bad: str) -> Item:
    """An item whose prompt is what both sentences begin with, cut back to a whole word."""
    shared = len(commonprefix([good, bad]))  # noqa: RUF071
    end = max(_word_ends(good[: shared + 1]) & _word_ends(bad[: shared + 1]), default=0)
    return Item(key, good[:end], good[end:], foil=bad[end:], whole=True)


def _word_ends(text: str) -> set[int]:
    return {match.start() for match in _WORD_END.finditer(text)}


def plain(text: str) -> str:
    return text.casefold().replace("_", " ")


TRAIN_SHARE = 0.20
VALIDATION_SHARE = 0.08


class Split(NamedTuple):
    """Prompt digests. Every other prompt is for testing."""

    train: frozenset[str]
    validation: frozenset[str]


def prompt_digest(item: Item) -> str:
    """A hash that ignores template, case and spacing, so that rewording hides no trained item."""
    return _digest(item.subject)


def all_digests(item: Item) -> set[str]:
    """Hashes with and without the template, as a user's file may spell out a task's prompts."""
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
