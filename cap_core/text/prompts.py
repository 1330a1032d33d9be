"""What makes a prompt acceptable."""

from cap_core.base.errors import CapError

MAX_CHARACTERS = 20_000
MAX_TOKENS = 1024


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
