"""The picture of a stored result, whichever method made it."""

import os

import plotly.graph_objects as go

from cap_core.base.errors import as_path
from cap_core.figures.curve_data import Curve
from cap_core.figures.curves import curves_figure
from cap_core.pooling.analysis.loaded_sweep import open_sweep
from cap_core.pooling.analysis.summary import summarise


def figure(
    folder: str | os.PathLike[str], *, by: str | None = None, column: bool = False
) -> go.Figure:
    """Draw a result, or every result in a folder, as one Plotly figure."""
    import pandas as pd

    sweep = open_sweep(as_path(folder, "folder"))
    rows = summarise(sweep.manifest, sweep.items, sweep.pooled)
    curves = [
        Curve(sweep, level, protocol, points, pd.DataFrame())
        for (level, protocol), points in rows.groupby(["level", "protocol"])
    ]
    return curves_figure(curves, title=sweep.entry.task).update_layout(meta={"caption": ""})
