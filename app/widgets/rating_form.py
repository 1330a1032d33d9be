"""Draw a step of a study. The browser holds the choices, so a step is one round trip."""

import secrets
from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from cap_core.base.errors import CapError, StorageError
from cap_core.study.design import Design
from cap_core.study.rater_items import Response

from . import state
from .rater_screens import Screen
from .scripts import script

_SCRIPT = script("rating-questions.js", "rating-screens.js", "rating.js")
_STYLE = (Path(__file__).parents[1] / "static" / "rating.css").read_text(encoding="utf-8")


def rating_form(
    design: Design,
    screen: Screen,
    on_answer: Callable[[Any, Response, bool], None],
    **around: Any,
) -> None:
    """``on_answer`` gets the ``id`` of the screen, and whether the rater went back to it.

    ``around`` may have a ``title``, a ``cookie`` to set, the rater's ``name``, whether they must
    ``keep_address``, the ``previous`` screen, and whether this is the ``whole_page``.

    A session that has just replaced a lost one hears no event until it has drawn the form. So each
    answer has a ticket, and the browser sends it again until a run names that ticket.
    """
    key, memory, words = state.key("rating"), state.memory(), design.words

    def answered() -> None:
        sent = st.session_state[key].get("answer")
        if not isinstance(sent, dict):
            return
        reply = {"ticket": sent.get("ticket"), "saved": True}
        if reply["ticket"] and memory.get("rating_reply") == reply:
            return
        try:
            response = Response.checked(sent.get("response"), words)
            on_answer(sent.get("id"), response, sent.get("back") is True)
        except CapError as error:  # a storage error may name the server's paths
            memory["rating_error"] = (
                words.not_saved if isinstance(error, StorageError) else str(error)
            )
        memory["rating_reply"] = reply | {"saved": "rating_error" not in memory}

    data = {
        "screen": screen,
        "words": vars(words),
        "language": design.language,
        "direction": design.writing,
        "error": memory.pop("rating_error", ""),
        "run": secrets.token_hex(4),  # the form hears of a run only if its data is new
    }
    component = st.components.v2.component("rating", js=_SCRIPT, css=_STYLE, isolate_styles=False)
    data |= around | memory.get("rating_reply", {})
    component(key=key, data=data, on_answer_change=answered)
