"""The tables of the page People and models."""

from typing import Any

import pandas as pd
import streamlit as st

from cap_core.figures import numbers
from cap_core.ratings.dataset import Scale
from cap_core.stats.correlation import Correlation, spell_p
from cap_core.stats.estimates import named

from ...widgets.downloads import table_downloads
from ...widgets.markup import Html, table, tag

TESTS = {
    "spearman": ("ρ with people", "chip_spearman"),
    "subphrase": ("Subphrase test", "subphrase"),
    "idiomaticity": ("Idiomaticity test", "idiomaticity"),
    "length_spearman": ("ρ with length", "chip_length"),
    "frequency_spearman": ("ρ with frequency", "chip_frequency"),
}
"""By our column, its heading and the paper's measure."""
_LISTED = 6


def tests_table(
    rows: pd.DataFrame, factors: dict[str, Correlation], about: str, sources: str
) -> None:
    """``factors`` has the ratings' own correlations with length and frequency."""
    people: dict[str, Any] = {}
    for name, found in factors.items():
        people |= named(f"{name}_spearman", found)
    records = [*rows.to_dict("records"), people | {"name": "People"}]
    lines = [[_heading(r["name"]), *(_cell(r, column) for column in TESTS)] for r in records]
    st.html(table(["", *(title for title, _ in TESTS.values())], lines, "numbers"))
    st.caption(sources)
    about = f"{about}. Brackets hold 95% intervals. {sources}"
    table_downloads(lambda: pd.DataFrame(records), "tests", lambda: _typeset(records), about)


def _typeset(records: list[dict[str, Any]]) -> pd.DataFrame:
    lines = []
    for row in records:
        for n, column in enumerate(column for column in TESTS if column in row):
            main, notes = _ours(row, column)
            paper = f"{_papers(row, column) or '–'} {row.get(f'paper_{column}_note', '')}"
            lines.append(
                ["" if n else row["name"], TESTS[column][0], f"{main} {', '.join(notes)}", paper]
            )
    return pd.DataFrame(lines, columns=["Scores", "Test", "Ours", "Paper"])


def disagreements(items: pd.DataFrame, scale: Scale) -> None:
    """Phrases that people and the model put on opposite sides of the middle."""
    ranked = items.assign(place=items["score"].rank(method="min"))
    percentile, n = items["score"].rank(pct=True), len(items)
    gap = (percentile - ranked["human"].rank(pct=True)).sort_values(kind="stable")
    people, model = ranked["human"] - sum(scale) / 2, percentile - 0.5
    sides = {
        "Idiomatic to people only": gap[(people < 0) & (model > 0)].index[::-1],
        "Compositional to people only": gap[(people > 0) & (model < 0)].index,
    }
    for title, order in sides.items():
        rows = (
            [tag("span", r.phrase, cls="prompt"), f"{r.human:.2f}", f"{r.place:,.0f}"]
            for r in ranked.loc[order[:_LISTED]].itertuples()
        )
        if len(order):
            st.html(table([title, "People", f"Model’s\xa0rank of\xa0{n:,}"], rows, "items compact"))


def _heading(name: str) -> Html:
    model, _, representation = name.rpartition(" · ")
    return tag("span", tag("b", model or name), tag("small", representation) if model else "")


def _cell(row: dict[str, Any], column: str) -> str:
    if column not in row:
        return ""
    main, notes = _ours(row, column)
    parts = [tag("small", note) for note in notes]
    if printed := _papers(row, column):
        note = row[f"paper_{column}_note"]
        marked = f"{printed}*" if note else printed
        parts.append(tag("small", f"paper {marked}", cls="paper", title=note))
    return tag("span", main, parts)


def _ours(row: dict[str, Any], column: str) -> tuple[str, list[str]]:
    """A value, and the lines that go under it."""
    value, low, high = (row[f"{column}{end}"] for end in ("", "_ci_low", "_ci_high"))
    if f"{column}_n" in row:
        main = numbers.percent(value)
        bounds = "" if pd.isna(low) else f"({numbers.interval(low, high)})"
        notes = [f"{bounds} n = {row[f'{column}_n']:,}"]
    else:
        main, bounds = numbers.estimate_parts(value, low, high)
        notes = [f"{bounds} n = {row['n']:,}" if column == "spearman" else bounds]
    if column == "spearman" and pd.notna(row["p_holm"]):
        notes.append(f"Holm {spell_p(row['p_holm'])}")
    return main, notes


def _papers(row: dict[str, Any], column: str) -> str:
    """The paper's value as it is printed, or nothing if it has no such cell."""
    if pd.isna(paper := row.get(f"paper_{column}")):
        return "unclear" if row.get(f"paper_{column}_note") else ""
    return f"{paper:.2%}" if f"{column}_n" in row else f"{paper:g}".replace("-", "−")
