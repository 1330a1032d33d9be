"""The admin's actions, and the password that guards them. Being the owner is not enough."""

import hmac
import os
import threading
import time
from collections.abc import Callable

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.notices import listening, tell
from cap_core.base.settings import PROGRAM

from .markup import notice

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
            st.session_state.update(done=action(), told=told)
    except CapError as error:
        notice(str(error), "error")
    else:
        st.rerun()


def sign_out() -> None:
    """With all that the session holds of the studies."""
    st.session_state.clear()
    st.query_params.clear()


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
