"""The questions about one phrase. The browser holds the choices, so an item is one round trip."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from cap_core.base.errors import CapError, StorageError
from cap_core.study.steps import Response

from .markup import notice

_SCRIPT = (Path(__file__).parents[1] / "static" / "rating.js").read_text(encoding="utf-8")
NOT_SAVED = "Your answer was not saved. It is still on screen: please press Next again in a moment."


def rating_form(item: dict[str, Any], on_answer: Callable[[Any, Response, bool], None]) -> None:
    """``on_answer`` gets the ``id`` of the item on screen, and whether the rater went back to it.

    ``item`` has an ``id`` and a ``phrase``, and may have ``left`` and ``right``, the ``expected``
    rating of a check, a ``step``, practice ``feedback``, a ``cookie``, and the ``previous`` item
    with the answers ``given``. An empty one shows nothing, but still hears a late answer.

    A session that has just replaced a lost one hears no event until it has drawn the form. So each
    answer has a ticket, and the browser sends it again until a run names that ticket.
    """
    state = st.session_state

    def answered() -> None:
        sent = state["rating"].get("answer")
        if not isinstance(sent, dict):
            return
        ticket = sent.get("ticket")
        if ticket and state.get("rating_reply") == {"ticket": ticket, "saved": True}:
            return
        try:
            on_answer(
                sent.get("id"), Response.checked(sent.get("response")), sent.get("back") is True
            )
        except CapError as error:  # a storage error may name the server's paths
            state["rating_error"] = NOT_SAVED if isinstance(error, StorageError) else str(error)
        state["rating_reply"] = {"ticket": ticket, "saved": "rating_error" not in state}

    component = st.components.v2.component("rating_form", js=_SCRIPT, isolate_styles=False)
    run = {"run": secrets.token_hex(4)}  # the form hears of a run only if its data is new
    component(
        key="rating", data=item | run | state.get("rating_reply", {}), on_answer_change=answered
    )
    show_refusal()


def show_refusal() -> None:
    """Say why the last answer was not saved. A page that no longer has the form must call this."""
    if message := st.session_state.pop("rating_error", None):
        notice(message, "error")
