"""A study as its raters see it: consent, instructions, practice, the items and the code."""

import logging
import secrets
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

from cap_core.base.errors import CapError, StorageError
from cap_core.study import steps
from cap_core.study.rater_items import Response
from cap_core.study.rater_texts import Words
from cap_core.study.storage.database import open_database
from cap_core.study.studies import DRAFT, Study

from ...widgets import rater_screens as screens
from ...widgets.markup import notice
from ...widgets.rater_screens import Screen
from ...widgets.rating_form import rating_form

_COOKIE = "cap_rater_{}"
_MONTH = 30 * 24 * 3600


class _Place(NamedTuple):
    study: Study
    screen: Screen
    around: dict[str, Any]


def show() -> None:
    key, query = st.query_params.get("study", ""), st.query_params
    name, code = query.get("PROLIFIC_PID") or query.get("rater") or "", query.get("code", "")
    slot = f"place {key} {name} {code}"
    try:
        if not key:
            raise CapError("This server runs a study. Please use the link that you were given.")
        st.session_state[slot] = _place(steps.study_by_key(open_database(), key), name, code)
    except CapError as error:
        if failed := isinstance(error, StorageError):
            logging.getLogger(__name__).error("%s", error)
        if not (failed and slot in st.session_state):  # or else the item on screen would vanish
            st.title(Words().title)  # with no study, its language is not known
            notice(Words().unreachable if failed else str(error), "error" if key else "info")
            return
    study, screen, around = place = st.session_state[slot]
    st.set_page_config(title := study.design.words.title)
    on_answer = partial(_answered, place, name, code)
    rating_form(study.design, screen, on_answer, title=title, whole_page=True, **around)


def _place(study: Study, name: str, code: str) -> _Place:
    design, words, database = study.design, study.design.words, open_database()
    try:
        if not name:
            if study.status == DRAFT:
                steps.check_places(database, study)
            return _Place(study, screens.asking_for_id(st.session_state.get("returning", "")), {})
        name = steps.check_rater(name, words)
        if (progress := steps.progress_of(database, study, name, code)) is None:
            steps.check_places(database, study, bool(code))
            return _Place(study, screens.consent(design), {"name": name})
    except StorageError:
        raise
    except CapError as error:
        second = code and isinstance(error, steps.Taken)  # another typed it, and consented first
        link = (words.another_id, f"?study={study.key}") if second else ()
        return _Place(study, screens.message(str(error), link), {})
    if progress.current is None:
        return _Place(study, screens.finish(design), {})
    around: dict[str, Any] = {}
    if code.isalnum():
        cookie = f"{_COOKIE.format(code)}=1; max-age={_MONTH}; path=/; samesite=lax"
        around = {"cookie": cookie, "name": name, "keep_address": True}
    if progress.practised == steps.INSTRUCTIONS:
        return _Place(study, screens.instructions(design), around)
    if progress.practised < len(design.practice):
        return _Place(study, screens.practice(design, progress.practised), around)
    if last := progress.previous:
        around["previous"] = screens.listed_item(design, last, progress.done, progress.total)
    screen = screens.listed_item(design, progress.current, progress.done + 1, progress.total)
    return _Place(study, screen, around)


def _answered(
    place: _Place, name: str, code: str, shown: object, response: Response, back: bool
) -> None:
    study, database, design = place.study, open_database(), place.study.design
    practice = [screens.INSTRUCTIONS, *(f"practice {n}" for n in range(len(design.practice)))]
    if not name:
        _identify(study, str(response.values.get("typed", "")), "sure" in response.values)
    elif shown == screens.consent(design)["id"]:
        source = st.query_params.get("STUDY_ID"), st.query_params.get("SESSION_ID")
        steps.join(database, study, name, *source, code)
    elif place.screen["kind"] in ("message", "consent"):  # they have no place, or not this one
        if isinstance(shown, int):
            raise CapError(design.words.removed)
    elif shown in practice:
        steps.practise(database, study, name.strip(), steps.INSTRUCTIONS + practice.index(shown))
    elif isinstance(shown, int):
        steps.answer(database, study, name.strip(), shown, response, back)


def _identify(study: Study, typed: str, sure: bool) -> None:
    """Ask a rater who came by the plain link for an ID.

    A typed ID proves nothing, so it only ever opens a new place, with a code in its address.
    """
    words = study.design.words
    typed = steps.check_rater(typed, words)
    name, code = steps.holder(open_database(), study, typed) or (typed, None)
    st.session_state["returning"] = ""
    if code is not None and _COOKIE.format(code) not in st.context.cookies:
        raise CapError(words.id_taken)
    if code is None or sure:
        st.query_params.update(rater=name, code=code or secrets.token_hex(8))
    else:
        st.session_state["returning"] = typed
