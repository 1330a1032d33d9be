"""The local composition paper's values, and when ours may stand beside them."""

import pandas as pd

from cap_core.composition.manifests import ProbeManifest
from cap_core.corpora.paper_tables import printed_cells

_PERCENT = ("auc", "subphrase", "idiomaticity")


def paper_values(model: str, representation: str, measure: str) -> pd.DataFrame:
    """``value`` and ``note`` by probe, for the last layer; empty if the paper has none.

    Percentages become fractions, and a cell that is not a number is NaN.
    """
    cells = printed_cells(
        "composition-probes.csv", model, representation=representation, measure=measure
    )
    rows = cells.set_index("probe")
    value = pd.to_numeric(rows["printed"], errors="coerce") / (100 if measure in _PERCENT else 1)
    return rows.assign(value=value)[["value", "note"]]


def comparable_name(manifest: ProbeManifest, layer: int) -> str:
    """The model's name if the paper's values may stand beside this layer's, and otherwise none."""
    alike = layer == manifest.model.n_layers and not manifest.settings.own_text
    return manifest.model.name if alike else ""
