"""Studies: set one up, watch it fill, and take its ratings away."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from cap_core.base.plurals import counted
from cap_core.figures import numbers
from cap_core.stats.agreement import NO_INTERVAL, alpha_with_interval
from cap_core.study.decisions import own_link
from cap_core.study.drafts import discard_draft, save_draft
from cap_core.study.records import Records
from cap_core.study.storage.database import Database, open_database
from cap_core.study.studies import CLOSED, DRAFT, IMPORTED, OPEN, Study, change_study, delete_study

from ...data import studies as stored
from ...widgets import state
from ...widgets.admin import attempt, is_admin, show_outcome, sign_in, sign_out
from ...widgets.choice import one_listed, one_tab
from ...widgets.downloads import csv_button
from ...widgets.markup import figures, tag
from ...widgets.reruns import explaining
from . import forms, import_form
from . import preview as study_preview
from . import raters as study_raters
from . import results as study_results
from .draft import edited_fields

_REFRESH_SECONDS = 15
_FORMS = {
    "new": ("New study", forms.create_form),
    "import": ("Import ratings", import_form.import_form),
}


def show() -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Studies")
        if is_admin():
            st.button("Sign out", on_click=sign_out, type="tertiary", icon=":material/logout:")
    st.write("Run a rating study of your own, from its design to a table of means.")
    if not sign_in():
        return
    studies = stored.studies()
    mine = {"mine": ("My studies", None)} if studies else {}
    _, form = one_tab(mine | _FORMS, "job", size="large")
    show_outcome()
    if form:
        form()
        return
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        name = one_listed("Study", studies, "name", width=360)
    study = studies[name]
    with row:
        _actions(study)
    parts = dict(_PARTS)
    if study.status == IMPORTED:
        parts = {part: parts[part] for part in ("raters", "coverage", "pilot", "results")}
    part, draw = one_tab(parts, "part")
    if part in _WATCHED and study.status not in (IMPORTED, DRAFT):
        st.fragment(_live, run_every=_REFRESH_SECONDS)(name, draw)
    elif part in _WATCHED:
        _live(name, draw)
    else:
        draw(stored.records(name))


def _actions(study: Study) -> None:
    """Draw the buttons that act on a study.

    Each has a key of this study's, so that a late click cannot reach another.
    """

    def close() -> str:
        change_study(open_database(), study, CLOSED)
        return f"“{study.name}” is closed. Those who began may finish."

    if study.status == OPEN:
        if st.button("Close to new raters", key=f"close-{study.key}"):
            attempt(close)
    elif study.status != IMPORTED and st.button(
        "Open to raters", f"open-{study.key}", type="primary"
    ):
        if edited := edited_fields(study):
            _ask_about_edits(study, edited)
        else:
            attempt(partial(_open, study))

    def delete() -> str:
        delete_study(open_database(), study, only_a_draft=True)
        return f"“{study.name}” is deleted."

    if study.status == DRAFT:
        with st.popover("Delete this study"):
            st.write("Its design and its list of phrases will be lost.")
            if st.button("Delete for good", f"delete-{study.key}", type="primary"):
                attempt(delete)
        return

    if study.status == IMPORTED:
        import_form.past_imports(study)

    def export(anonymous: bool) -> pd.DataFrame:
        return stored.records(study.name).export(anonymous)

    csv_button(partial(export, False), study.file_name("ratings"), "Export ratings")
    csv_button(partial(export, True), study.file_name("ratings-anonymous"), "Export without IDs")
    # A link would start a new session, and sign the admin out.
    if st.button("Compare with the probes"):
        people = st.session_state["pages"]["people"]
        st.switch_page(people, query_params={"data": stored.set_id(study.name)})


def _open(study: Study, first: Callable[[Database, Study], None] | None = None) -> str:
    if first:
        first(open_database(), study)
    change_study(open_database(), study, OPEN)
    return f"“{study.name}” is open. Raters can start now."


@st.dialog("Open with your unsaved edits?")
def _ask_about_edits(study: Study, edited: str) -> None:
    said = "Once someone has answered, the questions can no longer change."
    st.html(tag("p", f"You have edited these, and not saved them: {edited}. {said}"))
    row = st.container(horizontal=True)
    save = row.button("Save them and open", type="primary")
    discard = row.button("Discard them and open")
    if save or discard:  # a dialog reruns without the page's shell
        explaining(lambda: attempt(partial(_open, study, save_draft if save else discard_draft)))


def _live(name: str, draw: Callable[[Records], None]) -> None:
    """All that changes as raters answer, from one reading. It reruns without the page's shell."""

    def read_and_draw() -> None:
        records = stored.records(name)
        _progress(records)
        draw(records)

    explaining(read_and_draw)


def _progress(records: Records) -> None:
    study = records.study
    counts, ratings = records.overview(), records.dataset().ratings
    main, what = study.design.main, "sentence" if records.has_sentences else "phrase"
    size = counted(counts["n_phrases"], what)
    extent = f"{size}, scale {study.scale}" if main else size
    cards = [("Status", study.status.capitalize(), extent)]
    n_included = counts["n_raters"] - counts["n_raters_excluded"]
    if study.status == IMPORTED:
        cards.append(("Ratings", f"{counts['n_ratings']:,}", f"by {counted(n_included, 'rater')}"))
    else:
        excluded = (
            f"{counts['n_raters_excluded']:,} excluded, " if counts["n_raters_excluded"] else ""
        )
        cards += [
            (f"{what.capitalize()}s at quota", f"{counts['n_phrases_at_quota']:,}", f"of {size}"),
            (
                "Raters",
                f"{counts['n_raters']:,}",
                f"{excluded}{counts['n_raters_to_recruit']:,} more needed",
            ),
        ]
    if main and len(ratings):
        alpha, bounds = numbers.estimate_parts(*alpha_with_interval(ratings, main.level), digits=3)
        n = f"n = {ratings['rating'].count():,} ratings"
        about = f"{bounds} {n}" if bounds else f"{n}; {NO_INTERVAL}"
        cards.append((f"α, on all {what}s", alpha, about))
    st.html(figures(cards))


def _link(records: Records) -> None:
    study = records.study
    here = (st.context.url or "http://localhost:8501").removesuffix("/studies")
    label = "The address at which raters reach this app"
    address = st.text_input(label, here, **state.kept("address"))
    with st.container():
        links = {
            "For Prolific": study.link(address),
            "For anyone else, who will type an ID": study.link(address, prolific=False),
        }
    for title, link in links.items():
        st.caption(title)
        st.code(link, None, wrap_lines=True)
    st.html(tag("p", "Completion code: ", tag("code", study.design.completion_code, cls="prose")))
    with st.expander("For a rater who has lost their place"):
        if name := study_raters.choose_rater(records, "lost"):
            st.code(own_link(open_database(), study, name, address), None, wrap_lines=True)
    st.caption(
        f"Recruit {counted(records.to_recruit(), 'more rater')} to fill the quota, supposing "
        "that those now rating finish. On Prolific, places that were returned count towards that. "
        "Start the raters’ server with `CAP_STUDY_ONLY=1`, so that they cannot look up the answers "
        "on the other pages."
    )


_PARTS: dict[str, tuple[str, Callable[[Records], None]]] = {
    "link": ("Link", _link),
    "coverage": ("Phrases", study_results.phrases),
    "design": ("Design", forms.design_form),
    "preview": ("Preview", study_preview.preview),
    "settings": ("Settings", forms.settings_form),
    "raters": ("Raters", study_raters.raters),
    "pilot": ("Pilot", study_raters.pilot),
    "results": ("Results", study_results.results),
}
_WATCHED = ("link", "coverage", "raters")
"""These follow the raters. A form would be disturbed by that."""
