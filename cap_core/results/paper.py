"""The drops printed in tables 7 to 12 of the CAP paper, kept as printed."""

from functools import cache

import pandas as pd

from cap_core.pooling.choices import AVERAGE, layer_at
from cap_core.settings import ASSETS

POSITIONS = (1, 25, 75, 100)
"""The relative depths that the paper reports, in percent."""


def paper_drops(model: str, n_layers: int) -> pd.DataFrame:
    """The paper's cells for an original (not fine-tuned) model; none if it did not run that one.

    The protocol ``average`` is our mean of three printed cells. A ``note`` marks a misprint.
    """
    table = _printed()
    names = [model, f"openai-community/{model}"]  # the hub also serves GPT-2 as plain "gpt2"
    cells = table[table["model"].isin(names) & ~table["fine_tuned"]]
    cells = cells.assign(drop=cells["drop_percent"] / 100)
    keys = ["task", "level", "position_percent"]
    average = cells.groupby(keys, as_index=False).agg({"drop": "mean", "note": "max"})
    cells = pd.concat([cells, average.assign(protocol=AVERAGE)], ignore_index=True)
    layers = [layer_at(position / 100, n_layers) for position in cells["position_percent"]]
    return cells[[*keys, "protocol", "drop", "note"]].assign(layer=layers)


@cache
def _printed() -> pd.DataFrame:
    return pd.read_csv(ASSETS / "papers" / "cap-drops.csv", keep_default_na=False)
