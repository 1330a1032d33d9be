"""The values printed in tables 8 to 11 of the local composition paper, kept as printed."""

from functools import cache

import pandas as pd

from cap_core.settings import ASSETS

_OWNERS = ("", "google-bert/", "FacebookAI/", "openai-community/")  # the hub also serves bare names


def paper_values(model: str, representation: str, measure: str) -> pd.DataFrame:
    """``value`` and ``note`` by probe, for the last layer; empty if the paper has none.

    The measures are ``cosine``, ``error_ratio``, ``auc`` (as a fraction) and ``length_spearman``.
    """
    table = _printed()
    rows = table[
        table["model"].isin([owner + model for owner in _OWNERS])
        & (table["representation"] == representation)
        & (table["measure"] == measure)
    ].set_index("probe")
    return rows.assign(value=rows["printed"] / (100 if measure == "auc" else 1))[["value", "note"]]


@cache
def _printed() -> pd.DataFrame:
    return pd.read_csv(ASSETS / "papers" / "composition-probes.csv", keep_default_na=False)
