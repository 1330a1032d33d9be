"""The words that surround each definition, word or user's prompt."""

import re
from dataclasses import dataclass

from cap_core.base.errors import CapError, check_choice
from cap_core.text.prompts import check_prompt
from cap_core.text.tokens import Span

_SLOT = re.compile(r"\{(?:word|definition|prompt)?\}")


@dataclass(frozen=True)
class Template:
    before: str = ""
    after: str = ""

    @classmethod
    def read(cls, text: str) -> "Template":
        """Any other braces stay text."""
        check_prompt(text, "template")
        parts = _SLOT.split(text)
        if len(parts) != 2:
            raise CapError(
                f"The template has {len(parts) - 1} slots. Write {{}} once, where the word or "
                'definition goes, as in: {} is a kind of "'
            )
        return cls(*parts)

    def __str__(self) -> str:
        return f"{self.before}{{}}{self.after}"

    def fill(self, subject: str) -> tuple[str, Span]:
        """The prompt, and the subject's characters in it."""
        start = len(self.before)
        return self.before + subject + self.after, (start, start + len(subject))


def word_prompt(subject: str, template: str | None, underscores: str) -> tuple[str, Span]:
    """The prompt for what a person typed, and those characters in it."""
    check_prompt(subject)
    check_choice("underscores", underscores, ("kept", "spaces"))
    subject = subject.replace("_", " ") if underscores == "spaces" else subject
    return (Template() if template is None else Template.read(template)).fill(subject)
