"""The first screen's examples, worked out ahead of time so that it opens with no model."""

from typing import Literal

from pydantic import model_validator

from cap_core.base.records import Record
from cap_core.inside.options import DEFAULT_MODEL
from cap_core.inside.results import Heads, Meaning, Merges
from cap_core.text.tokens import Span
from cap_core.text.tree import Parse


class TreeSettings(Record):
    title: str
    text: str
    phrase: str
    """The words of the text that are chosen when the example opens."""
    answer: str | None = None
    """What the heads are tested on, as it follows the text. By default, the model's next word."""
    twin: str | None = None
    """The name of the example whose phrase is set beside this one's."""
    model: str = DEFAULT_MODEL

    @property
    def characters(self) -> Span:
        start = self.text.index(self.phrase)
        return start, start + len(self.phrase)

    @model_validator(mode="after")
    def _has_its_phrase(self) -> "TreeSettings":
        if not self.phrase or self.phrase not in self.text:
            raise ValueError(f"the phrase {self.phrase!r} is not in its text")
        return self


class TreeExample(Record):
    """A sentence's two trees, with the meanings and heads of every phrase in either."""

    format_version: Literal[1] = 1
    settings: TreeSettings
    revision: str
    """The model's."""
    parser: str
    parse: Parse
    merges: Merges
    last: dict[int, Meaning]
    """Every token's own meaning, by the character at which the token ends."""
    mean: tuple[tuple[Span, Meaning], ...]
    heads: tuple[tuple[Span, Heads], ...]
