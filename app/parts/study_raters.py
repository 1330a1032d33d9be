"""A study's raters: how each compares with the rest, and what can be done about one."""

from typing import Any

import pandas as pd
import streamlit as st

from cap_core.errors import CapError
from cap_core.study.agreement import agreeing_groups
from cap_core.study.records import Records, erase_rater, set_excluded
from cap_core.study.storage.database import open_database

from .. import labels
from .choice import whole_number
from .markup import notice, table, tag
from .paging import paged_table
from .study_forms import attempt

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
    paged_table(rows, _HEAD, _cells, "raters")
    study, excluded = records.study, set(rows.loc[rows["excluded"], "rater"])

    def exclude() -> str:
        set_excluded(open_database(), study, str(name), name not in excluded)
        return f"“{name}” is {'included again' if name in excluded else 'excluded, not deleted'}."

    def erase() -> str:
        erase_rater(open_database(), study, str(name))
        return f"“{name}” is erased. Earlier backups and exports still hold their answers."

    row = st.container(horizontal=True, vertical_alignment="bottom")
    name = row.selectbox(
        "Rater",
        sorted(rows["rater"]),
        None,
        key=f"rater-{study.id}",
        placeholder="Choose one",
        width=360,
    )
    if name is None:
        return
    if row.button("Include again" if name in excluded else "Exclude"):
        attempt(exclude)
    with row.popover("Erase"):
        st.write("For a rater who withdraws. This deletes all their answers, and cannot be undone.")
        if st.button("Erase for good", type="primary"):
            attempt(erase)


def pilot(records: Records) -> None:
    st.write(
        "The paper had six people rate the same 101 phrases, and went on with the three who agreed "
        "best. These are the groups with the highest α. Picking the best makes their α optimistic."
    )
    size = whole_number("Raters in a group", "size", 3, least=2, width=200)
    try:
        groups = agreeing_groups(records.dataset().ratings, size)
    except CapError as error:
        notice(str(error))
        return
    rows = (
        [tag("span", ", ".join(row.raters), cls="prompt"), f"{row.alpha:.3f}", f"{row.n_phrases:,}"]
        for row in groups.itertuples()
    )
    st.html(table(["Raters", "α", "Phrases shared"], rows, "items"))


def _cells(row: dict[str, Any]) -> list[str]:
    rho = labels.estimate(row["spearman"], row["spearman_ci_low"], row["spearman_ci_high"])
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
