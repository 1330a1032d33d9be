"""Studies: set one up, watch it fill, and take its ratings away."""

import re
from functools import partial

import pandas as pd
import streamlit as st

from cap_core.study.agreement import alpha_with_interval
from cap_core.study.records import Records, read_records
from cap_core.study.storage.database import open_database
from cap_core.study.studies import CLOSED, IMPORTED, OPEN, Study, change_study, list_studies

from .. import labels
from ..commands import command
from ..figures.people import coverage_figure
from ..parts import study_forms, study_raters
from ..parts.admin import sign_in
from ..parts.chart import chart
from ..parts.choice import one_listed, one_view
from ..parts.downloads import csv_button
from ..parts.markup import figures, notice, tag

_REFRESH_SECONDS = 15
_FORMS = {"New study": study_forms.create_form, "Import ratings": study_forms.import_form}


def show() -> None:
    st.title("Studies")
    st.write("Run a rating study of your own, from its link for raters to its exported ratings.")
    if not sign_in():
        return
    studies = {study.name: study for study in list_studies(open_database())}
    if name := st.session_state.pop("show_study", None):
        st.session_state.update(job="My studies", name=name)
    _, form = one_view(({"My studies": None} if studies else {}) | _FORMS, "job", size="large")
    with st.container():
        if message := st.session_state.pop("done", None):
            notice(message)
    if form:
        form()
        return
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        name = one_listed("Study", studies, "name", width=360)
    study = studies[name]
    with row:
        _actions(study)
    st.fragment(_progress, run_every=_REFRESH_SECONDS if study.status == OPEN else None)(study)
    _details(study)


def _actions(study: Study) -> None:
    def set_status(status: str) -> str:
        change_study(open_database(), study, status)
        return "Raters can start now." if status == OPEN else "Closed. Those who began may finish."

    if study.status == OPEN:
        if st.button("Close to new raters"):
            study_forms.attempt(partial(set_status, CLOSED))
    elif study.status != IMPORTED and st.button("Open to raters", type="primary"):
        study_forms.attempt(partial(set_status, OPEN))

    def export(anonymous: bool) -> pd.DataFrame:
        return read_records(open_database(), study).export(anonymous)

    csv_button(partial(export, False), "ratings", "Export ratings")
    csv_button(partial(export, True), "ratings-anonymous", "Export without IDs")
    if st.button("Compare with models"):  # a link would start a new session, and sign the admin out
        st.switch_page(
            st.session_state["pages"]["people"], query_params={"data": f"Study: {study.name}"}
        )


def _progress(study: Study) -> None:
    records = read_records(open_database(), study)
    counts, ratings = records.overview(), records.dataset().ratings
    size = f"{counts['n_phrases']:,} phrases"
    cards = [("Status", study.status.capitalize(), f"{size}, scale {study.scale}")]
    if study.status == IMPORTED:
        cards.append(
            (
                "Ratings",
                f"{counts['n_ratings']:,}",
                f"by {labels.count(counts['n_raters'], 'rater')}",
            )
        )
    else:
        needed = study.design.raters_needed(counts["n_phrases"])
        cards += [
            ("Phrases at quota", f"{counts['n_phrases_at_quota']:,}", f"of {size}"),
            ("Raters", f"{counts['n_raters']:,}", f"of about {needed:,} needed"),
        ]
    alpha, bounds = labels.estimate_parts(*alpha_with_interval(ratings), digits=3)
    cards.append(
        ("α, on all phrases", alpha, f"{bounds} n = {ratings['rating'].count():,} ratings")
    )
    st.html(figures(cards))


def _details(study: Study) -> None:
    records = read_records(open_database(), study)
    parts = {"Raters": study_raters.raters, "Coverage": _coverage, "Pilot": study_raters.pilot}
    if study.status != IMPORTED:
        parts = {"Link": _link, **parts, "Settings": lambda records: study_forms.edit_form(study)}
    _, part = one_view(parts, "part")
    part(records)


def _link(records: Records) -> None:
    study = records.study
    here = (st.context.url or "http://localhost:8501").removesuffix("/studies")
    address = st.text_input(
        "The address at which raters reach this app", here, key="address", persist_state="session"
    ).strip()
    if re.match(r"https?://(localhost|127\.|\[::1\])", address):
        notice("This address works on your computer only. Type the public one before you send it.")
    for title, prolific in (
        ("For Prolific", True),
        ("For anyone else, who will type an ID", False),
    ):
        st.caption(title)
        st.code(study.link(address, prolific), None, wrap_lines=True)
    st.html(tag("p", "Completion code: ", tag("code", study.design.completion_code, cls="prose")))
    st.caption(
        f"Offer {study.design.raters_needed(len(records.phrases)):,} places on Prolific: any more "
        "raters would be turned away. "
        "Start the raters’ server with `CAP_STUDY_ONLY=1`, so that they cannot look up the answers "
        "on the other pages."
    )


def _coverage(records: Records) -> None:
    coverage = records.coverage()
    quota = None if records.study.status == IMPORTED else records.study.design.quota
    alt = "How many phrases have each number of ratings"
    chart(
        coverage_figure(coverage["answers"], quota),
        coverage,
        name="coverage",
        alt=alt,
        about=records.study.name,
        commands=[command("ratings", "export", study=records.study.name)],
    )
