"""Probes and their scores as rows of the stored tables, and back again."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cap_core.base.records import Row
from cap_core.composition.probes import Affine, Fit, Probe, Tabulated
from cap_core.models.layers import View


def score_rows(view: View, phrases: pd.Index, distances: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """Rows of ``scores``, from each probe's distances for these phrases."""
    return pd.concat(
        pd.DataFrame({**view._asdict(), "probe": name, "phrase": phrases, "distance": values})
        for name, values in distances.items()
    )


def fit_row(fit: Fit) -> Row:
    """One fitted probe as a row of the table ``fits``.

    Every fit keeps its two weights. Only the first fold's full one keeps β or the table.
    """
    row, probe = vars(fit) | {"probe": fit.name}, fit.probe
    if isinstance(probe, Affine):
        row |= {"left_weight": probe.left, "right_weight": probe.right, "parameters": probe.bias}
    else:
        row |= {"table_error": probe.error, "parameters": probe.values}
    return row if (fit.fold, fit.train_share) == (0, 1) else row | {"parameters": None}


def fitted_probes(fits: pd.DataFrame, view: View) -> dict[str, Probe]:
    """The first fold's probes, which are the ones that the paper scores new phrases with."""
    rows = at_view(fits[(fits["fold"] == 0) & (fits["train_share"] == 1)], view)
    return {row.probe: _probe(row) for row in rows.itertuples()}


def at_view(rows: pd.DataFrame, view: View) -> pd.DataFrame:
    return rows[(rows["representation"] == view.representation) & (rows["layer"] == view.layer)]


def _probe(row: Any) -> Probe:
    if row.probe == "mlp":
        return Tabulated(np.asarray(row.parameters), row.table_error)
    return Affine(row.left_weight, row.right_weight, row.parameters)
