"""report.html: one file with the findings, the charts and the items, which makes no request."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from cap_core.base.names import model_name
from cap_core.figures.export.contents import ItemList
from cap_core.figures.export.methods import Exported, Methods
from cap_core.figures.labels import task_title
from cap_core.figures.panels import caption_of
from cap_core.pooling.analysis.wording import listed, signed
from cap_core.tables.latex import as_printed, number_columns

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
)
_PLOTLY_OPTIONS = {"displayModeBar": False}


class _Rows(NamedTuple):
    headings: list[str]
    cells: list[list[Any]]
    numbers: set[str]
    """The headings of the columns that are set to the right."""


def report_page(
    exported: Exported,
    charts: Sequence[go.Figure],
    tables: Mapping[str, pd.DataFrame],
    methods: Methods,
) -> str:
    """``tables`` go by their captions, and have their headings in words."""
    manifests = [result.manifest for result, _ in exported.values()]
    contents = {label: each for label, (_, each) in exported.items()}
    models = dict.fromkeys(model_name(manifest.model.name) for manifest in manifests)
    sources = dict.fromkeys(task_title(manifest.settings.source) for manifest in manifests)
    questions = list(dict.fromkeys(each.question for each in contents.values()))
    drawn = [
        {"html": _chart(chart, f"chart-{number}"), "caption": caption_of(chart)}
        for number, chart in enumerate(charts, 1)
    ]
    return _TEMPLATES.get_template("report.html.jinja").render(
        question=questions[0] if len(questions) == 1 else f"{len(contents)} results",
        subject=f"{listed(list(models))} · {listed(list(sources))}",
        plotly_js=get_plotlyjs(),
        charts=drawn,
        findings={label: each.findings for label, each in contents.items()},
        tables={caption: _rows(table) for caption, table in tables.items()},
        methods=methods,
        items={label: _items(each.items) for label, each in contents.items()},
    )


def _chart(chart: go.Figure, element: str) -> str:
    """Plotly writes the figure as JSON in which no text can end the script."""
    return str(
        chart.to_html(
            full_html=False, include_plotlyjs=False, div_id=element, config=_PLOTLY_OPTIONS
        )
    )


def _rows(table: pd.DataFrame) -> _Rows:
    printed = as_printed(table)
    return _Rows(list(printed.columns), printed.to_numpy().tolist(), number_columns(printed))


def _items(items: ItemList) -> tuple[str, _Rows]:
    changes = items.rows.filter(like="Δ").map(partial(signed, digits=2), na_action="ignore")
    rows = _rows(items.rows.assign(**changes))
    for cells, (key, first) in zip(rows.cells, items.rows.iloc[:, 0].items(), strict=True):
        if isinstance(first, list):
            cells[0] = first
        if items.harm is not None:
            cells.append(_strip(items.harm.loc[key]) if key in items.harm.index else "")
    if items.harm is not None:
        rows.headings.append(f"Layers {items.harm.columns[0]} to {items.harm.columns[-1]}")
    return items.note, rows


def _strip(harm: pd.Series) -> dict[str, str]:
    """A block of colour for each layer, and the same in words."""
    harm, width = harm.fillna(0), 100 / len(harm)
    blocks = (
        f"hsl(24 90% {95 - 55 * value:.0f}%) 0 {(place + 1) * width:.1f}%"
        for place, value in enumerate(harm)
    )
    words = ", ".join(f"layer {layer}: {value:.0%}" for layer, value in harm.items())
    return {"gradient": f"linear-gradient(90deg,{','.join(blocks)})", "words": words}
