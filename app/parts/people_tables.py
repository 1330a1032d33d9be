"""The tables of the page People and models."""

from typing import Any

import pandas as pd
import streamlit as st

from cap_core.analysis.estimates import named
from cap_core.base.correlation import Correlation, spell_p
from cap_core.ratings.dataset import Scale

from .. import labels
from .downloads import table_downloads
from .markup import Html, table, tag

TESTS = {
    "spearman": ("ρ with people", "chip_spearman"),
    "subphrase": ("Subphrase test", "subphrase"),
    "idiomaticity": ("Idiomaticity test", "idiomaticity"),
    "length_spearman": ("ρ with length", "chip_length"),
    "frequency_spearman": ("ρ with frequency", "chip_frequency"),
}
"""By our column, its heading and the paper's measure."""
_LISTED = 6


def tests_table(rows: pd.DataFrame, factors: dict[str, Correlation], about: str) -> None:
    """``factors`` has the ratings' own correlations with length and frequency."""
    people: dict[str, Any] = {}
    for name, found in factors.items():
        people |= named(f"{name}_spearman", found)
    records = [*rows.to_dict("records"), people | {"name": "People"}]
    lines = [[_heading(r["name"]), *(_cell(r, column) for column in TESTS)] for r in records]
    st.html(table(["", *(title for title, _ in TESTS.values())], lines, "numbers"))
    table_downloads(lambda: pd.DataFrame(records), "tests", about=about)


def disagreements(items: pd.DataFrame, scale: Scale) -> None:
    """Phrases that people and the model put on opposite sides of the middle."""
    ranked = items.assign(place=items["score"].rank(method="min"))
    percentile, n = items["score"].rank(pct=True), len(items)
    gap = (percentile - ranked["human"].rank(pct=True)).sort_values(kind="stable")
    people, model = ranked["human"] - sum(scale) / 2, percentile - 0.5
    sides = {
        "Idiomatic to people, not to the model": gap[(people < 0) & (model > 0)].index[::-1],
        "Compositional to people, not to the model": gap[(people > 0) & (model < 0)].index,
    }
    for title, order in sides.items():
        rows = (
            [tag("span", r.phrase, cls="prompt"), f"{r.human:.2f}", f"{r.place:,.0f} of {n:,}"]
            for r in ranked.loc[order[:_LISTED]].itertuples()
        )
        if len(order):
            st.html(table([title, "People", "Model’s rank"], rows, "items compact"))


def _heading(name: str) -> Html:
    model, _, representation = name.rpartition(" · ")
    return tag("span", tag("b", model or name), tag("small", representation) if model else "")


def _cell(row: dict[str, Any], column: str) -> str:
    if column not in row:
        return ""
    value, low, high = (row[f"{column}{end}"] for end in ("", "_ci_low", "_ci_high"))
    is_share = f"{column}_n" in row
    if is_share:
        main = labels.percent(value)
        notes = [f"{labels.interval(low, high)} n = {row[f'{column}_n']:,}"]
    else:
        main, bounds = labels.estimate_parts(value, low, high)
        notes = [f"{bounds} n = {row['n']:,}" if column == "spearman" else bounds]
    if column == "spearman" and pd.notna(row["p_holm"]):
        notes.append(f"Holm {spell_p(row['p_holm'])}")
    parts = [tag("small", note) for note in notes]
    if pd.notna(paper := row.get(f"paper_{column}")) or row.get(f"note_{column}"):
        printed = "unclear" if pd.isna(paper) else f"{paper:.2%}" if is_share else f"{paper:g}"
        note = row[f"note_{column}"]
        parts.append(tag("small", f"paper {printed}{'*' * bool(note)}", cls="paper", title=note))
    return tag("span", main, parts)
