"""The values printed in tables 4, 5 and 8 to 12 of the local composition paper, kept as printed."""

from functools import cache

import pandas as pd

from cap_core.base.names import full_names
from cap_core.base.settings import ASSETS
from cap_core.results.manifest import ProbeManifest

_PERCENT = ("auc", "subphrase", "idiomaticity")


def paper_values(model: str, representation: str, measure: str) -> pd.DataFrame:
    """``value`` and ``note`` by probe, for the last layer; empty if the paper has none.

    Percentages become fractions, and a cell that is not a number is NaN.
    """
    table = _printed()
    rows = table[
        table["model"].isin(full_names(model))
        & (table["representation"] == representation)
        & (table["measure"] == measure)
    ].set_index("probe")
    value = pd.to_numeric(rows["printed"], errors="coerce") / (100 if measure in _PERCENT else 1)
    return rows.assign(value=value)[["value", "note"]]


def comparable_name(manifest: ProbeManifest, layer: int) -> str:
    """The model's name if the paper's values may stand beside this layer's, and otherwise none."""
    alike = layer == manifest.model.n_layers and not manifest.settings.own_text
    return manifest.model.name if alike else ""


@cache
def _printed() -> pd.DataFrame:
    return pd.read_csv(ASSETS / "papers" / "composition-probes.csv", keep_default_na=False)
