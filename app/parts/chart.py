"""A chart with its downloads, and clicks that reach the page's widgets."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cap_core.latex import to_latex
from cap_core.spreadsheet import to_csv

_MAX_IN_A_ROW = 3


def chart(
    figure: go.Figure,
    data: pd.DataFrame | Callable[[], pd.DataFrame],
    *,
    name: str,
    alt: str,
    on_click: Callable[..., None] | None = None,
) -> None:
    """``on_click`` gets the clicked point's ``customdata`` as its arguments."""
    # A selection cannot be cleared from code, and a click on a selected point only deselects it.
    # A new key after each click gives a chart with nothing selected.
    clicks = st.session_state.setdefault("chart_clicks", {})
    key = f"chart-{name}-{clicks.get(name, 0)}"

    def clicked() -> None:
        points: list[dict[str, Any]] = st.session_state[key]["selection"]["points"]
        if on_click and points and "customdata" in points[0]:
            clicks[name] = clicks.get(name, 0) + 1
            on_click(*points[0]["customdata"])

    config = {
        "displayModeBar": True,
        "displaylogo": False,
        "modeBarButtons": [["toImage"]],
        "toImageButtonOptions": {"format": "svg", "filename": name},
    }
    with st.container(gap=None):
        st.plotly_chart(
            figure,
            key=key,
            on_select=clicked if on_click else "ignore",
            selection_mode="points",
            config=config,
            alt=alt,
        )
        csv_button(data if callable(data) else lambda: data, name)


def csv_button(build: Callable[[], pd.DataFrame], name: str) -> None:
    st.download_button(
        "CSV",
        lambda: to_csv(build()).encode("utf-8-sig"),  # Excel needs the mark to read UTF-8
        f"{name}.csv",
        "text/csv",
        key=f"csv-{name}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def table_downloads(
    build: Callable[[], pd.DataFrame], name: str, typeset: Callable[[], pd.DataFrame] | None = None
) -> None:
    """A table as CSV and LaTeX. ``typeset`` gives the latter a layout of its own."""
    with st.container(horizontal=True, gap="medium"):
        csv_button(build, name)
        st.download_button(
            "LaTeX",
            lambda: to_latex((typeset or build)()),
            f"{name}.tex",
            "application/x-tex",
            key=f"latex-{name}",
            on_click="ignore",
            type="tertiary",
            icon=":material/download:",
        )


def grid(n_cells: int, in_a_row: int = _MAX_IN_A_ROW) -> Iterator[DeltaGenerator]:
    width = min(n_cells, in_a_row, _MAX_IN_A_ROW)
    for _ in range(0, n_cells, width):
        yield from st.columns(width)
