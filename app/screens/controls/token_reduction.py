"""Token reduction against drop, by model and task (the paper's appendix C)."""

from collections.abc import Sequence

import pandas as pd
import streamlit as st

from cap_core.figures import labels, numbers
from cap_core.figures.controls import reduction_figure
from cap_core.models.layers import layer_at
from cap_core.pooling.options import AVERAGE
from cap_core.replication.paper_drops import POSITIONS

from ...data import sweeps as stored
from ...data.sweeps import StoredSweep
from ...widgets.chart import chart
from ...widgets.choice import one_of
from ...widgets.commands import reporting
from ...widgets.downloads import table_downloads
from ...widgets.markup import notice, table, tag, warn_of

_COLUMNS = ["token_reduction", "drop"]
_HEAD = ["Model", "Task", "Tokens removed", "Drop", "n"]
_KEPT = ["layer", "n_tested", *(c + end for c in _COLUMNS for end in ("", "_ci_low", "_ci_high"))]


def token_reduction(sweeps: Sequence[StoredSweep]) -> None:
    st.container()  # holds “Level” in the place that it has among the paired controls
    with st.container(horizontal=True, gap="medium"):
        level = one_of("Level", {name: labels.LEVELS[name] for name in ("word", "phrase")}, "level")
        position = one_of("Depth of pooling", {p: f"{p}%" for p in POSITIONS}, "depth")
    sweeps = _largest(sweeps, level, position)
    warn_of(sweep.entry for sweep in sweeps)
    about = f"{labels.LEVELS[level]}, average of the protocols, at {position}% depth"
    rows = _points(sweeps, level, position)
    if rows.empty:
        notice("No stored result has this level and depth.")
        return
    st.caption("If shortening alone did the harm, the points would lie on one line.")
    chart(
        reduction_figure(rows, "Tokens removed and answers broken"),
        rows,
        name="token-reduction",
        alt="The share of right answers that break, against the share of tokens removed",
        about=about,
        commands=reporting(sweep.entry for sweep in sweeps),
    )
    body = [
        [
            row["model"],
            labels.task_title(row["task"]),
            *(_cell(row, c) for c in _COLUMNS),
            f"{row['n_tested']:,}",
        ]
        for row in rows.to_dict("records")
    ]
    st.html(table(_HEAD, body, "lined"))
    table_downloads(lambda: rows, "token-reduction-table", lambda: _typeset(rows), about)


def _typeset(rows: pd.DataFrame) -> pd.DataFrame:
    shares = (
        map(numbers.share, rows[c], rows[f"{c}_ci_low"], rows[f"{c}_ci_high"]) for c in _COLUMNS
    )
    columns = rows["model"], map(labels.task_title, rows["task"]), *shares, rows["n_tested"]
    return pd.DataFrame(zip(*columns, strict=True), columns=_HEAD)


def _largest(sweeps: Sequence[StoredSweep], level: str, position: int) -> list[StoredSweep]:
    """For each model and task, its largest sweep by the paper's method."""
    largest: dict[tuple[str, str], StoredSweep] = {}
    for sweep in sorted(sweeps, key=lambda sweep: -sweep.manifest.counts.scored):
        manifest = sweep.manifest
        at_depth = layer_at(position / 100, manifest.model.n_layers) in manifest.layers
        if at_depth and sweep.has(level, AVERAGE) and not manifest.settings.departures():
            largest.setdefault((manifest.model.revision, sweep.entry.task), sweep)
    return stored.readable(sweep for sweep in sweeps if sweep in largest.values())


def _points(sweeps: Sequence[StoredSweep], level: str, position: int) -> pd.DataFrame:
    rows = []
    for sweep in sweeps:
        summary = stored.summary(sweep).set_index(["level", "protocol", "layer"], drop=False)
        point = summary.loc[level, AVERAGE, layer_at(position / 100, sweep.manifest.model.n_layers)]
        if point["n_tested"]:
            rows.append({"model": sweep.entry.label, "task": sweep.entry.task, **point[_KEPT]})
    return pd.DataFrame(sorted(rows, key=lambda row: (row["model"].casefold(), row["task"])))


def _cell(row: dict[str, float], column: str) -> str:
    bounds = numbers.interval(row[f"{column}_ci_low"], row[f"{column}_ci_high"])
    return tag("span", numbers.percent(row[column]), " ", tag("small", bounds))
