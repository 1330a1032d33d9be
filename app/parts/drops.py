"""The paper's table of drops, with ours beside its own."""

from itertools import groupby, product

import pandas as pd
import streamlit as st

from cap_core.analysis.papers import POSITIONS
from cap_core.spec.pooling import PAPER_PROTOCOLS, layer_at

from .. import labels
from ..data.curves import Curve, curves_table, drawn
from .downloads import table_downloads
from .markup import table, tag


def drops_table(curves: list[Curve], about: str) -> None:
    """``curves`` holds one for each of the paper's protocols that a sweep ran."""
    for model, name in {curve.sweep.model_id: curve.model_name for curve in curves}.items():
        rows = []
        own = [curve for curve in curves if curve.sweep.model_id == model]
        for (task, level), group in groupby(own, lambda curve: (curve.task, curve.level)):
            by_protocol = {curve.protocol: curve for curve in group}
            cells = {p: drawn(_cells, by_protocol.get(p)) for p in PAPER_PROTOCOLS}
            first = next(iter(by_protocol.values()))
            size = tag("small", f"n = {first.n_tested:,}")
            heading = tag("b", f"{labels.task_title(task)} · {labels.LEVELS[level]} ", size)
            for position in POSITIONS:
                layer = layer_at(position / 100, first.n_layers)
                row = [heading if position == POSITIONS[0] else "", f"{position}% (layer {layer})"]
                for protocol in PAPER_PROTOCOLS:
                    row += cells[protocol][position]
                rows.append(row)
        head = [name, "Depth"]
        head += [cell for p in PAPER_PROTOCOLS for cell in (labels.PROTOCOLS[p], "Paper")]
        st.html(table(head, rows, "drops"))
    table_downloads(lambda: curves_table(curves), "drops", lambda: _typeset(curves), about)


def _typeset(curves: list[Curve]) -> pd.DataFrame:
    """As the paper lays its tables out: a row for each depth, and a column for each protocol."""
    rows: dict[tuple[object, ...], dict[str, str]] = {}
    for curve, position in product(curves, POSITIONS):
        at = curve.points[curve.points["layer"] == layer_at(position / 100, curve.n_layers)]
        for point in at.itertuples():
            task, level = labels.task_title(curve.task), labels.LEVELS[curve.level]
            drop = labels.share(point.drop, point.drop_ci_low, point.drop_ci_high)
            heads = f"{curve.model_name} · {task} · {level}, n = {point.n_tested:,}", f"{position}%"
            row = rows.setdefault(heads, {})
            name = f"{labels.PROTOCOLS[curve.protocol]} drop"
            cell = curve.paper[curve.paper["position_percent"] == position][:1]
            printed = (f"{each.drop:.2%} {each.note}" for each in cell.itertuples())
            row |= {name: drop, f"paper_{name}": next(printed, "–")}
    typeset = pd.DataFrame({"Curve": a, "Depth": b} | row for (a, b), row in rows.items())
    return (
        typeset.assign(Curve=typeset["Curve"].mask(typeset["Curve"].duplicated(), ""))
        if rows
        else typeset
    )


def _cells(curve: Curve | None) -> dict[int, tuple[str, str]]:
    """Ours and the paper's, by position."""
    if curve is None:
        return dict.fromkeys(POSITIONS, ("not run", "–"))
    ours, printed = dict[int, str](), dict[int, str]()
    for row in curve.points[["layer", "drop", "drop_ci_low", "drop_ci_high"]].itertuples():
        bounds = tag("small", labels.interval(row.drop_ci_low, row.drop_ci_high))
        ours[row.layer] = tag("span", labels.percent(row.drop), " ", bounds)
    for cell in curve.paper.itertuples():
        text = tag("span", f"{cell.drop:.2%} ", tag("small", cell.note), cls="paper")
        printed.setdefault(cell.position_percent, text)
    return {
        p: (ours.get(layer_at(p / 100, curve.n_layers), "not run"), printed.get(p, "–"))
        for p in POSITIONS
    }
