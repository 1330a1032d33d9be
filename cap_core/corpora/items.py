"""One question for a model."""

from dataclasses import dataclass, replace

from cap_core.base.errors import CapError
from cap_core.text.templates import Template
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
    def answer(self) -> str:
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
