"""Replication: each main claim of both papers, beside what the stored results say."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

import streamlit as st

from cap_core.errors import CapError
from cap_core.replication import tables
from cap_core.replication.claims import Claim, Figure, Replication
from cap_core.results.catalog import default_roots, list_results
from cap_core.results.probe_manifest import ProbeManifest
from cap_core.results.sweep_manifest import SweepManifest
from cap_core.study.chip import chip_folder, read_chip

from .. import stored
from ..access import is_owner
from ..background import IMPORTING
from ..parts.choice import one_of
from ..parts.downloads import table_downloads
from ..parts.markup import Html, figures, notice, scrolling, table, tag

_MARKS = {"holds": "✓", "differs": "✗", "not run": "–"}
_METHOD = """
- A **value** that a paper prints holds if it lies inside our 95% interval.
- A **direction**, such as “more than”, holds if our whole interval lies on that side. Otherwise it
  differs, and the verdict says whether we find the reverse or no clear effect. A small sample can
  miss a real effect, so read the interval.
- Differences are paired on the items that both sides answer correctly. The paper’s are between
  each side’s own right answers. Intervals are not corrected for the number of rows.
- Drops are means over max, mean and sum, and over the paper’s four depths unless a row names one.
  Means of the paper’s cells are ours.
- **Not run** means that no stored result gives the figure. `cap-explorer remake paper` runs the
  pooling paper’s whole grid on a machine with a GPU, and *Include my results* then counts it.
"""


def show() -> None:
    st.title("Replication")
    st.write("Which of the two papers’ claims hold when their experiments are run again?")
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        papers = {"pooling": "Pooling", "composition": "Local composition"}
        paper = one_of("Paper", papers, "paper", label_visibility="collapsed")
        entries = list_results(SweepManifest)[0], list_results(ProbeManifest)[0]
        own = [stored.version(entry) for kind in entries for entry in kind if not entry.shipped]
        offered = bool(own) and is_owner()  # checking again is a long job
        with_own = offered and st.toggle("Include my results", key="mine", bind="query-params")
    replication = _checked(repr(own), str(chip_folder())) if with_own else _shipped()
    claims: Sequence[Claim] = getattr(replication, paper)

    counts: Counter[str] = Counter(claim.verdict for claim in claims)
    notes = {"holds": "as in the paper", "differs": "in size or direction", "not run": "no result"}
    cards = (
        (f"{_MARKS[v]} {v.capitalize()}", f"{counts[v]} of {len(claims)}", n)
        for v, n in notes.items()
    )
    st.html(figures(cards))
    wanted = one_of("Show", {"": "All"} | {v: v.capitalize() for v in _MARKS}, "show")
    if shown := [claim for claim in claims if wanted in ("", claim.verdict)]:
        st.html(_claims(shown))
        numbers = tables.numbers_table(replication)
        table_downloads(
            lambda: numbers[numbers["part"] == paper], paper, lambda: tables.claims_table(shown)
        )
    else:
        notice("No claim has this verdict.")

    if paper == "pooling":
        st.header("How much of the 99% drop is copying?")
        st.write(
            "GPT-2’s hypernyms, with words pooled at the first layer. A start token moves the word "
            "off position 0. With spaces, the answer is a word of its own and is not pooled away."
        )
        rows = [[figure.what, _ours(figure)] for figure in replication.copying]
        st.html(table(["Measure", "Ours (95% interval)"], rows, "lined claims"))
        table_downloads(lambda: tables.figures_table(replication.copying), "copying")
    with st.expander("How verdicts are reached"):
        st.markdown(_METHOD)


def _claims(claims: Sequence[Claim]) -> Html:
    head = tag(
        "tr", (tag("th", name) for name in ("Measure", "Paper", "Ours (95% interval)", "Verdict"))
    )
    bodies = [
        tag(
            "tbody",
            tag("tr", tag("th", text, colspan="4", scope="rowgroup")),
            (tag("tr", (tag("td", cell) for cell in _row(claim))) for claim in group),
        )
        for text, group in groupby(claims, lambda claim: claim.text)
    ]
    return scrolling(tag("table", tag("thead", head), bodies, cls="cap-table claims"))


def _row(claim: Claim) -> list[str]:
    word = f"{_MARKS[claim.verdict]} {claim.verdict.capitalize()}"
    verdict = tag("span", word, cls=f"outcome {claim.verdict.replace(' ', '-')}")
    paper = tag("span", claim.paper, cls="paper")
    return [
        claim.ours.what,
        paper,
        _ours(claim.ours),
        tag("span", verdict, " ", tag("small", claim.note)),
    ]


def _ours(figure: Figure) -> str:
    if figure.value is None:
        return "–"
    value, _, bounds = str(figure).partition(" (")
    return tag("span", tag("b", value), " ", tag("small", f"{bounds[:-1]}, n = {figure.n:,}"))


@st.cache_resource(show_spinner=False)
def _shipped() -> Replication:
    return tables.read_replication()


@st.cache_resource(show_spinner="Checking every claim…", max_entries=2)
def _checked(stamp: str, chip_at: str) -> Replication:
    with IMPORTING:
        from cap_core.replication.checking import replicate

    chip = None
    with suppress(CapError):
        chip = read_chip(folder) if (folder := chip_folder()) else None
    return replicate(default_roots(), chip)
