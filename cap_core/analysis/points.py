"""From one point of a summary back to its items."""

import pandas as pd

from cap_core.analysis.intervals import wilson
from cap_core.spec.pooling import protocols_for


def items_at(
    items: pd.DataFrame, pooled: pd.DataFrame, level: str, protocol: str, layer: int
) -> tuple[pd.DataFrame, list[str]]:
    """The correctly answered items at a setting, highest KL first, and the protocols involved.

    Each protocol gets a column of its predictions, and one named ``{protocol}_correct``. For the
    average, an item has ``survived`` if it did so under every protocol, and ``kl`` is the mean.
    """
    wanted = protocols_for(protocol)
    rows = pooled[pooled["layer"] == layer]
    rows = rows[(rows["level"] == level) & rows["protocol"].isin(wanted)]
    protocols = [name for name in wanted if (rows["protocol"] == name).any()]

    described = ["item", "synset", "word", "prompt", "target", "target_in_prompt"]
    table = items.loc[items["correct"], described].set_index("item")
    for name in protocols:
        own = rows[rows["protocol"] == name].set_index("item")
        table[name], table[f"{name}_correct"] = own["prediction"], own["correct"]
    overall = rows.groupby("item").agg(survived=("correct", "all"), kl=("kl", "mean"))
    table = table.join(overall, how="inner").sort_values("kl", ascending=False, kind="stable")
    return table.reset_index(), protocols


def copied_among_broken(listed: pd.DataFrame) -> tuple[float, float, float, int]:
    """Of the listed answers that broke, the share that were in the prompt, its interval and n."""
    copied = listed.loc[~listed["survived"].astype(bool), "target_in_prompt"]
    low, high = wilson(pd.Series([copied.mean()], dtype=float), len(copied))
    return copied.mean(), low[0], high[0], len(copied)
