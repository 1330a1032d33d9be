"""The admin's actions, and the password that guards them. Being the owner is not enough."""

import hmac
import os
import threading
import time
from collections.abc import Callable

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.notices import Notice, listening, tell, warn
from cap_core.base.settings import PROGRAM

from . import state
from .markup import notice, show_notice

_GUESSING = threading.Lock()
_PENALTY_SECONDS = 1


def _password() -> str:
    return os.environ.get("CAP_ADMIN_PASSWORD", "")


def is_admin() -> bool:
    return bool(_password()) and st.session_state.get("admin", False)


def attempt(action: Callable[[], str]) -> None:
    """Run it and keep all that it says for the refreshed page, or show its error and stay."""
    try:
        with listening(tell) as told:
            done = Notice(action(), is_warning=False)
    except CapError as error:
        notice(str(error), "error")
    else:
        _unsaid().extend([done, *told])
        st.rerun()


def in_callback(action: Callable[[], None]) -> None:
    """Run an action from a button's callback.

    A callback runs before the page is drawn, so what it has to say is kept for the page.
    """
    with listening(_unsaid().append):
        try:
            action()
        except CapError as error:
            warn(str(error))


def show_outcome() -> None:
    """Say what the last action did."""
    with st.container():
        for told in state.memory().pop("unsaid", ()):
            show_notice(told)


def _unsaid() -> list[Notice]:
    unsaid: list[Notice] = state.memory().setdefault("unsaid", [])
    return unsaid


def sign_out() -> None:
    """Sign out, and forget all that the session holds of the studies."""
    state.forget(*state.names())
    st.session_state.clear()


def sign_in() -> bool:
    """Whether the password has been given. If not, asks for it, or says how to set one."""
    if is_admin():
        return True
    if not _password():
        notice(
            "Raters’ data is shown only after a password is given, and none is set. Set the "
            "environment variable CAP_ADMIN_PASSWORD and start the app again.\n"
            f"The command line does the same jobs: see “{PROGRAM} study --help” and "
            f"“{PROGRAM} ratings --help”."
        )
        return False
    with st.form("sign-in", border=False, width=360):
        typed = st.text_input("Admin password", type="password")
        if st.form_submit_button("Sign in", type="primary"):
            with _GUESSING:  # one guess at a time, over all sessions
                if hmac.compare_digest(typed.encode(), _password().encode()):
                    st.session_state["admin"] = True
                    st.rerun()
                time.sleep(_PENALTY_SECONDS)
            notice("That is not the password.", "error")
    return False
