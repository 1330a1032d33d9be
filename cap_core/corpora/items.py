"""One question for a model, and the split of items into training, validation and test parts."""

import hashlib
import random
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from cap_core.base.errors import CapError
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

    @property
    def spaced_target(self) -> str:
        """The target, after the space that was typed before it."""
        return " " * self.spaced + self.target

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
        return plain(self.target) in plain(self.subject) or self.target.casefold() in shared

    def error(self, problem: object) -> CapError:
        return CapError(f"Item {self.key} ({self.prompt[:40]!r}…): {problem}")

    def with_spaces(self) -> "Item":
        return replace(
            self, subject=self.subject.replace("_", " "), target=self.target.replace("_", " ")
        )


def plain(text: str) -> str:
    return text.casefold().replace("_", " ")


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
