"""Replication: each main claim of both papers, beside what the stored results say."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import streamlit as st

from cap_core.ratings.chip import chip_folder
from cap_core.replication import tables
from cap_core.replication.claims import Claim, Figure
from cap_core.replication.record import Replication
from cap_core.results.catalog import Entry

from ...data.replication import checked_claims, checked_results, shipped_claims
from ...runtime.access import is_owner
from ...widgets.choice import one_of, switch
from ...widgets.downloads import table_downloads
from ...widgets.markup import Html, bounds_of, notice, scrolling, table, tag
from ...widgets.verdicts import MARKS, squares, tally, verdict_class
from .figure_links import link_to

_PAPERS = {"pooling": "Pooling", "composition": "Local composition"}
_HEADS = {"Paper": "Paper’s value", "Ours (95%)": "Our value (95% interval)", "n": "Our n"}
_COLUMNS = {"paper": "paper_value"} | {
    f"{reading}{name}": f"our_{reading}{name}"
    for reading in ("", "other_")
    for name in ("value", "ci_low", "ci_high", "n", "unit")
}
"""A saved file says of each number whether it is ours or the paper's."""


def show() -> None:
    st.title("Replication")
    st.write("Each square checks a paper’s claim against our run. Open a claim for its numbers.")
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        paper = one_of("Paper", _PAPERS, "paper", label_visibility="collapsed")
        verdicts = {"all": "All"} | {verdict: verdict.capitalize() for verdict in MARKS}
        wanted = one_of("Show", verdicts, "show", label_visibility="collapsed")
        unfolded = switch("Show all numbers", "numbers")
        entries = checked_results()
        own = [entry for entry in entries if not entry.shipped]
        offered = bool(own) and is_owner()  # checking again is a long job
        with_own = offered and switch("Include my results", "mine")
    with st.container():  # for any warnings
        replication = checked_claims(own, chip_folder()) if with_own else shipped_claims()
    claims: Sequence[Claim] = getattr(replication, paper)
    named = {entry.folder.path.name: entry for entry in entries if with_own or entry.shipped}
    source = "shipped and own results" if with_own else "shipped results"

    st.html(tally(claims))
    if shown := [claim for claim in claims if wanted in ("all", claim.verdict)]:
        by_claim = groupby(shown, lambda claim: claim.text)
        st.html(tag("div", (_claim(list(checks), named, unfolded) for _, checks in by_claim)))
        kept = Replication(pooling=(), composition=(), copying=()).model_copy(update={paper: shown})
        table_downloads(
            lambda: tables.numbers_table(kept).rename(columns=_COLUMNS),
            paper,
            lambda: tables.claims_table(shown).rename(columns=_HEADS),
            f"{_PAPERS[paper]}, {source}, verdict: {wanted}. {' '.join(tables.SHARED_RULES)}",
        )
    else:
        notice("No claim has this verdict.")
    if paper == "pooling":
        with st.expander("How much of the drop in hypernyms is copying?", expanded=unfolded):
            _copying(replication.copying, named, source)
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
    kept = Replication(pooling=(), composition=(), copying=found)
    table_downloads(
        lambda: tables.numbers_table(kept).rename(columns=_COLUMNS),
        "copying",
        lambda: tables.figures_table(found).rename(columns=_HEADS),
        f"{about}, {source}",
    )


def _claim(checks: Sequence[Claim], entries: Mapping[str, Entry[Any]], unfolded: bool) -> Html:
    """A line with a square for each check, which unfolds into their rules and numbers."""
    names = "Measure", _HEADS["Paper"], _HEADS["Ours (95%)"], "Verdict"
    bodies = [
        tag(
            "tbody",
            (
                _row(c, entries, c is not claim)
                for claim in group
                for c in (claim, claim.other)
                if c
            ),
            tag("tr", tag("td", tag("small", rule), colspan="4"), cls="rule"),
        )
        for rule, group in groupby(checks, lambda claim: claim.rule)
    ]
    head = tag("thead", tag("tr", (tag("th", name) for name in names)))
    return tag(
        "details",
        tag("summary", tag("span", checks[0].text), squares(checks)),
        scrolling(tag("table", head, bodies, cls="cap-table claims")),
        **{"cls": "claim"} | ({"open": ""} if unfolded else {}),
    )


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
