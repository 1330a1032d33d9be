"""Fitted probes as rows of the ``fits`` table, and back."""

from typing import Any

import numpy as np
import pandas as pd

from cap_core.base.records import Row
from cap_core.composition.probes import Affine, Probe, Tabulated
from cap_core.spec.probe import View


def probe_columns(probe: Probe, fold: int, train_share: float) -> Row:
    """Every fit keeps its two weights. Only the first fold's full one keeps β or the table."""
    if isinstance(probe, Affine):
        row, parameters = {"left_weight": probe.left, "right_weight": probe.right}, probe.bias
    else:
        row, parameters = {"table_error": probe.error}, probe.values
    return {**row, "parameters": parameters if (fold, train_share) == (0, 1) else None}


def fitted_probes(fits: pd.DataFrame, view: View) -> dict[str, Probe]:
    """The first fold's probes, which are the ones that the paper scores new phrases with."""
    rows = fits[(fits["representation"] == view.representation) & (fits["layer"] == view.layer)]
    rows = rows[(rows["fold"] == 0) & (rows["train_share"] == 1)]
    return {row.probe: _probe(row) for row in rows.itertuples()}


def _probe(row: Any) -> Probe:
    if row.probe == "mlp":
        return Tabulated(np.asarray(row.parameters), row.table_error)
    return Affine(row.left_weight, row.right_weight, row.parameters)
