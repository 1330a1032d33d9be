"""The paper's table of drops, with ours beside its own."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import pandas as pd
import streamlit as st

from cap_core.figures import labels, numbers
from cap_core.models.layers import layer_at
from cap_core.pooling.options import PAPER_PROTOCOLS
from cap_core.replication.paper_drops import POSITIONS

from ...data.curves import StoredCurve, drawn
from ...widgets.downloads import table_downloads
from ...widgets.markup import table, tag

Cell = dict[str, Any]
"""One protocol at one depth. It lacks ``drop`` if we did not run that layer."""

_OURS = ("drop", "drop_ci_low", "drop_ci_high")
_MEANING = "The share of right answers that break, with 95% intervals"


def drops_table(curves: Sequence[StoredCurve]) -> None:
    """``curves`` holds one for each of the paper's protocols that a sweep ran."""
    st.write(f"{_MEANING}.")
    models = list(dict.fromkeys(curve.model_name for curve in curves))
    for model in models:
        st.html(drawn(_table, [curve for curve in curves if curve.model_name == model]))
    about = f"{_MEANING}: {', '.join(models)}{curves[0].only}."
    if printed := {curve.level for curve in curves if len(curve.paper)}:
        about += " “Paper” is from Aljaafari, Carvalho and Freitas."
        if "phrase" in printed:
            about += " They found phrases by another rule."
    table_downloads(lambda: _long(curves), "drops", lambda: _typeset(curves), about)


def _cells(curve: StoredCurve) -> list[Cell]:
    ours = dict(zip(curve.layers, curve.points[list(_OURS)].to_dict("records"), strict=True))
    printed = {
        cell.position_percent: {"paper_drop": cell.drop, "paper_note": cell.note}
        for cell in curve.paper.itertuples()
    }
    return [
        curve.described
        | {"depth_percent": depth, "layer": layer, "n_tested": curve.n_tested}
        | ours.get(layer, {})
        | printed.get(depth, {})
        for depth in POSITIONS
        for layer in [layer_at(depth / 100, curve.n_layers)]
    ]


def _rows(curves: Sequence[StoredCurve]) -> Iterator[tuple[Cell, dict[str, Cell]]]:
    """As the paper lays its tables out: a row for each depth, with its cells by protocol."""
    for _, group in groupby(curves, lambda curve: (curve.sweep, curve.level)):
        for cells in zip(*map(_cells, group), strict=True):
            by_protocol = {cell["protocol"]: cell for cell in cells}
            yield cells[0], {labels.PROTOCOLS[p]: by_protocol.get(p, {}) for p in PAPER_PROTOCOLS}


def _setting(cell: Cell) -> str:
    return f"{labels.task_title(cell['task'])} · {labels.LEVELS[cell['level']]}"


def _table(curves: Sequence[StoredCurve]) -> str:
    body, with_paper = [], any(len(curve.paper) for curve in curves)
    for first, cells in _rows(curves):
        heading = tag("b", f"{_setting(first)} ", tag("small", f"n = {first['n_tested']:,}"))
        depth = first["depth_percent"]
        row = [heading if depth == POSITIONS[0] else "", f"{depth}% (layer {first['layer']})"]
        for cell in cells.values():
            row.append(_ours(cell))
            if with_paper:
                row.append(_printed(cell))
        body.append(row)
    whose = (", ours", ", paper") if with_paper else ("",)
    head = [labels.PROTOCOLS[protocol] + end for protocol in PAPER_PROTOCOLS for end in whose]
    return table([curves[0].model_name, "Depth", *head], body, "drops")


def _ours(cell: Cell) -> str:
    if "drop" not in cell:
        return "not run"
    bounds = numbers.interval(cell["drop_ci_low"], cell["drop_ci_high"])
    return tag("span", numbers.percent(cell["drop"]), " ", tag("small", bounds))


def _printed(cell: Cell) -> str:
    if "paper_drop" not in cell:
        return "–"
    return tag("span", f"{cell['paper_drop']:.2%} ", tag("small", cell["paper_note"]), cls="paper")


def _long(curves: Sequence[StoredCurve]) -> pd.DataFrame:
    rows = pd.DataFrame(cell for curve in curves for cell in _cells(curve))
    return rows[sorted(rows, key=lambda name: name.startswith("paper_"))]


def _typeset(curves: Sequence[StoredCurve]) -> pd.DataFrame:
    """A row for each depth and protocol, which is narrow enough for a page."""
    rows, with_paper = [], any(len(curve.paper) for curve in curves)
    several = len({curve.model_name for curve in curves}) > 1
    for curve in curves:
        for cell in _cells(curve):
            row = {"Model": curve.model_name} if several else {}
            row["Curve"] = f"{_setting(cell)}, n = {curve.n_tested:,}"
            row["Protocol"] = labels.PROTOCOLS[curve.protocol]
            row["Depth"] = f"{cell['depth_percent']}%"
            row["Drop"] = numbers.share(*(cell[n] for n in _OURS)) if "drop" in cell else "not run"
            if "paper_drop" in cell:
                row["Paper"] = f"{cell['paper_drop']:.2%} {cell['paper_note']}".strip()
            elif with_paper:
                row["Paper"] = "–"
            rows.append(row)
    return pd.DataFrame(rows)
