"""One paper's claims, each with its squares, and its numbers beside the paper's."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import streamlit as st

from cap_core.replication import tables
from cap_core.replication.claims import Claim, Figure
from cap_core.replication.record import Replication
from cap_core.results.catalog import Entry

from ...widgets.downloads import table_downloads
from ...widgets.markup import Html, bounds_of, notice, scrolling, table, tag
from ...widgets.verdicts import MARKS, squares, tally, verdict_class
from .figure_links import link_to

PAPERS = {"pooling": "Pooling", "composition": "Local composition"}
_HEADS = {"Paper": "Paper’s value", "Ours (95%)": "Our value (95% interval)", "n": "Our n"}
_COLUMNS = {"paper": "paper_value"} | {
    f"{reading}{name}": f"our_{reading}{name}"
    for reading in ("", "other_")
    for name in ("value", "ci_low", "ci_high", "n", "unit")
}
"""A saved file says of each number whether it is ours or the paper's."""


def show_claims(
    replication: Replication,
    paper: str,
    wanted: str,
    entries: Mapping[str, Entry[Any]],
    source: str,
    unfolded: bool,
) -> None:
    """``wanted`` is a verdict, or "all". ``entries`` are the results, by their folders' names."""
    claims: Sequence[Claim] = getattr(replication, paper)
    st.html(tally(claims))
    if shown := [claim for claim in claims if wanted in ("all", claim.verdict)]:
        by_claim = groupby(shown, lambda claim: claim.text)
        st.html(tag("div", (_claim(list(checks), entries, unfolded) for _, checks in by_claim)))
        kept = Replication.model_validate({paper: shown})
        table_downloads(
            lambda: tables.numbers_table(kept).rename(columns=_COLUMNS),
            paper,
            lambda: tables.claims_table(shown).drop(columns="Rule").rename(columns=_HEADS),
            f"{PAPERS[paper]}, {source}, verdict: {wanted}. {' '.join(tables.SHARED_RULES)}",
        )
    else:
        notice("No claim has this verdict.")
    if paper == "pooling":
        with st.expander("How much of the drop in hypernyms is copying?", expanded=unfolded):
            _copying(replication.copying, entries, source)
    with st.expander("The rules that all claims share"):
        st.html(tag("ul", (tag("li", rule) for rule in tables.SHARED_RULES)))
        st.caption(
            "`cap-explorer remake paper` runs the pooling paper’s whole grid on a machine with a "
            "GPU, and *Include my results* then counts it."
        )


def _copying(found: tuple[Figure, ...], entries: Mapping[str, Entry[Any]], source: str) -> None:
    about = "GPT-2’s hypernyms, with words pooled at the first layer"
    st.write(
        f"{about}. A start token moves the word off position 0. With spaces, the answer is a word "
        "of its own and is not pooled away."
    )
    rows = [[figure.what, _ours(figure, entries)] for figure in found]
    st.html(table(["Measure", _HEADS["Ours (95%)"]], rows, "lined claims"))
    kept = Replication(copying=found)
    table_downloads(
        lambda: tables.numbers_table(kept).rename(columns=_COLUMNS),
        "copying",
        lambda: tables.figures_table(found).rename(columns=_HEADS),
        f"{about}, {source}",
    )


def _claim(checks: Sequence[Claim], entries: Mapping[str, Entry[Any]], unfolded: bool) -> Html:
    """A line with a square for each check, which unfolds into their rules and numbers."""
    names = "Measure", _HEADS["Paper"], _HEADS["Ours (95%)"], "Verdict"
    bodies = []
    for rule, of_rule in groupby(checks, lambda claim: claim.rule):
        rows = []
        for claim in of_rule:
            rows.append(_row(claim, entries, is_other=False))
            if claim.other:
                rows.append(_row(claim.other, entries, is_other=True))
        rows.append(tag("tr", tag("td", tag("small", rule), colspan="4"), cls="rule"))
        bodies.append(tag("tbody", rows))
    head = tag("thead", tag("tr", (tag("th", name) for name in names)))
    summary = tag("summary", tag("span", checks[0].text), squares(checks))
    numbers = scrolling(tag("table", head, bodies, cls="cap-table claims"))
    state = {"open": ""} if unfolded else {}
    return tag("details", summary, numbers, cls="claim", **state)


def _row(claim: Claim, entries: Mapping[str, Entry[Any]], is_other: bool) -> Html:
    word = f"{MARKS[claim.verdict]} {claim.verdict.capitalize()}"
    verdict = tag("span", word, cls=f"outcome {verdict_class(claim.verdict)}")
    paper = tag("span", claim.paper, cls="paper")
    cells = (
        f"Other reading: {claim.ours.what}" if is_other else claim.ours.what,
        paper,
        _ours(claim.ours, entries),
        tag("span", verdict, " ", tag("small", claim.note)),
    )
    return tag("tr", (tag("td", cell) for cell in cells), cls="other" if is_other else "")


def _ours(figure: Figure, entries: Mapping[str, Entry[Any]]) -> str:
    if figure.value is None:
        return "–"
    value = tag("b", figure.parts()[0])
    if href := link_to(figure, entries):
        value = tag("a", value, href=href, target="_blank")
    return tag("span", value, " ", tag("small", bounds_of(figure)))
