"""How the library tells users something without stopping, and without knowing who listens.

A *note* says what was done, such as which columns were read. A *warning* says that input was left
out, or that a result may mislead. The command line prints both, and the app shows both. With no
listener, as in a notebook, a warning is a Python warning and a note is logged. Word them as
``CapError`` says.
"""

import logging
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class CapWarning(UserWarning):
    """Input was left out, or a result may mislead. The message names the cause and the fix."""


class Notice(NamedTuple):
    text: str
    is_warning: bool


Listener = Callable[[Notice], None]
_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def note(text: str) -> None:
    tell(Notice(text, is_warning=False))


def warn(text: str) -> None:
    tell(Notice(text, is_warning=True))


def tell(notice: Notice) -> None:
    if listener := _listener.get():
        listener(notice)
    elif notice.is_warning:
        warnings.warn(notice.text, CapWarning, stacklevel=3)
    else:
        logging.getLogger("cap_core").info("%s", notice.text)


@contextmanager
def listening(listener: Listener | None = None) -> Iterator[list[Notice]]:
    """Gather this thread's distinct notices, and hand each to ``listener`` as it comes.

    They go no further, so pass ``tell`` to let an outer listener hear them too.
    """
    heard: list[Notice] = []
    seen: set[Notice] = set()
    outer = _listener.get()

    def hear(notice: Notice) -> None:
        if notice in seen:
            return
        seen.add(notice)
        heard.append(notice)
        if listener:
            inner = _listener.set(outer)
            try:
                listener(notice)
            finally:
                _listener.reset(inner)

    token = _listener.set(hear)
    try:
        yield heard
    finally:
        _listener.reset(token)


def warnings_in(heard: Sequence[Notice]) -> tuple[str, ...]:
    return tuple(notice.text for notice in heard if notice.is_warning)
