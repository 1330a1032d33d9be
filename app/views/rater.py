"""A study as its raters see it: consent, practice, the phrases, and the completion code."""

import logging
from functools import partial

import streamlit as st

from cap_core.errors import CapError, StorageError
from cap_core.study import journey
from cap_core.study.design import EXAMPLES, PRACTICE, Example
from cap_core.study.journey import Response, Standing
from cap_core.study.storage.database import open_database
from cap_core.study.studies import DRAFT, Study

from .. import labels
from ..parts.markup import Html, notice, tag
from ..parts.rating_form import rating_form

_UNREACHABLE = "The study cannot be reached just now. Your saved answers are safe. Please reload."


def show() -> None:
    st.title("Rating phrases")
    key = st.query_params.get("study", "")
    name = st.query_params.get("PROLIFIC_PID") or st.query_params.get("rater")
    if not key:
        notice("This server runs a study. Please use the link that you were given.")
        return
    try:
        study, name, standing = _look_up(key, name)
        if name is None:
            if study.status == DRAFT:
                journey.check_places(open_database(), study)
            _ask_for_id()
        elif standing is None:
            _consent(study, name)
        else:
            _rate(study, name, standing)
    except StorageError as error:
        logging.getLogger(__name__).error("%s", error)
        raise CapError(_UNREACHABLE) from None


def _look_up(key: str, name: str | None) -> tuple[Study, str | None, Standing | None]:
    """If the database fails, what was last read: the item on screen must not vanish."""
    slot = f"standing {key} {name}"
    try:
        database = open_database()
        study = journey.study_by_key(database, key)
        name = journey.check_rater(name) if name else None
        st.session_state[slot] = study, name, name and journey.standing(database, study, name)
    except StorageError:
        if slot not in st.session_state:
            raise
    study, name, standing = st.session_state[slot]
    return study, name, standing or None


def _ask_for_id() -> None:
    def enter() -> None:
        if typed := st.session_state["typed_id"].strip():
            st.query_params["rater"] = typed

    with st.form("id", border=False):
        label = "Your participant ID. Use the same one if you come back."
        st.text_input(label, key="typed_id", max_chars=100)
        st.form_submit_button("Continue", type="primary", on_click=enter)


def _consent(study: Study, name: str) -> None:
    journey.check_places(open_database(), study)
    shown = st.session_state.get("consent_shown")
    st.session_state["consent_shown"] = study
    st.html(tag("div", study.design.consent, cls="prose"))
    st.html(tag("p", "You are taking part as ", tag("b", name, cls="prose"), "."))
    with st.container(horizontal=True):
        agreed, declined = st.button("I agree", type="primary"), st.button("I do not agree")
    if agreed:
        source = (st.query_params.get(part) for part in ("STUDY_ID", "SESSION_ID"))
        journey.join(open_database(), shown or study, name, *source)
        st.rerun()
    if declined:
        notice(
            "Nothing has been stored. You can close this page, and return the study on Prolific."
        )


def _rate(study: Study, name: str, standing: Standing) -> None:
    if standing.current is None:
        _finish(study)
        return
    practising = standing.practised < len(PRACTICE)
    revising = (
        standing.previous is not None and st.session_state.get("revising") == standing.previous.id
    )
    number, total = standing.done + (not revising), standing.total
    if practising:
        number, total = standing.practised + 1, len(PRACTICE)
    with st.expander("Instructions and examples", expanded=standing.practised == 0):
        st.html(
            tag("div", tag("p", study.design.instructions, cls="prose"), map(_example, EXAMPLES))
        )
    bar = tag("progress", value=str(number - 1), max=str(total))
    st.html(
        tag("div", bar, f"{'Practice' if practising else 'Item'} {number} of {total}", cls="steps")
    )

    if practising:
        left, right, rating, reason = PRACTICE[standing.practised]
        item = {
            "id": f"practice {number}",
            "phrase": f"{left} {right}",
            "left": left,
            "right": right,
        }
        feedback = f"We would choose “{labels.RATINGS[rating]}”. {reason}"
        rating_form(item | {"feedback": feedback}, partial(_practised, study, name, number - 1))
        return
    shown = standing.previous if revising and standing.previous else standing.current
    given = shown.given.model_dump(exclude={"seconds"}) if shown.given else None
    previous = None if revising else standing.previous
    rating_form(
        vars(shown) | {"given": given, "back": previous is not None},
        partial(_answered, study, name),
        lambda: st.session_state.update(revising=previous and previous.id),
    )


def _practised(study: Study, name: str, number: int, shown: object, response: Response) -> None:
    if shown == f"practice {number + 1}":
        journey.practise(open_database(), study, name, number)


def _answered(study: Study, name: str, shown: int, response: Response) -> None:
    revise = st.session_state.get("revising") == shown
    journey.answer(open_database(), study, name, shown, response, revise)
    st.session_state["revising"] = None


def _example(example: Example) -> Html:
    phrase = tag("b", f"{example.left} {example.right}")
    verdict = tag("small", labels.RATINGS[example.rating], cls="badge")
    return tag("p", phrase, verdict, tag("span", example.reason, cls="reason"), cls="example")


def _finish(study: Study) -> None:
    st.write("Thank you. All your answers are saved. Your completion code is:")
    st.html(tag("div", study.design.completion_code, cls="completion"))
    if study.design.completion_url:
        st.link_button("Submit your completion", study.design.completion_url, type="primary")
