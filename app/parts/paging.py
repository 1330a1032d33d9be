"""A long list, shown a page at a time."""

import math
from collections.abc import Callable, Sequence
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
    prepare: Callable[[pd.DataFrame], pd.DataFrame] = lambda shown: shown,
) -> None:
    """The CSV button gives every page. ``prepare`` does slow work on the rows on screen alone."""
    listing = st.container()
    pages = math.ceil(len(rows) / PAGE)
    with st.container(horizontal=True, vertical_alignment="center"):
        page = choice.page_number(pages)
        csv_button(lambda: rows, name)
    shown = prepare(rows.iloc[(page - 1) * PAGE : page * PAGE]).to_dict("records")
    listing.html(table(head, map(cells, shown), "items"))
