"""How long jobs report progress without knowing who listens."""

from collections.abc import Callable

Progress = Callable[[str, int, int | None], None]
"""Called with what is being done, the amount done, and the total (None if unknown)."""
Tick = Callable[[], None]
"""Called now and then, to show progress. It may raise, to cancel."""


def silent(what: str, done: int, total: int | None) -> None:
    """Report to nobody."""
