"""Accuracy, drop and token reduction of a sweep, with 95% intervals."""

import numpy as np
import pandas as pd

from cap_core.pooling.analysis.loaded_sweep import CHANGES, with_changes
from cap_core.pooling.options import AVERAGE, PAPER_PROTOCOLS
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.stats.estimates import Estimate, named, student_margin, wilson

_SETTING = ["level", "protocol", "layer"]
_COUNTED_BY = {"baseline": "n_items", "drop": "n_tested", "pooled_survival": "n_pooled"}


def summarise(manifest: SweepManifest, items: pd.DataFrame, pooled: pd.DataFrame) -> pd.DataFrame:
    """One row for each level, protocol and layer, over the given items.

    Three counts say what each measure covers, and a measure of no items is NaN.

    - ``n_tested``, for grouped accuracy and the drop: the items that the unpooled model gets right.
      Those with nothing to pool survive in the paper's tasks, and are otherwise left out.
    - ``n_pooled``, for ``pooled_survival``: the right answers that have something to pool.
    - ``n_measured``, for KL, token reduction and the changes: the same as ``n_tested``, and the
      wrong answers too if the sweep pooled them.

    Shares get Wilson's interval, which holds up at 0 and 1, where many of these lie. For the
    protocol ``average`` each item counts once, with its mean over the protocols. Wilson's
    interval is then conservative, as a mean of 0s and 1s varies less than one of them. Items of
    a user's table that share a pair, a template or a phrase get cluster-robust intervals.
    """
    settings = manifest.settings
    averaged = [protocol for protocol in settings.protocols if protocol in PAPER_PROTOCOLS]
    protocols = [*settings.protocols, *([AVERAGE] if averaged else [])]
    grid = pd.MultiIndex.from_product([settings.levels, protocols, manifest.layers], names=_SETTING)

    def mean(rows: pd.DataFrame, column: str) -> pd.Series:
        values = rows[column].astype(float)
        own = values.groupby([rows[name] for name in _SETTING]).mean().reset_index()
        # Every protocol has the same items, so the mean of their means is the mean over all.
        both = pd.concat([own, own[own["protocol"].isin(averaged)].assign(protocol=AVERAGE)])
        return both.groupby(_SETTING)[column].mean().reindex(grid)

    def count(rows: pd.DataFrame) -> pd.Series:
        by_level = rows.groupby("level")["place"].nunique().reindex(settings.levels, fill_value=0)
        return by_level.reindex(grid, level="level").astype(int)

    every = with_changes(items, pooled)
    measured = every[every["pools"]] if manifest.sets_apart else every
    tested = measured[measured["was_right"]]
    really_pooled = tested[tested["pools"]]
    n_items, n_correct = len(items), int(items["correct"].sum())
    n_tested, n_pooled = count(tested), count(really_pooled)

    table = pd.DataFrame({"n_items": n_items, "n_correct": n_correct}, index=grid)
    table["baseline_accuracy"] = n_correct / n_items if n_items else np.nan
    table["grouped_accuracy"] = mean(tested, "correct")
    table["drop"] = 1 - table["grouped_accuracy"]
    table["ci_low"], table["ci_high"] = wilson(table["grouped_accuracy"], n_tested)
    table["drop_ci_low"], table["drop_ci_high"] = 1 - table["ci_high"], 1 - table["ci_low"]
    table["baseline_ci_low"], table["baseline_ci_high"] = wilson(
        table["baseline_accuracy"], n_items
    )
    each_item = measured.drop_duplicates(["level", "place"])
    table = table.join(_token_reduction(each_item), on="level")
    table["mean_kl"] = mean(measured, "kl")
    table["all_items_accuracy"] = mean(every, "correct") if settings.all_items else np.nan

    table["n_nothing_pooled"] = n_correct - n_pooled
    table["n_tested"] = n_tested
    table["n_pooled"] = n_pooled
    survival = mean(really_pooled, "correct")
    table = table.assign(**named("pooled_survival", (survival, *wilson(survival, n_pooled))))
    table["n_measured"] = count(measured)
    table = table.join(_changes(measured, averaged))
    if not settings.task:
        _allow_for_clusters(table, manifest, items, measured)
    joined = ~each_item["span_sizes"].str.fullmatch("(.* )?1")
    share_joined = joined.groupby(each_item["level"]).mean().astype(float)
    table = table.join(share_joined.rename("last_token_pooled"), on="level").reset_index()
    return table.assign(unpooled_blocks=table["layer"] + manifest.site_offset)


def _allow_for_clusters(
    table: pd.DataFrame, manifest: SweepManifest, items: pd.DataFrame, measured: pd.DataFrame
) -> None:
    """Where items are not independent, put in the intervals that ``controls`` gives."""
    # Imported here, as statsmodels is slow to load and the tasks' pages do not need it.
    from cap_core.pooling.analysis.dependence import dependence_of

    dependence = dependence_of(manifest, items)
    if not dependence.shared:
        return
    accuracy = dependence.share(items.set_index("item")["correct"])
    table[["baseline_ci_low", "baseline_ci_high"]] = accuracy.low, accuracy.high
    average = measured[measured["protocol"].isin(PAPER_PROTOCOLS)].assign(protocol=AVERAGE)
    rows = pd.concat([measured, average])
    rows["reduction"] = 1 - rows["length_after"] / rows["length_before"]
    columns = ["correct", "was_right", "pools", "reduction", *CHANGES]
    for setting, own in rows.groupby(_SETTING):
        by_item = own[columns].astype(float).groupby(own["item"]).mean()
        among, right = dependence.among(by_item.index), by_item[by_item["was_right"] == 1]
        estimates = {
            "": among.share(right["correct"]),
            "pooled_survival_": among.share(right.loc[right["pools"] == 1, "correct"]),
            "token_reduction_": among.mean(by_item["reduction"]),
            **{f"{name}_": among.mean(by_item[name]) for name in CHANGES},
        }
        for prefix, estimate in estimates.items():
            table.loc[setting, f"{prefix}ci_low"] = estimate.low
            table.loc[setting, f"{prefix}ci_high"] = estimate.high
    table["drop_ci_low"], table["drop_ci_high"] = 1 - table["ci_high"], 1 - table["ci_low"]
    reduction = ["token_reduction_ci_low", "token_reduction_ci_high"]
    table[reduction] = table[reduction].clip(0, 1)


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
    n = row[_COUNTED_BY.get(stem, "n_measured")]
    return Estimate(row[measure], row[f"{stem}_ci_low"], row[f"{stem}_ci_high"], int(n))


def _token_reduction(rows: pd.DataFrame) -> pd.DataFrame:
    """By level, the mean of 1 − G/K over items, with Student's interval."""
    reduction = (1 - rows["length_after"] / rows["length_before"]).groupby(rows["level"])
    mean = reduction.mean()
    margin = student_margin(reduction.sem(), reduction.count())
    low, high = (mean - margin).clip(lower=0), (mean + margin).clip(upper=1)
    return pd.DataFrame(named("token_reduction", (mean, low, high)))
