"""What a linguist decides about a study: its questions, its words and who gets which item."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator

from cap_core.base.errors import CapError
from cap_core.base.options import Option, Options
from cap_core.base.records import Record
from cap_core.study.marking import marked
from cap_core.study.presets import CHIP, CONSENT
from cap_core.study.questions import MAIN, Question, Value
from cap_core.study.rater_texts import Words, filled
from cap_core.tables.cells import is_text

_RIGHT_TO_LEFT = ("ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi")
_PROBLEMS = {
    "greater_than_equal": "must be at least {ge:,}",
    "less_than_equal": "must be at most {le:,}",
    "string_too_long": "is over the limit of {max_length:,} characters. Shorten it",
    "string_too_short": "is empty. Fill it in",
    "too_long": "has over {max_length} entries. Remove some",
    "extra_forbidden": "is not part of a design. Check its spelling and its place",
    "missing": "is missing. Add it",
    "literal_error": "must be {expected}",
    "int_parsing": "must be a whole number",
    "int_from_float": "must be a whole number",
    "string_type": "must be text, in quotes",
}


class Shown(Record):
    """An example, practice item or attention check: the owner wrote it, and it is not rated."""

    phrase: str = Field(min_length=1, max_length=300)
    sentence: str = Field(default="", max_length=2000)


class Example(Shown):
    answer: str = Field(coerce_numbers_to_str=True)
    reason: str = ""


class Practice(Shown):
    left: str = ""
    right: str = ""
    feedback: str = ""
    """Shown once the rater has answered."""


class AttentionCheck(Shown):
    """It asks the first scale or choice about the whole phrase, in other words if it has a text."""

    text: str = ""
    answer: int | str


def _spelled(key: object) -> str:
    return str(key)[:60].replace("_", " ")


def _place(key: int | str) -> str:
    return f"number {key + 1}" if isinstance(key, int) else f"“{_spelled(key)}”"


def _chips(kind: type[Record], name: str) -> Any:
    return Field(default_factory=lambda: [kind(**each) for each in CHIP[name]], max_length=30)


class Design(Options):
    """A study's options, from which the commands take their flags and the page its form.

    It is stored with the study, so a field added later must default to today's behaviour.
    """

    COMMAND = "study"
    LONG_TEXTS: ClassVar = ("consent", "instructions")
    FROZEN: ClassVar = (
        *("questions", "examples", "practice", "attention_checks", "words"),
        *("language", "direction", "repeat_phrases"),
    )
    """What cannot change once someone has answered."""

    quota: Annotated[
        int,
        Option("Ratings wanted for each phrase.", label="Ratings per phrase"),
        Field(ge=1, le=10_000),
    ] = 3
    items: Annotated[
        int, Option("Phrases for each rater.", label="Phrases per rater"), Field(ge=1, le=5_000)
    ] = 100
    checks: Annotated[
        int,
        Option("Attention checks for each rater.", label="Attention checks"),
        Field(ge=0, le=50),
    ] = 2
    hold_minutes: Annotated[
        int, Option("Minutes to wait for a silent rater."), Field(ge=1, le=100_000)
    ] = 15
    full_lists: Annotated[
        bool, Option("Give every newcomer a full list, even if some phrases then pass their quota.")
    ] = True
    consent: Annotated[
        str, Option("What raters agree to.", label="Consent"), Field(max_length=20_000)
    ] = CONSENT
    instructions: Annotated[
        str, Option("What raters are asked to do.", label="Instructions"), Field(max_length=20_000)
    ] = CHIP["instructions"]
    completion_code: Annotated[
        str,
        Option(
            "Shown to raters who finish. Random by default.",
            label="Completion code",
            placeholder="Random",
        ),
        Field(max_length=100),
    ] = ""
    completion_url: Annotated[
        str,
        Option(
            "Where raters who finish are sent, such as Prolific's.",
            label="Completion link",
            placeholder="Optional: copy it from Prolific",
        ),
        Field(max_length=500),
    ] = ""
    seed: Annotated[int, Option("Seeds each rater's order.", label="")] = 0
    repeat_phrases: Annotated[
        bool, Option("Let a rater see one phrase in several of its sentences.")
    ] = False
    language: Annotated[
        str, Option("The raters' language, as a code such as pt-BR.", label="Language")
    ] = "en"
    direction: Literal["auto", "ltr", "rtl"] = "auto"
    questions: list[Question] = _chips(Question, "questions")
    examples: list[Example] = _chips(Example, "examples")
    practice: list[Practice] = _chips(Practice, "practice")
    attention_checks: list[AttentionCheck] = Field(default_factory=list, max_length=50)
    words: Words = Words()

    @classmethod
    def checked(cls, /, **values: Any) -> Self:
        """Make a design, or refuse it with a message that names the field as the page does."""
        try:
            return cls(**values)
        except ValidationError as error:
            problem = error.errors()[0]
            name, *within = problem["loc"]
            label = getattr(cls.options().get(str(name)), "label", "") or _spelled(name)
            where = ", ".join([f"“{label}”", *map(_place, within)])
            says = _PROBLEMS.get(problem["type"], "is wrong. {msg}")
            raise CapError(f"{where} {says.format(**problem, **problem.get('ctx', {}))}.") from None

    @classmethod
    def of_draft(cls, values: dict[str, Any]) -> Self:
        """Make a design from a draft's fields, in which a blank stands for the default."""
        return cls.checked(**{name: value for name, value in values.items() if value != ""})

    @property
    def writing(self) -> str:
        by_language = "rtl" if self.language.partition("-")[0] in _RIGHT_TO_LEFT else "ltr"
        return by_language if self.direction == "auto" else self.direction

    @property
    def main(self) -> Question | None:
        """The scale that is compared with models."""
        scales = [q for q in self.questions if (q.kind, q.about) == ("scale", "phrase")]
        return min(scales, key=lambda question: question.id != MAIN, default=None)

    @property
    def checked_question(self) -> Question | None:
        return next((q for q in self.questions if q.kind != "text" and q.about == "phrase"), None)

    def attention(self) -> list[AttentionCheck]:
        """The owner's checks, or else one that asks for each answer. They are numbered from 1."""
        if self.attention_checks or not (question := self.checked_question):
            return self.attention_checks
        answers: list[Value] = list(question.answers) or [question.low, question.high]
        title, asking = self.words.attention_title, self.words.attention
        return [
            AttentionCheck.model_construct(
                phrase=title, text=filled(asking, answer=question.spelled(answer)), answer=answer
            )
            for answer in answers
        ]

    def check_sentences(self) -> None:
        """Refuse an example, practice item or check whose phrase is not found in its sentence.

        Only a new design is checked. A stored one must open even if phrases are found differently.
        """
        for own in (*self.examples, *self.practice, *self.attention_checks):
            if own.sentence:
                marked(own.phrase, own.sentence)

    @field_validator("consent", "instructions", "completion_code")
    @classmethod
    def _is_text(cls, text: str, info: ValidationInfo) -> str:
        if not text.strip() or not is_text(text):
            raise CapError(f"“{cls.options()[str(info.field_name)].label}” must be text.")
        return text

    @field_validator("completion_url")
    @classmethod
    def _is_link(cls, url: str) -> str:
        if url and not re.fullmatch("https?://[!-~]+", url):
            raise CapError("“Completion link” must start with https://, and have no spaces.")
        return url

    @field_validator("language")
    @classmethod
    def _is_language(cls, code: str) -> str:
        language, *rest = re.split("[-_]", code)
        if not re.fullmatch(
            "[a-z]{2,3}(-[A-Za-z0-9]{2,8})*", code := "-".join([language.lower(), *rest])
        ):
            raise CapError(f"“Language” must be a code such as fr or pt-BR, and not {code[:30]!r}.")
        return code

    @field_validator("questions")
    @classmethod
    def _with_columns(cls, questions: list[Question]) -> list[Question]:
        """Give every question the name of its column.

        The first scale about each subject is the rating, unless another has that name.
        """
        named = list(questions)
        for at, question in enumerate(questions):
            alike = [q for q in questions if (q.kind, q.about) == ("scale", question.about)]
            is_main = alike and alike[0] is question and all(q.id != MAIN for q in alike)
            own = MAIN if is_main else f"question_{at + 1}"
            named[at] = question.model_copy(update={"id": question.id or own})
        return named

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        if problem := next(self._problems(), None):
            raise CapError(problem)
        return self

    def _problems(self) -> Iterator[str]:
        if all(question.about == "each part" for question in self.questions):
            yield "The design needs a question about the phrase, or about each word."
        if len({(q.id, q.about) for q in self.questions}) < len(self.questions):
            yield "Two questions have the same column. Give each its own."
        for at, question in enumerate(self.questions):
            if question.skip and (at or question.about != "phrase" or not question.answers):
                yield "Only the first question can end an item, and it must have buttons."
        checked = self.checked_question
        if not checked and (self.checks or self.attention_checks):
            yield "Attention checks need a scale or a choice about the phrase. Set them to 0."
        for check in self.attention_checks:
            if checked and not checked.accepts(check.answer):
                yield (
                    f"The attention check {check.phrase[:50]!r} expects {check.answer!r}, which "
                    f"is no answer to {checked.text[:50]!r}. Correct it."
                )
        if not all(map(is_text, _texts(self.model_dump()))):
            yield "The design holds a character that is not text. Type that part again."


def _texts(stored: Any) -> Iterator[str]:
    if isinstance(stored, dict | list):
        for part in stored.values() if isinstance(stored, dict) else stored:
            yield from _texts(part)
    elif isinstance(stored, str):
        yield stored
