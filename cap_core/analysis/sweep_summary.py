"""Accuracy, drop and token reduction of a sweep, with 95% intervals."""

import numpy as np
import pandas as pd

from cap_core.analysis.estimates import Estimate, named, student_margin, wilson
from cap_core.results.manifest import SweepManifest
from cap_core.spec.pooling import AVERAGE, PAPER_PROTOCOLS

_SETTING = ["level", "protocol", "layer"]


def summarise(manifest: SweepManifest, items: pd.DataFrame, pooled: pd.DataFrame) -> pd.DataFrame:
    """One row for each level, protocol and layer, over the given items.

    Grouped accuracy, token reduction and KL are taken over the items that the unpooled model
    gets right, and are NaN where there are none.

    Shares get Wilson's interval, which holds up at 0 and 1, where many of these lie. For the
    protocol ``average`` each item counts once, with its mean over the protocols. Wilson's
    interval is then conservative, as a mean of 0s and 1s varies less than one of them.
    """
    settings = manifest.settings
    averaged = [protocol for protocol in settings.protocols if protocol in PAPER_PROTOCOLS]
    protocols = [*settings.protocols, *([AVERAGE] if averaged else [])]
    grid = pd.MultiIndex.from_product([settings.levels, protocols, manifest.layers], names=_SETTING)

    def means(rows: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
        own = rows.groupby(_SETTING)[columns].mean().reset_index()
        # Every protocol has the same items, so the mean of their means is the mean over all.
        both = pd.concat([own, own[own["protocol"].isin(averaged)].assign(protocol=AVERAGE)])
        return both.groupby(_SETTING)[columns].mean().reindex(grid).astype(float)

    pooled = pooled[["item", *_SETTING, "correct", "kl", "length_before", "length_after"]]
    tested = pooled[pooled["item"].isin(items.loc[items["correct"], "item"])].astype({"kl": float})
    n_items, n_correct = len(items), int(items["correct"].sum())
    found = means(tested, ["correct", "kl"])

    table = pd.DataFrame({"n_items": n_items, "n_correct": n_correct}, index=grid)
    table["baseline_accuracy"] = n_correct / n_items if n_items else np.nan
    table["grouped_accuracy"] = found["correct"]
    table["drop"] = 1 - found["correct"]
    table["ci_low"], table["ci_high"] = wilson(found["correct"], n_correct)
    table["drop_ci_low"], table["drop_ci_high"] = 1 - table["ci_high"], 1 - table["ci_low"]
    table["baseline_ci_low"], table["baseline_ci_high"] = wilson(
        table["baseline_accuracy"], n_items
    )
    table = table.join(_token_reduction(tested), on="level")
    table["mean_kl"] = found["kl"]
    table["all_items_accuracy"] = np.nan
    if settings.all_items:
        table["all_items_accuracy"] = means(pooled[pooled["item"].isin(items["item"])], ["correct"])
    return table.reset_index()


def estimate_in(row: pd.Series, measure: str) -> Estimate:
    """A summary's ``drop``, ``token_reduction`` or ``baseline_accuracy``, its interval and n."""
    stem = measure.removesuffix("_accuracy")
    n = row["n_items" if stem == "baseline" else "n_correct"]
    return Estimate(row[measure], row[f"{stem}_ci_low"], row[f"{stem}_ci_high"], int(n))


def _token_reduction(pooled: pd.DataFrame) -> pd.DataFrame:
    """By level, the mean of 1 − G/K over items, with Student's interval."""
    rows = pooled.drop_duplicates(["level", "item"])
    reduction = (1 - rows["length_after"] / rows["length_before"]).groupby(rows["level"])
    mean = reduction.mean()
    margin = student_margin(reduction.sem(), reduction.count())
    low, high = (mean - margin).clip(lower=0), (mean + margin).clip(upper=1)
    return pd.DataFrame(named("token_reduction", (mean, low, high)))
