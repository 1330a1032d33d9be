"""The phrases of one kind, split into their children, from least or most compositional."""

from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from cap_core.base.errors import CapError
from cap_core.corpora.resources import TREEBANK
from cap_core.figures import numbers

from ..data.probes import ProbeResult
from .choice import one_of
from .markup import Html, notice, tag, unreadable
from .paging import first_page, paged_table, search_box
from .waiting import offer_download

_ENDS = {"least": "Least", "most": "Most"}
_EXPORTED = ["file", "sentence", "start", "split", "end", "rule", "entity", "error", "adjusted"]


def children(left: str, right: str) -> Html:
    parts = (tag("span", left, cls="child left"), " ", tag("span", right, cls="child right"))
    return tag("span", parts, cls="prompt")


def phrase_list(result: ProbeResult, phrases: pd.DataFrame, measure: str, about: str) -> None:
    texts = _texts(result)
    phrases = phrases[_EXPORTED]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        first = one_of("Compositional", _ENDS, "first", size="large", on_change=first_page)
        if texts is not None:
            search = search_box("A word or words")
            texts = texts.loc[phrases.index]
            if search := " ".join(search.lower().split()):
                texts = texts[texts["text"].str.contains(search, regex=False)]
                st.caption(f"{len(texts):,} of {len(phrases):,} match", width="content")
                about += f"; holding “{search}”"
            phrases = texts[["left", "right"]].join(phrases)
    if phrases.empty:
        notice("No phrase of this kind matches the search.")
        return
    ordered = phrases.sort_values(measure, ascending=first == "most", kind="stable")
    ordered = ordered.assign(view=f"{about}; {first} compositional first")
    head = ["Phrase", "For its length" if measure == "adjusted" else "Error"]
    cells = partial(_cells, has_text=texts is not None, measure=measure)
    paged_table(ordered, head, cells, "phrases")


def _texts(result: ProbeResult) -> pd.DataFrame | None:
    try:
        texts = result.texts()
    except CapError as error:
        unreadable("treebank", error)
        return None
    if texts is None:
        offer_download(TREEBANK, "The phrases’ words", "Fetch the treebank sample")
    return texts


def _cells(row: dict[str, Any], has_text: bool, measure: str) -> list[str]:
    place = f"{row['file']}, sentence {row['sentence'] + 1}, words {row['start'] + 1}–{row['end']}"
    return [
        tag("span", children(row["left"], row["right"]), title=place)
        if has_text
        else tag("small", place),
        numbers.times(row[measure]) if measure == "adjusted" else numbers.number(row[measure]),
    ]
