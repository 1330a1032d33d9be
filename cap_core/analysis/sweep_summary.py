"""Accuracy, drop and token reduction of a sweep, with 95% intervals."""

import numpy as np
import pandas as pd

from cap_core.analysis.estimates import UNDEFINED, Estimate, named, student_margin, wilson
from cap_core.results.manifest import SweepManifest
from cap_core.spec.pooling import AVERAGE, PAPER_PROTOCOLS

_SETTING = ["level", "protocol", "layer"]
CHANGES = {"log_probability_change": "log_probability", "margin_change": "margin"}
"""Each is a stored column's value after pooling, less its value without."""
ADDED = [
    *("n_nothing_pooled", "n_tested", "last_token_pooled"),
    *(column for name in CHANGES for column in named(name, UNDEFINED)),
]
"""The columns that a report puts after the released ones, whose places stay."""


def summarise(manifest: SweepManifest, items: pd.DataFrame, pooled: pd.DataFrame) -> pd.DataFrame:
    """One row for each level, protocol and layer, over the given items.

    Grouped accuracy, token reduction and KL are taken over the items that the unpooled model
    gets right, and are NaN where there are none. So are the changes. A pair with nothing to pool is
    left out of them, and any other such item survives, as in the paper.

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

    right = with_changes(items, pooled).astype({"kl": float})
    tested = right[right["pools"]] if manifest.answers == "pair" else right
    n_items, n_correct = len(items), int(items["correct"].sum())
    found = means(tested, ["correct", "kl"])

    table = pd.DataFrame({"n_items": n_items, "n_correct": n_correct}, index=grid)
    each = right.drop_duplicates(["level", "place"])
    idle = (~each["pools"]).groupby(each["level"]).sum().reindex(settings.levels, fill_value=0)
    n_idle = idle.reindex(grid, level="level").astype(int)
    n_tested = n_correct - n_idle * (manifest.answers == "pair")
    table["baseline_accuracy"] = n_correct / n_items if n_items else np.nan
    table["grouped_accuracy"] = found["correct"]
    table["drop"] = 1 - found["correct"]
    table["ci_low"], table["ci_high"] = wilson(found["correct"], n_tested)
    table["drop_ci_low"], table["drop_ci_high"] = 1 - table["ci_high"], 1 - table["ci_low"]
    table["baseline_ci_low"], table["baseline_ci_high"] = wilson(
        table["baseline_accuracy"], n_items
    )
    each = each[each["pools"]] if manifest.answers == "pair" else each
    table = table.join(_token_reduction(each), on="level")
    table["mean_kl"] = found["kl"]
    table["all_items_accuracy"] = np.nan
    if settings.all_items:
        table["all_items_accuracy"] = means(pooled[pooled["item"].isin(items["item"])], ["correct"])
    joined = (~each["span_sizes"].str.fullmatch("(.* )?1")).groupby(each["level"]).mean()
    table = table.assign(n_nothing_pooled=n_idle, n_tested=n_tested)
    table = table.join(joined.astype(float).rename("last_token_pooled"), on="level")
    return table.join(_changes(tested, averaged)).reset_index()


def with_changes(items: pd.DataFrame, pooled: pd.DataFrame) -> pd.DataFrame:
    """The right answers' pooled rows, with their changes and whether anything is pooled.

    ``place`` numbers the items, and is faster to group by than their keys.
    """
    right = items[items["correct"]]
    places = pd.Index(right["item"]).get_indexer(pooled["item"])
    kept = ["item", *_SETTING, "correct", "kl", "length_before", "length_after", "span_sizes"]
    rows, places = pooled.loc[places >= 0, [*kept, *CHANGES.values()]], places[places >= 0]
    changes = {n: rows[c].astype(float) - right[c].to_numpy()[places] for n, c in CHANGES.items()}
    # Sizes are written with a space between, so only ones give this length.
    pools = rows["span_sizes"].str.len() != 2 * rows["length_before"] - 1
    return rows.assign(place=places, pools=pools, **changes)


def _changes(rows: pd.DataFrame, averaged: list[str]) -> pd.DataFrame:
    """By setting, the mean change over items, with Student's interval."""
    some = rows[rows["protocol"].isin(averaged)].groupby(["level", "layer", "place"], sort=False)
    average = some[list(CHANGES)].mean().reset_index().assign(protocol=AVERAGE)
    groups = pd.concat([rows[[*_SETTING, *CHANGES]], average]).groupby(_SETTING)
    columns: dict[str, pd.Series] = {}
    for name in CHANGES:
        mean, margin = groups[name].mean(), student_margin(groups[name].sem(), groups[name].count())
        columns |= named(name, (mean, mean - margin, mean + margin))
    return pd.DataFrame(columns)


def estimate_in(row: pd.Series, measure: str) -> Estimate:
    """A summary's ``drop``, ``baseline_accuracy`` or other measure, its interval and n."""
    stem = measure.removesuffix("_accuracy")
    n = row["n_items" if stem == "baseline" else "n_tested"]
    return Estimate(row[measure], row[f"{stem}_ci_low"], row[f"{stem}_ci_high"], int(n))


def _token_reduction(rows: pd.DataFrame) -> pd.DataFrame:
    """By level, the mean of 1 − G/K over items, with Student's interval."""
    reduction = (1 - rows["length_after"] / rows["length_before"]).groupby(rows["level"])
    mean = reduction.mean()
    margin = student_margin(reduction.sem(), reduction.count())
    low, high = (mean - margin).clip(lower=0), (mean + margin).clip(upper=1)
    return pd.DataFrame(named("token_reduction", (mean, low, high)))
