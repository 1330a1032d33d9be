"""People's ratings against models' scores."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from cap_core.figures import numbers, style
from cap_core.figures.probes import paper_traces

_CROWDED = 200
_KINDS = {
    True: ("Idiom", style.series_colour(1), "triangle-up"),
    False: ("Other phrase", style.series_colour(0), "circle"),
    None: ("Phrases", style.series_colour(0), "circle"),
}


def correlation_figure(rows: pd.DataFrame, ceiling: tuple[float, float, float]) -> go.Figure:
    """A point for each row, beside the band of how well one rater agrees with the others.

    ``rows`` has ``name``, ``n``, ``spearman`` with its interval, and the ``paper``'s value. If it
    has a column ``model``, that colours the points.
    """
    figure = style.base_figure(height=150 + 42 * len(rows))
    names = [style.plain(name).replace(" · ", "<br>") for name in rows["name"]]
    colours = list(map(style.model_colour, rows.get("model", ())))
    bounds = [rows[f"spearman{end}"] for end in ("", "_ci_low", "_ci_high")]
    figure.add_scatter(
        x=list(rows["spearman"]),
        y=names,
        mode="markers",
        name="Ours, coloured by model" if colours else "Ours",
        marker={"color": colours or style.series_colour(0), "size": 11},
        error_x=style.error_bars(*bounds),
        hovertext=[
            f"{text}, n = {n:,}"
            for text, n in zip(map(numbers.estimate, *bounds), rows["n"], strict=True)
        ],
        hoverinfo="text",
    )
    figure.add_traces(paper_traces(rows, names))
    if not np.isnan(ceiling[0]):
        label = {"text": "one rater<br>vs. the rest", "y": 1, "yanchor": "bottom"}
        label["xanchor"] = "right" if ceiling[0] > 0.85 else "center"
        figure.add_vrect(
            *ceiling[1:],
            fillcolor=style.translucent(style.NEUTRAL, 0.25),
            line={"color": style.NEUTRAL, "width": 1},
            annotation=label,
            annotation_position="top",
        )
    lowest = min(rows["spearman_ci_low"].fillna(0).min(), 0) - 0.05
    figure.update_layout(
        margin={"t": 48},
        xaxis={"title": "Spearman’s ρ with people", "range": [lowest, 1], "zeroline": True},
        yaxis={"range": [len(rows) - 0.5, -0.5], "type": "category"},
        showlegend=bool(rows["paper"].notna().any()),
    )
    return figure


def scatter_figure(items: pd.DataFrame, score_title: str) -> go.Figure:
    """``items`` has ``phrase``, ``is_idiom``, ``score`` and, if there are ratings, ``human``.

    Rated phrases stand at their values. Unrated ones are spread within two strips. Points are
    drawn as SVG, which exports as vectors and takes none of the browser's few WebGL contexts.
    """
    figure = style.base_figure(height=450)
    rated = "human" in items
    spread = np.random.default_rng(0).uniform(-0.3, 0.3, len(items))
    x = items["human"] if rated else ~items["is_idiom"] + spread
    opacity = 0.7 if len(items) < _CROWDED else 0.35
    for is_idiom, rows in items.groupby("is_idiom", dropna=False):
        name, colour, symbol = _KINDS[None if pd.isna(is_idiom) else is_idiom]
        figure.add_scatter(
            x=list(x[rows.index]),
            y=list(rows["score"]),
            mode="markers",
            name=f"{name} (n = {len(rows):,})",
            marker={"color": colour, "symbol": symbol, "size": 7, "opacity": opacity},
            hovertext=[
                f"<b>{style.plain(row.phrase)}</b><br>"
                + (f"people {row.human:.2f}, " if rated else "")
                + f"model {numbers.cosine(row.score)}"
                for row in rows.itertuples()
            ],
            hoverinfo="text",
        )
    kinds = {"tickvals": [0, 1], "ticktext": ["Idioms", "Other phrases"]}
    figure.update_layout(
        xaxis={"title": "People’s mean rating"} if rated else kinds, yaxis={"title": score_title}
    )
    return figure


def coverage_figure(answers: pd.Series, quota: int | None) -> go.Figure:
    figure = style.base_figure(height=320)
    counts = answers.value_counts().sort_index()
    full = [quota is None or n >= quota for n in counts.index]
    figure.add_bar(
        x=list(counts.index),
        y=list(counts),
        width=0.7,
        marker_color=[style.series_colour(0) if is_full else style.NEUTRAL for is_full in full],
        hovertemplate="%{y:,} phrases have %{x} ratings<extra></extra>",
    )
    most = max(int(answers.max()), quota or 0)
    title = "Ratings of a phrase" + (f" (the quota is {quota})" if quota else "")
    figure.update_layout(
        showlegend=False,
        xaxis={"title": title, "dtick": most // 12 + 1, "range": [-0.6, most + 0.6]},
        yaxis={"title": "Phrases"},
    )
    return figure
