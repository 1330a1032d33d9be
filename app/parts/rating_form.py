"""The questions about one phrase. The browser holds the choices, so an item is one round trip."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from cap_core.errors import CapError, StorageError
from cap_core.study.journey import Response

from .markup import notice

_SCRIPT = (Path(__file__).parents[1] / "static" / "rating.js").read_text(encoding="utf-8")
NOT_SAVED = "Your answer was not saved. It is still on screen: please press Next again in a moment."


def rating_form(
    item: dict[str, Any],
    on_answer: Callable[[Any, Response], None],
    on_back: Callable[[], None] = lambda: None,
) -> None:
    """``on_answer`` gets the ``id`` of the item that was on screen. If it fails, the item stays.

    ``item`` has an ``id`` and a ``phrase``, and may have ``left`` and ``right``, the ``expected``
    rating of a check, answers already ``given``, practice ``feedback``, ``back`` and a ``cookie``.
    """
    state = st.session_state

    def answered() -> None:
        sent = state["rating"].get("answer")
        try:
            if isinstance(sent, dict):
                on_answer(sent.get("id"), Response.checked(sent.get("response")))
        except CapError as error:  # a storage error may name the server's paths
            state["rating_error"] = NOT_SAVED if isinstance(error, StorageError) else str(error)

    state["rating_runs"] = state.get("rating_runs", 0) + 1  # new data tells the form to unlock
    component = st.components.v2.component("rating_form", js=_SCRIPT, isolate_styles=False)
    component(
        key="rating",
        data=item | {"run": state["rating_runs"]},
        on_answer_change=answered,
        on_back_change=on_back,
    )
    if message := state.pop("rating_error", None):
        notice(message, "error")
