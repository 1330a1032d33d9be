"""Summaries of a sweep's measures of information. See docs/method/pooling.md."""

import pandas as pd

from cap_core.pooling.analysis.loaded_sweep import Sweep
from cap_core.pooling.options import AVERAGE
from cap_core.stats.estimates import Estimate, mean_of, named, share_of
from cap_core.stats.partial_correlation import adjusted_ranks, partial_spearman

FROM_ZERO = (
    "The measure is a lower bound, and can be negative at layer 0. The other reading counts that "
    "layer as 0 bits, a rule that was chosen after seeing the result."
)


def lens_summary(sweep: Sweep) -> pd.DataFrame:
    """By layer, over all items. The last layer is the model's own output."""
    return pd.DataFrame(
        {"layer": layer, "n_items": len(rows)}
        | named("entropy", mean_of(rows["entropy"]))
        | named("gain", mean_of(rows["gain"]))
        for layer, rows in sweep.entry.folder.read("lens").groupby("layer")
    )


def late_gain(sweep: Sweep, from_zero: bool = False) -> Estimate:
    """Bits gained from the middle layer to the last, less those from layer 0 to the middle."""
    gain = sweep.entry.folder.read("lens").pivot(index="item", columns="layer", values="gain")
    first, middle, last = (gain.iloc[:, at] for at in (0, gain.shape[1] // 2, -1))
    return mean_of((last - middle) - (middle - (0 if from_zero else first)))


def overall_safety(sweep: Sweep, level: str) -> Estimate:
    """As ``safety`` in the summary, but each item has its mean rank over the layers."""
    redundancy = _redundancy(sweep, level)
    safety = -_outcome(sweep, level, "kl").loc[redundancy.index]
    x, y = (table.rank().mean(axis=1) for table in (redundancy, safety))
    return partial_spearman(x, y, _confounds(sweep, level).loc[x.index])


def redundancy_summary(sweep: Sweep) -> pd.DataFrame:
    """By level and layer, over the right answers that have something to pool.

    ``safety`` is the partial rank correlation of an item's redundancy with how little pooling
    moves its prediction (minus the KL divergence). The paper predicts that it is above 0.
    """
    rows = []
    for level in sweep.manifest.settings.levels:
        redundancy = _redundancy(sweep, level)
        harm, survival = (_outcome(sweep, level, column) for column in ("kl", "correct"))
        held = _confounds(sweep, level).loc[redundancy.index]
        for layer in sweep.manifest.layers:
            bits = redundancy[layer]
            row = {"level": level, "layer": layer, "n_pooled": len(bits)}
            row |= named("redundancy", mean_of(bits))
            row |= named("safety", partial_spearman(bits, -harm.loc[bits.index, layer], held))
            excess = adjusted_ranks(bits, held)
            halves = {"more": excess.index[excess > 0], "less": excess.index[excess <= 0]}
            for name, half in halves.items():
                row |= named(f"{name}_redundant_survival", share_of(survival.loc[half, layer]))
            rows.append(row)
    return pd.DataFrame(rows)


def _redundancy(sweep: Sweep, level: str) -> pd.DataFrame:
    rows = sweep.entry.folder.read("redundancy")
    rows = rows[(rows["level"] == level) & rows["item"].isin(sweep.spans(level).index)]
    table = rows.pivot(index="item", columns="layer", values="redundancy")
    return table.reindex(columns=list(sweep.manifest.layers))


def _confounds(sweep: Sweep, level: str) -> pd.DataFrame:
    """What makes pooling harmful whatever the redundancy, and is held constant."""
    return sweep.spans(level)[["removed", "position_0_pooled"]].astype(float)


def _outcome(sweep: Sweep, level: str, column: str) -> pd.DataFrame:
    protocol = AVERAGE if sweep.has(level, AVERAGE) else sweep.manifest.settings.protocols[0]
    return sweep.by_item(level, protocol, column)
