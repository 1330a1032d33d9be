"""What a rater is asked about an item, and which answers are accepted."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from cap_core.base.errors import CapError
from cap_core.base.records import Record
from cap_core.tables.cells import MAX_TEXT, is_text

MAIN, WORD = "rating", "{word}"
MOST_BUTTONS = 11
"""A longer scale is answered by typing a number."""
_TAKEN = re.compile(
    r"(left|right|n)(_.*)?|.*_(id|word_.*)|id|item|rater|phrase|sentence|marks|no_sense|idiom|study"
    r"|frequency|occurrence|position|expected|seconds|answered_at|excluded|score|source|values|checked"
)
"""Names that the export has for something else."""

Value = int | float | str | None


class Question(Record):
    id: str = ""
    """Its column in the export."""
    kind: Literal["scale", "choice", "text"] = "scale"
    about: Literal["phrase", "each word", "each part"] = "phrase"
    text: str = Field(max_length=1000)
    low: int = Field(default=1, ge=-(10**6))
    high: int = Field(default=5, le=10**6)
    labels: dict[int, str] = Field(default_factory=dict)
    level: Literal["ordinal", "interval"] = "ordinal"
    """How α takes a scale."""
    options: list[str] = Field(default_factory=list, max_length=30)
    required: bool = True
    skip: str = ""
    """A further answer to the first question, which ends the item."""

    @property
    def answers(self) -> dict[Value, str]:
        """The answers that have a button, each with its label."""
        if self.kind != "scale":
            return {option: option for option in self.options}
        few = self.high - self.low < MOST_BUTTONS
        points = range(self.low, self.high + 1) if few else ()
        return {point: self.labels.get(point, "") for point in points}

    def accepts(self, value: Any) -> bool:
        if self.kind == "scale":
            return type(value) in (int, float) and value in range(self.low, self.high + 1)
        if self.kind == "choice":
            return value in self.options
        return isinstance(value, str) and len(value) <= MAX_TEXT and is_text(value)

    def spelled(self, value: Value) -> str:
        """An answer in the words that a rater sees."""
        return self.answers.get(value) or str(value)

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if problem := next(self._problems(), None):
            raise CapError(f"The question {self.text[:50]!r}: {problem}")
        return self

    def _problems(self) -> Iterator[str]:
        if not self.text.strip():
            yield "it has no text. Write what the rater is asked."
        if self.id and (_TAKEN.fullmatch(self.id) or not re.fullmatch(r"[a-z][a-z0-9_]*", self.id)):
            yield f"its column cannot be called {self.id!r}. Choose another, in small letters."
        if self.id == MAIN and self.kind != "scale":
            yield f"only a scale can have the column {MAIN}. Choose another."
        if (self.about == "phrase") == (WORD in self.text):
            yield f"write {WORD} in its text if, and only if, it is asked of each word or part."
        if self.kind == "scale" and self.low >= self.high:
            yield "its lowest point must be below its highest."
        if self.kind == "scale" and not all(self.low <= at <= self.high for at in self.labels):
            yield f"a label lies outside the scale, {self.low} to {self.high}. Change one of them."
        distinct = {option.strip() for option in self.options} - {""}
        if self.kind == "choice" and not 2 <= len(distinct) == len(self.options):
            yield "a choice needs two options or more, all different."
        if (self.options and self.kind != "choice") or (self.labels and self.kind != "scale"):
            yield "only a choice has options, and only a scale has labels. Check its kind."


class Slot(NamedTuple):
    """One question as it is put about one item."""

    question: Question
    part: str = ""
    """Empty for the phrase; or ``left``, ``right``, or a word's number from 1."""
    subject: str = ""

    @property
    def column(self) -> str:
        return column_of(self.question.id, self.part)


def column_of(question: str, part: str) -> str:
    if part.isdigit():
        return f"{question}_word_{part}"
    return f"{part}_{question}" if part else question


def slots_for(
    questions: Sequence[Question], phrase: str, left: str | None, right: str | None
) -> list[Slot]:
    subjects = {
        "phrase": {"": ""},
        "each word": {str(number): word for number, word in enumerate(phrase.split(), 1)},
        "each part": {"left": left, "right": right} if left and right else {},
    }
    return [Slot(q, *pair) for q in questions for pair in subjects[q.about].items()]


def accepted(slots: Sequence[Slot], sent: Mapping[str, Any]) -> dict[str, Value] | None:
    """By column, the answers to store. None if one is wrong or missing.

    A first answer of None is its question's ``skip``, and then no other counts.
    """
    first = slots[0]
    if first.question.skip and sent.get(first.column, "") is None:
        return {first.column: None}
    values = {}
    for slot in slots:
        value = sent.get(slot.column)
        value = value.strip() if slot.question.kind == "text" and isinstance(value, str) else value
        if value not in (None, ""):
            values[slot.column] = value
        if not (
            slot.question.accepts(value) if slot.column in values else not slot.question.required
        ):
            return None
    return values
