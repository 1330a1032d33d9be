"""Phrases on a scale from idiom to literal, above the known ones."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from .. import labels
from . import style

_KNOWN = {
    True: ("Known idioms", style.series_colour(1), "triangle-up"),
    False: ("Known literals", style.series_colour(0), "circle"),
}
_KNOWN_ROW = 1.2


def scale_figure(own: pd.DataFrame, known: pd.DataFrame) -> go.Figure:
    """Both have ``phrase`` and ``score``. ``own`` has its interval, and ``known`` ``is_idiom``."""
    figure = style.base_figure(height=230 + 46 * len(own))
    bounds = [own[f"score{end}"] for end in ("", "_ci_low", "_ci_high")]
    sizes = sorted({own["n_sentences"].min(), own["n_sentences"].max()})
    figure.add_scatter(
        x=list(own["score"]),
        y=list(range(len(own))),
        name=f"Yours (n = {' to '.join(map(str, sizes))} sentence{'s' * int(sizes[-1] > 1)})",
        mode="markers+text",
        text=[style.plain(f"{n}. {text[:40]}") for n, text in enumerate(own["phrase"], 1)],
        textposition="top center",
        textfont={"size": 15},
        cliponaxis=False,
        marker={"color": style.PROTOCOL_COLOURS["average"], "size": 13, "symbol": "diamond"},
        error_x=style.error_bars(*bounds),
        hovertext=[
            f"{estimate}, from {labels.count(n, 'sentence')}"
            for estimate, n in zip(map(labels.estimate, *bounds), own["n_sentences"], strict=True)
        ],
        hoverinfo="text",
    )
    spread = np.random.default_rng(0).uniform(-0.35, 0.35, len(known))
    known = known.assign(y=len(own) - 1 + _KNOWN_ROW + spread)
    for is_idiom, rows in known.groupby("is_idiom"):
        name, colour, symbol = _KNOWN[is_idiom]
        figure.add_scatter(
            x=list(rows["score"]),
            y=list(rows["y"]),
            name=f"{name} (n = {len(rows)})",
            mode="markers",
            marker={"color": colour, "symbol": symbol, "size": 8, "opacity": 0.65},
            hovertext=[f"{style.plain(row.phrase)}: {row.score:.2f}" for row in rows.itertuples()],
            hoverinfo="text",
        )
    ends = pd.concat([*bounds, known["score"]])
    reach = [min(ends.min(), 0) - 0.08, max(ends.max(), 1) + 0.08]
    return figure.update_layout(
        margin={"t": 8},
        xaxis={"title": "← idiom        score        literal →", "range": reach, "dtick": 0.25},
        yaxis={"visible": False, "range": [len(own) - 0.4 + _KNOWN_ROW, -0.9]},
    )
