"""Replication: each main claim of both papers, beside what the stored results say."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import streamlit as st

from cap_core.ratings.chip import chip_folder
from cap_core.replication import tables
from cap_core.replication.claims import HINDSIGHT, Claim, Figure, Replication
from cap_core.results.catalog import Entry

from ..data.replication import checked_claims, checked_results, shipped_claims
from ..parts.choice import one_of
from ..parts.downloads import table_downloads
from ..parts.figure_links import link_to
from ..parts.markup import Html, bounds_of, figures, notice, scrolling, table, tag
from ..runtime.access import is_owner

_MARKS = {"holds": "✓", "differs": "✗", "not run": "–"}


def show() -> None:
    st.title("Replication")
    st.write("Which of the two papers’ claims hold when their experiments are run again?")
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        papers = {"pooling": "Pooling", "composition": "Local composition"}
        paper = one_of("Paper", papers, "paper", label_visibility="collapsed")
        entries = checked_results()
        own = [entry for entry in entries if not entry.shipped]
        offered = bool(own) and is_owner()  # checking again is a long job
        with_own = offered and st.toggle("Include my results", key="mine", bind="query-params")
    with st.container():  # for any warnings
        replication = checked_claims(own, chip_folder()) if with_own else shipped_claims()
    claims: Sequence[Claim] = getattr(replication, paper)
    named = {entry.folder.path.name: entry for entry in entries if with_own or entry.shipped}

    counts: Counter[str] = Counter(claim.verdict for claim in claims)
    notes = {"holds": "as in the paper", "differs": "in size or direction", "not run": "no result"}
    cards = (
        (f"{_MARKS[v]} {v.capitalize()}", f"{counts[v]} of {len(claims)}", n)
        for v, n in notes.items()
    )
    st.html(figures(cards))
    hanging = sum(HINDSIGHT in claim.note for claim in claims)
    st.caption(
        "Each claim’s rule stands under it, and each of our numbers opens the view that shows it. "
        + f"{hanging} of these verdicts hang on a choice made after seeing the result. "
        * (hanging > 0)
        + "The rules that all claims share are below the table."
    )
    wanted = one_of("Show", {"all": "All"} | {v: v.capitalize() for v in _MARKS}, "show")
    if shown := [claim for claim in claims if wanted in ("all", claim.verdict)]:
        st.html(_claims(shown, named))
        kept = Replication(pooling=(), composition=(), copying=()).model_copy(update={paper: shown})
        about = " ".join(tables.SHARED_RULES)
        table_downloads(
            lambda: tables.numbers_table(kept), paper, lambda: tables.claims_table(shown), about
        )
    else:
        notice("No claim has this verdict.")
    st.header("The rules that all claims share")
    st.html(tag("ul", (tag("li", rule) for rule in tables.SHARED_RULES)))
    st.caption(
        "`cap-explorer remake paper` runs the pooling paper’s whole grid on a machine with a GPU, "
        "and *Include my results* then counts it."
    )

    if paper == "pooling":
        st.header("How much of the 99% drop is copying?")
        st.write(
            "GPT-2’s hypernyms, with words pooled at the first layer. A start token moves the word "
            "off position 0. With spaces, the answer is a word of its own and is not pooled away."
        )
        rows = [[figure.what, _ours(figure, named)] for figure in replication.copying]
        st.html(table(["Measure", "Ours (95% interval)"], rows, "lined claims"))
        table_downloads(lambda: tables.figures_table(replication.copying), "copying")


def _claims(claims: Sequence[Claim], entries: Mapping[str, Entry[Any]]) -> Html:
    head = tag(
        "tr", (tag("th", name) for name in ("Measure", "Paper", "Ours (95% interval)", "Verdict"))
    )
    bodies = [
        tag(
            "tbody",
            tag("tr", tag("th", text, tag("small", rule), colspan="4", scope="rowgroup")),
            (
                _row(c, entries, c is not claim)
                for claim in group
                for c in (claim, claim.other)
                if c
            ),
        )
        for (text, rule), group in groupby(claims, lambda claim: (claim.text, claim.rule))
    ]
    return scrolling(tag("table", tag("thead", head), bodies, cls="cap-table claims"))


def _row(claim: Claim, entries: Mapping[str, Entry[Any]], is_other: bool) -> Html:
    word = f"{_MARKS[claim.verdict]} {claim.verdict.capitalize()}"
    verdict = tag("span", word, cls=f"outcome {claim.verdict.replace(' ', '-')}")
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
