"""A chart with its downloads and commands, and clicks that reach the page's widgets."""

import textwrap
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from cap_core.figures.style import plain

from . import state
from .downloads import Table, command_button, csv_button
from .markup import tag
from .screen import watch_screen

_CAPTION_WIDTH = 90


def chart(
    figure: go.Figure,
    data: pd.DataFrame | Table,
    *,
    name: str,
    alt: str,
    about: str,
    commands: Iterable[str],
    on_click: Callable[..., None] | None = None,
) -> None:
    """``about`` tells a saved chart or table what the page's controls say.

    ``commands`` make its data. ``on_click`` is called with the clicked point's ``customdata``.
    """
    # A selection cannot be cleared from code, and a click on a selected point only deselects it.
    # A new key after each click gives a chart with nothing selected.
    clicks = state.memory().setdefault("chart_clicks", {})
    key = state.key(f"chart-{name}-{clicks.get(name, 0)}")

    def clicked() -> None:
        points: list[dict[str, Any]] = st.session_state[key]["selection"]["points"]
        if on_click and points and "customdata" in points[0]:
            clicks[name] = clicks.get(name, 0) + 1
            on_click(*points[0]["customdata"])

    with st.container(gap=None, key=f"figure-{name}"):
        st.plotly_chart(
            figure,
            key=key,
            theme=None,  # a figure brings its own look, and Streamlit's would draw it twice
            on_select=clicked if on_click else "ignore",
            selection_mode="points",
            config={"displayModeBar": False},
            alt=alt,
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            st.html(_picture_buttons(name, about), width="content")
            csv_button(data if callable(data) else lambda: data, name, about=about)
            command_button(commands)
        watch_screen(state.key(f"screen-{name}"))


@lru_cache(maxsize=256)
def _picture_buttons(name: str, about: str) -> str:
    """Only the browser can draw the chart, so static/page.js answers these."""
    caption = "\n".join(map(plain, textwrap.wrap(about, _CAPTION_WIDTH)))
    save, pdf = (tag("i", icon, aria_hidden="true") for icon in ("download", "print"))
    shared, hint = {"value": name, "data_about": caption}, "In the dialog, choose “Save as PDF”"
    buttons = (
        tag("button", save, "SVG", cls="save-svg", **shared),
        tag("button", pdf, "PDF", cls="save-svg as-pdf", title=hint, **shared),
    )
    return tag("div", buttons, style="display:flex;gap:1rem")
