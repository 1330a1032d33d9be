"""Links between the app's pages."""

from typing import Any
from urllib.parse import urlencode


def link(page: str, **state: object) -> str:
    """A relative link to a page, which names each option by its id."""
    given = {name: value for name, value in state.items() if value is not None}
    return f"{page}?{urlencode(given, doseq=True)}"


def live_link(task: str | None, text: str, **state: Any) -> str:
    """A link that opens Live on a free prompt, or on a word or definition in a task's wording."""
    return link("live", kind=task, **{"text" if task else "prompt": text}, **state)
