"""What pooling costs on running text, against the layer, with the tokens that it saves."""

from collections.abc import Sequence

import pandas as pd

from cap_core.base.plurals import counted
from cap_core.figures import labels, numbers, style
from cap_core.figures.lines import Line, Look, estimates_of
from cap_core.figures.panels import Axis, Drawing, Panel
from cap_core.pooling.running_text.manifest import TextManifest
from cap_core.results.catalog import Entry

MEASURES = {
    "log_probability_change": "Change in log-probability (nats a token)",
    "mean_kl": "KL divergence (nats a token)",
}


def text_drawing(
    results: Sequence[tuple[Entry[TextManifest], pd.DataFrame]], measure: str
) -> Drawing:
    """A panel for each result and level, from each result's ``report_text``."""
    texts = list(dict.fromkeys(entry.task for entry, _ in results))
    every = pd.concat(table for _, table in results)
    panels = []
    for entry, table in results:
        x_axis = style.layer_axis(entry.folder.manifest.model.n_layers)
        for level, rows in table.groupby("level", sort=False):
            lines = [
                _line(points, protocol, measure)
                for protocol, points in rows.groupby("protocol", sort=False)
            ]
            title = f"{entry.label} · {labels.LEVELS[level]}"
            if len(texts) > 1:
                title += f" · {entry.task}"
            y_axis = _cost_axis(every[every["level"] == level], measure)
            panels.append(Panel(title, _savings(rows.iloc[0]), x_axis, y_axis, lines))

    what = "The change in log-probability" if measure != "mean_kl" else "The KL divergence"
    caption = (
        f"{what} when every span of running text ({', '.join(texts)}) is pooled at one layer, with "
        "a line for each way of pooling. Only each span’s first token is predicted, so this is no "
        "perplexity. A word includes any punctuation beside it. Bands are 95% intervals over "
        "windows of the text."
    )
    if every["level"].nunique() > 1:
        caption += " Each level has its own scale, and is scored on other tokens."
    if len({entry.label for entry, _ in results}) > 1:
        caption += " Models cut text into different tokens, so they do not pool the same spans."
    n_levels = max(table["level"].nunique() for _, table in results)
    return Drawing(panels, ", ".join(texts), caption, n_levels if n_levels in (2, 3) else 2)


def _cost_axis(rows: pd.DataFrame, measure: str) -> Axis:
    """Each level has a scale of its own, as phrases cost several times what words do."""
    values = [value for part in estimates_of(rows, measure) for value in part]
    return style.CHANGE_AXIS | {"title": MEASURES[measure], "range": style.range_of([0, *values])}


def _savings(row: pd.Series) -> str:
    saved = numbers.share(*(row[f"token_reduction{end}"] for end in ("", "_ci_low", "_ci_high")))
    return (
        f"{saved.removesuffix(' ()')} of tokens saved · n = {row['n_predictions']:,} predictions "
        f"in {counted(row['n_windows'], 'window')}"
    )


def _line(points: pd.DataFrame, protocol: str, measure: str) -> Line:
    name, layers = labels.PROTOCOLS[protocol], points["layer"].tolist()
    values, low, high = estimates_of(points, measure)
    hover = [
        f"<b>{name}</b>, layer {layer}<br>{numbers.estimate(*estimate)} nats a token<br>"
        f"{numbers.percent(work)} of the work saved"
        for layer, work, *estimate in zip(
            layers, points["work_saved"], values, low, high, strict=True
        )
    ]
    dash = "dash" if protocol == "last" else "solid"
    look = Look(style.PROTOCOL_COLOURS[protocol], style.PROTOCOL_MARKERS[protocol], dash)
    return Line(name, layers, values, look, low, high, hover)
