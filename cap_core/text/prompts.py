"""What makes a prompt acceptable, and how an answer follows it."""

import unicodedata

from cap_core.errors import CapError

MAX_CHARACTERS = 20_000
MAX_TOKENS = 1024


def check_prompt(prompt: str, what: str = "prompt") -> None:
    """Refuse a prompt that is blank, far too long or not text, before any work is done on it."""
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


def continuation(prompt: str, answer: str) -> str:
    """The answer as it would be written after the prompt: with a space first, where one belongs.

    None belongs after a space, a hyphen, an opening quote or bracket, or a character of a script
    that is written without spaces, nor before punctuation.
    """
    answer = answer.strip()
    last = prompt[-1]
    opening_quote = last in "\"'`" and not prompt[-2:-1].strip()
    attached = (
        opening_quote
        or last.isspace()
        or last in "-_/"
        or unicodedata.category(last) in ("Ps", "Pi")
        or unicodedata.east_asian_width(last) in ("W", "F")
        or answer[:1] in ".,;:!?)"
    )
    return answer if attached else f" {answer}"
