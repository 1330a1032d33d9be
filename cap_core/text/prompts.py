"""What makes a prompt acceptable, and the template that surrounds it."""

import re
from dataclasses import dataclass
from typing import Literal

from cap_core.base.errors import CapError
from cap_core.text.tokens import Span

MAX_CHARACTERS = 20_000
MAX_TOKENS = 1024
MASK = "[MASK]"
"""The blank that a masked model fills, however its own tokenizer spells that."""

Kind = Literal["causal", "masked", "encoder-decoder"]
"""How a model answers: after the prompt, at a blank in it, or in a decoder of its own."""


def check_prompt(prompt: str, what: str = "prompt") -> None:
    """Refuse a prompt that is blank, far too long or not text, before any work is done on it."""
    if not isinstance(prompt, str):
        raise CapError(
            f"The {what} must be one text, not a {type(prompt).__name__}. For many prompts, call "
            "this once for each, or give them to sweep as items."
        )
    if len(prompt) > MAX_CHARACTERS:
        raise CapError(
            f"The {what} has {len(prompt):,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Shorten it."
        )
    if not prompt.strip():
        raise CapError(f"The {what} is empty. Type at least one word.")
    check_unicode(what, prompt)


def check_unicode(what: str, text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise CapError(
            f"Character {error.start + 1} of the {what} is not valid Unicode. Give it as UTF-8."
        ) from None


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
