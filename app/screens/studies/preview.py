"""Walk through a study as its raters will. Nothing is stored."""

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.study.drafts import read_draft, with_draft
from cap_core.study.rater_items import check_item, rated_item
from cap_core.study.records import Records
from cap_core.study.storage.database import open_database

from ...widgets import rater_screens as screens
from ...widgets import state
from ...widgets.markup import notice
from ...widgets.rating_form import rating_form
from .draft import save_bar

_MOST_ITEMS = 3


def preview(records: Records) -> None:
    """Show the study as a rater would see it, with any unsaved edits."""
    study = records.study
    draft = read_draft(open_database(), study)
    if draft:
        save_bar(study)
    try:
        design = with_draft(study.design, draft)
    except CapError as error:
        notice(f"Your edits cannot be shown yet. {error}", "error")
        return
    rows = records.phrases.drop_duplicates("phrase").head(_MOST_ITEMS)
    rows = rows.astype(object).where(rows.notna(), None)
    items = [rated_item(design, row.id, row) for row in rows.itertuples()]
    checks = range(1, 1 + (len(design.attention_checks) or 1)) if design.checks else ()
    items += [check_item(design, f"check {number}", number) for number in checks]
    steps = [
        screens.consent(design),
        screens.instructions(design),
        *(screens.practice(design, number) for number in range(len(design.practice))),
        *(screens.listed_item(design, item, at, len(items)) for at, item in enumerate(items, 1)),
        screens.finish(design),
    ]
    key = f"preview-{study.key}"
    at = min(state.memory().setdefault(key, 0), len(steps) - 1)

    def go_to(step: int) -> None:
        state.memory()[key] = step

    with st.container(horizontal=True, vertical_alignment="center", width=704):
        st.caption(f"Step {at + 1} of {len(steps)}. Nothing is stored.")
        st.button("Start again", on_click=go_to, args=(0,), disabled=not at)
        st.button("Skip", on_click=go_to, args=(at + 1,), disabled=at == len(steps) - 1)
    with st.container(border=True, width=704):
        rating_form(design, steps[at], lambda *_: go_to(at + 1))
