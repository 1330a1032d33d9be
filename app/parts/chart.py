"""A chart with its downloads, and clicks that reach the page's widgets."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from cap_core.results.spreadsheet import to_csv


def chart(
    figure: go.Figure, data: pd.DataFrame, *, name: str, alt: str, on_click: Callable[..., None]
) -> None:
    """``on_click`` gets the clicked point's ``customdata`` as its arguments."""
    # A selection cannot be cleared from code, and a click on a selected point only deselects it.
    # A new key after each click gives a chart with nothing selected.
    clicks = st.session_state.setdefault("chart_clicks", {})
    key = f"chart-{name}-{clicks.get(name, 0)}"

    def clicked() -> None:
        points: list[dict[str, Any]] = st.session_state[key]["selection"]["points"]
        if points and "customdata" in points[0]:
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
            figure, key=key, on_select=clicked, selection_mode="points", config=config, alt=alt
        )
        csv_button(lambda: data, name)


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
