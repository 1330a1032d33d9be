"""Parts of a page that run by themselves, and explain what goes wrong as a whole page does."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec

import streamlit as st

from cap_core.base.errors import CapError, StorageError
from cap_core.base.notices import listening
from cap_core.base.settings import ASSETS, home

from ..runtime.access import is_owner
from . import choice
from .admin import is_admin
from .markup import notice, show_notice

P = ParamSpec("P")


def explaining(draw: Callable[[], None]) -> None:
    """What the library refuses or says appears on the page, at the point where it does so."""
    try:
        with listening(lambda told: show_notice(told._replace(text=_fit_to_show(told.text)))):
            draw()
    except CapError as error:
        private = isinstance(error, StorageError) and not (is_owner() or is_admin())
        text = "The ratings cannot be reached just now." if private else str(error)
        notice(_fit_to_show(text), "error")


def fragment(draw: Callable[P, None]) -> Callable[P, None]:
    """Its widgets rerun it alone. Such a run does not pass through the shell."""

    @st.fragment
    @wraps(draw)
    def alone(*args: P.args, **named: P.kwargs) -> None:
        explaining(lambda: draw(*args, **named))

    return alone


@fragment
def folded(label: str, name: str, draw: Callable[[], None]) -> None:
    """An expander that the URL keeps open, and whose content costs nothing while it is shut."""
    with (part := choice.expander(label, name)):
        if part.open:
            draw()


def _fit_to_show(text: str) -> str:
    """Visitors do not learn the server's paths."""
    if is_owner() or is_admin():
        return text
    return text.replace(str(home()), "CAP_HOME").replace(str(ASSETS), "assets")
