"""A study as its raters see it: consent, practice, the phrases, and the completion code."""

import logging
import secrets
from functools import partial
from typing import Any

import streamlit as st

from cap_core.base.errors import CapError, StorageError
from cap_core.study import steps
from cap_core.study.design import EXAMPLES, PRACTICE, PracticePhrase
from cap_core.study.steps import AssignedPhrase, RaterProgress, Response
from cap_core.study.storage.database import open_database
from cap_core.study.studies import DRAFT, Study

from .. import labels
from ..parts.markup import Html, links, notice, tag
from ..parts.rating_form import rating_form, show_refusal

_UNREACHABLE = "The study cannot be reached just now. Your saved answers are safe. Please reload."
_COOKIE = "cap_rater_{}"
_AS_WRITTEN = {"cls": "prose", "translate": "no"}
_MONTH = 30 * 24 * 3600


def show() -> None:
    st.title("Rating phrases")
    key = st.query_params.get("study", "")
    name = st.query_params.get("PROLIFIC_PID") or st.query_params.get("rater")
    code = st.query_params.get("code", "")
    if not key:
        notice("This server runs a study. Please use the link that you were given.")
        return
    try:
        study, name, progress = _look_up(key, name, code)
        if name is None:
            if study.status == DRAFT:
                steps.check_places(open_database(), study)
            _ask_for_id(study)
        elif progress is None:
            _consent(study, name, code)
        else:
            _rate(study, name, code, progress)
    except StorageError as error:
        logging.getLogger(__name__).error("%s", error)
        raise CapError(_UNREACHABLE) from None
    except CapError as error:
        if not code or str(error) != steps.TAKEN:
            raise
        notice(str(error), "error")  # someone typed the same ID, and consented first
        st.html(links({"Choose another ID": f"?study={key}"}))


def _look_up(
    key: str, name: str | None, code: str
) -> tuple[Study, str | None, RaterProgress | None]:
    """If the database fails, what was last read: the item on screen must not vanish."""
    slot = f"progress {key} {name} {code}"
    try:
        database = open_database()
        study = steps.study_by_key(database, key)
        name = steps.check_rater(name) if name else None
        found = steps.progress_of(database, study, name, code) if name else None
        st.session_state[slot] = study, name, found
    except StorageError:
        if slot not in st.session_state:
            raise
    study, name, found = st.session_state[slot]
    return study, name, found


def _ask_for_id(study: Study) -> None:
    """A typed ID proves nothing, so it only ever opens a new place, with a code in its address."""
    with st.form("id", border=False):
        typed = st.text_input("Your participant ID", key="typed_id", max_chars=100).strip()
        st.form_submit_button("Continue", type="primary")
    if not typed:
        return
    name, code = steps.holder(open_database(), study, steps.check_rater(typed)) or (typed, None)
    if code is not None:
        if _COOKIE.format(code) not in st.context.cookies:
            raise CapError(steps.TAKEN)
        notice("Someone began with that ID in this browser. If it was not you, choose another.")
        if not st.button("That was me: go on"):
            return
    st.query_params.update(rater=name, code=code or secrets.token_hex(8))
    st.rerun()


def _consent(study: Study, name: str, code: str) -> None:
    show_refusal()
    steps.check_places(open_database(), study, bool(code))
    shown = st.session_state.get("consent_shown")
    st.session_state["consent_shown"] = study
    st.html(tag("div", study.design.consent, cls="prose"))
    st.html(tag("p", "You are taking part as ", tag("b", name, **_AS_WRITTEN), "."))
    with st.container(horizontal=True):
        agreed, declined = st.button("I agree", type="primary"), st.button("I do not agree")
    if agreed:
        source = st.query_params.get("STUDY_ID"), st.query_params.get("SESSION_ID")
        steps.join(open_database(), shown or study, name, *source, code)
        st.rerun()
    if declined:
        notice(
            "Nothing has been stored. You can close this page, and return the study on Prolific."
        )


def _rate(study: Study, name: str, code: str, progress: RaterProgress) -> None:
    above = st.container()  # the form must keep its place, as it may hold an answer to resend
    if progress.current is None:
        rating_form({}, partial(_answered, study, name))
        _finish(study)
        return
    with above.expander("Instructions and examples", expanded=progress.practised == 0):
        st.html(
            tag("div", tag("p", study.design.instructions, cls="prose"), map(_example, EXAMPLES))
        )
    if progress.practised < len(PRACTICE):
        left, right, rating, reason = PRACTICE[progress.practised]
        item: dict[str, Any] = {
            "id": f"practice {progress.practised}",
            "phrase": f"{left} {right}",
            "left": left,
            "right": right,
            "feedback": f"We would choose “{labels.RATINGS[rating]}”. {reason}",
            "step": ["Practice", progress.practised + 1, len(PRACTICE)],
        }
    else:
        item = _shown(progress.current, progress.done + 1, progress.total)
        item["previous"] = _shown(progress.previous, progress.done, progress.total) or None
    if code.isalnum():
        item["cookie"] = f"{_COOKIE.format(code)}=1; max-age={_MONTH}; path=/; samesite=lax"
    rating_form(item, partial(_answered, study, name))
    if code:
        advice = ". To go on later or on another device, save this page’s address. Do not share it."
        st.html(tag("small", "You are taking part as ", tag("b", name, **_AS_WRITTEN), advice))


def _shown(item: AssignedPhrase | None, number: int, total: int) -> dict[str, Any]:
    if item is None:
        return {}
    given = item.given.model_dump(exclude={"seconds"}) if item.given else None
    return vars(item) | {"given": given, "step": ["Item", number, total]}


def _answered(study: Study, name: str, shown: object, response: Response, back: bool) -> None:
    practice = [f"practice {number}" for number in range(len(PRACTICE))]
    if isinstance(shown, int):
        steps.answer(open_database(), study, name, shown, response, back)
    elif shown in practice:
        steps.practise(open_database(), study, name, practice.index(shown))


def _example(example: PracticePhrase) -> Html:
    phrase = tag("b", f"{example.left} {example.right}")
    verdict = tag("small", labels.RATINGS[example.rating], cls="badge")
    reason = tag("span", example.reason, cls="reason")
    return tag("p", phrase, verdict, reason, cls="example", translate="no")


def _finish(study: Study) -> None:
    st.write("Thank you. All your answers are saved. Your completion code is:")
    st.html(tag("div", study.design.completion_code, cls="completion", translate="no"))
    if study.design.completion_url:
        st.link_button("Submit your completion", study.design.completion_url, type="primary")
