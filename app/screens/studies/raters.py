"""A study's raters: how each compares with the rest, and what can be done about one."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cap_core.base.errors import CapError
from cap_core.figures import numbers
from cap_core.stats.agreement import agreeing_groups
from cap_core.study.decisions import PROLIFIC_ROLES, erase_rater, release, set_excluded, who_left
from cap_core.study.records import Records
from cap_core.study.storage.database import open_database
from cap_core.study.studies import IMPORTED, Study
from cap_core.tables.reading import TableFile

from ...widgets import state, uploads
from ...widgets.admin import attempt
from ...widgets.choice import whole_number
from ...widgets.markup import notice, table, tag
from ...widgets.paging import paged_table
from ...widgets.table_preview import choose_columns

_HEAD = ["Rater", "Status", "Answered", "Checks passed", "Median time", "ρ with the rest"]


def raters(records: Records) -> None:
    rows = records.rater_table().sort_values("spearman", kind="stable")
    if rows.empty:
        notice("Nobody has started yet.")
        return
    st.caption("Those who agree least come first. The CSV has Prolific’s IDs, for approving them.")
    if pd.notna(seconds := rows["median_seconds"].median()):
        listed = min(records.study.design.items, len(records.phrases))
        st.caption(
            f"At their median of {seconds:.1f} s a phrase, a list of {listed:,} takes about "
            f"{seconds * listed / 60:.1f} minutes, without the consent form and practice."
        )
    paged_table(rows, _HEAD, _cells, records.study.file_name("raters"))
    row = st.container(horizontal=True, vertical_alignment="bottom")
    with row:
        name = choose_rater(records, "rater")
    with st.container():
        if name is not None:
            _decide(records.study, name, rows.set_index("rater").loc[name], row)
    if records.study.status != IMPORTED:
        with st.expander("Release those who left on Prolific"):
            _prolific(records.study)


def choose_rater(records: Records, name: str) -> str | None:
    """Draw the list of raters to choose from.

    The choice is not in the address, so that no participant ID reaches a history or a log.
    """
    raters, kept = sorted(records.raters["name"]), state.kept(f"{name}-{records.study.key}")
    chosen: str | None = st.selectbox(
        "Rater", raters, None, placeholder="Choose one", width=360, **kept
    )
    return chosen


def _decide(study: Study, name: str, rater: Any, row: DeltaGenerator) -> None:
    """Draw the buttons that release, exclude and erase a rater.

    Each button has a key of this rater's, so that a late click cannot reach another.
    """
    database, key, excluded = open_database(), f"{study.key}-{name}", bool(rater["excluded"])
    if rater["status"] == "rating" and row.button("Release phrases", f"release-{key}"):
        attempt(partial(release, database, study, [name]))
    if row.button("Include again" if excluded else "Exclude", f"exclude-{excluded}-{key}"):
        attempt(partial(set_excluded, database, study, name, not excluded))
    with row.popover("Erase"):
        what = (
            f"This deletes all the answers of “{name}” from “{study.name}”, and cannot be undone."
        )
        st.html(tag("p", "For a rater who withdraws. ", what))
        if st.button("Erase for good", f"erase-{key}", type="primary"):
            attempt(partial(erase_rater, database, study, name))


def _prolific(study: Study) -> None:
    label = "Prolific’s demographic export. Only its IDs and statuses are read, and it is not kept."
    upload = uploads.one_file(label, f"prolific-{study.key}", ["csv", "xlsx"])
    file = upload and choose_columns(TableFile(upload.name, upload.getvalue()), PROLIFIC_ROLES)
    if not file:
        return
    label = "Exclude the answers of those who returned the study, were rejected or screened out"
    exclude = st.checkbox(label, True, **state.kept(f"exclude-{study.key}"))

    def release_them() -> str:
        left = who_left(open_database(), study, file)
        withdrawn = [name for name in left if left[name] and exclude]
        return release(open_database(), study, left, withdrawn)

    if st.button("Release their phrases", f"left-{study.key}", type="primary"):
        attempt(release_them)


def pilot(records: Records) -> None:
    st.write(
        "The paper had six people rate the same 101 phrases, and went on with the three who agreed "
        "best. These are the groups with the highest α. Picking the best makes their α optimistic."
    )
    size = whole_number("Raters in a group", "size", 3, least=2, width=200)
    try:
        groups = agreeing_groups((dataset := records.dataset()).ratings, size, dataset.level)
    except CapError as error:
        notice(str(error))
        return
    rows = (
        [tag("span", ", ".join(row.raters), cls="prompt"), f"{row.alpha:.3f}", f"{row.n_phrases:,}"]
        for row in groups.itertuples()
    )
    st.html(table(["Raters", "α", "Phrases shared"], rows, "items"))


def _cells(row: dict[str, Any]) -> list[str]:
    rho = numbers.estimate(row["spearman"], row["spearman_ci_low"], row["spearman_ci_high"])
    shared = "" if pd.isna(row["n_shared"]) else tag("small", f" n = {row['n_shared']:,.0f}")
    return [
        tag("span", row["rater"], cls="prompt"),
        tag(
            "span", row["status"], tag("small", "excluded", cls="badge") if row["excluded"] else ""
        ),
        f"{row['answered']:,} of {row['assigned']:,}",
        f"{row['checks_passed']} of {row['checks_seen']}" if row["checks_seen"] else "–",
        "–" if pd.isna(row["median_seconds"]) else f"{row['median_seconds']:.1f} s",
        tag("span", rho, shared),
    ]
