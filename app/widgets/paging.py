"""A long list, shown a page at a time."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd
import streamlit as st

from . import choice, state
from .downloads import csv_button
from .markup import table

PAGE = 10


def first_page() -> None:
    state.forget("page")


def search_box(hint: str) -> str:
    return choice.text("Search", "search", placeholder=hint, on_change=first_page)


def paged_table(
    rows: pd.DataFrame,
    head: Sequence[str],
    cells: Callable[[dict[str, Any]], list[str]],
    name: str,
    versions: Callable[[pd.DataFrame], Iterable[pd.DataFrame]] = lambda shown: [shown],
) -> None:
    """Draw one page of a table, with a button that downloads all of it.

    ``versions`` is for slow work on the rows on screen. Each that it yields replaces the last.
    """
    listing = st.empty()
    pages = math.ceil(len(rows) / PAGE)
    with st.container(horizontal=True, vertical_alignment="center"):
        page = choice.page_number(pages)
        csv_button(lambda: rows, name)
    for shown in versions(rows.iloc[(page - 1) * PAGE : page * PAGE]):
        listing.html(table(head, map(cells, shown.to_dict("records")), "items"))
