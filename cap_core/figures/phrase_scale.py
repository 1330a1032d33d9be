"""Phrases on a scale from idiom to literal, above the known ones."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cap_core.figures import style

_KNOWN = {
    True: ("Known idioms", style.shade_colour(0)[0], "triangle-up"),
    False: ("Known literals", style.shade_colour(1)[0], "circle"),
}
_KNOWN_ROW = 1.5
_LONGEST_LABEL = 26


def scale_figure(own: pd.DataFrame, known: pd.DataFrame) -> go.Figure:
    """Both have ``phrase`` and ``score``, and ``known`` also has ``is_idiom``."""
    figure = style.base_figure(height=190 + 30 * len(own))
    figure.add_scatter(
        x=list(own["score"]),
        y=list(range(len(own))),
        name="Yours",
        mode="markers+text",
        text=[f" {style.plain(_shortened(phrase))} " for phrase in own["phrase"]],
        textposition=["middle right" if score < 0.5 else "middle left" for score in own["score"]],
        textfont={"size": 15},
        cliponaxis=False,
        marker={"color": style.PROTOCOL_COLOURS["average"], "size": 13, "symbol": "diamond"},
        hovertext=_hovers(own),
        hoverinfo="text",
    )
    spread = np.random.default_rng(0).uniform(-0.45, 0.45, len(known))
    known = known.assign(y=len(own) - 1 + _KNOWN_ROW + spread)
    for is_idiom, rows in known.groupby("is_idiom"):
        name, colour, symbol = _KNOWN[is_idiom]
        figure.add_scatter(
            x=list(rows["score"]),
            y=list(rows["y"]),
            name=f"{name} (n = {len(rows)})",
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 8, "opacity": 0.65},
            hovertext=_hovers(rows),
            hoverinfo="text",
        )
    return figure.update_layout(
        margin={"t": 8},
        xaxis={
            "title": "← idiom        score        literal →",
            "range": [-0.04, 1.04],
            "dtick": 0.25,
        },
        yaxis={"visible": False, "range": [len(own) - 0.2 + _KNOWN_ROW, -0.9]},
    )


def _shortened(phrase: str) -> str:
    return phrase if len(phrase) <= _LONGEST_LABEL + 4 else f"{phrase[:_LONGEST_LABEL]}…"


def _hovers(rows: pd.DataFrame) -> list[str]:
    return [f"{style.plain(row.phrase)}: {row.score:.2f}" for row in rows.itertuples()]
