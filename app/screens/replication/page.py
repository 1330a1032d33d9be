"""Replication: each main claim of both papers, and our own tests, on the stored results."""

import streamlit as st

from cap_core.ratings.chip import chip_folder

from ...data.replication import checked_claims, checked_results, shipped_claims
from ...runtime.access import is_owner
from ...widgets.choice import one_of, switch
from ...widgets.verdicts import MARKS
from .inside_tests import show_findings
from .paper_claims import PAPERS, show_claims

_INSIDE = "inside"


def show() -> None:
    st.title("Replication")
    introduction = st.empty()
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        parts = PAPERS | {_INSIDE: "Is meaning built?"}
        part = one_of("Paper", parts, "paper", label_visibility="collapsed")
        wanted = "all"
        if part != _INSIDE:
            verdicts = {"all": "All"} | {verdict: verdict.capitalize() for verdict in MARKS}
            wanted = one_of("Show", verdicts, "show", label_visibility="collapsed")
        unfolded = switch("Show all numbers", "numbers")
        entries = checked_results()
        own = [entry for entry in entries if not entry.shipped]
        offered = bool(own) and is_owner()  # checking again is a long job
        with_own = offered and switch("Include my results", "mine")
    with st.container():  # for any warnings
        replication = checked_claims(own, chip_folder()) if with_own else shipped_claims()
    source = "shipped and own results" if with_own else "shipped results"

    if part == _INSIDE:
        introduction.write(
            "The pooling paper says that no layer builds a phrase’s meaning. Here are four "
            "tests of our own, and then what they mean for that claim."
        )
        show_findings(replication.findings, source, unfolded)
    else:
        introduction.write(
            "Each square checks a paper’s claim against our run. Open a claim for its numbers."
        )
        named = {entry.folder.path.name: entry for entry in entries if with_own or entry.shipped}
        show_claims(replication, part, wanted, named, source, unfolded)
