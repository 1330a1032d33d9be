"""Set a curve beside its controls, on the same items, with paired tests."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.weightstats import DescrStatsW

from cap_core.analysis.estimates import UNDEFINED, Estimate, holm, named, share_of
from cap_core.analysis.sweeps import Sweep
from cap_core.spec.pooling import layer_at
from cap_core.text.segment import PARSED_LEVELS, RANDOM_LEVELS

CURVE, RANDOM, LAST = "curve", "random spans", "last token"
SPLITS = ("target_in_prompt", "position_0_pooled", "spans_differ")
"""The last is false where a shuffle gave an item's own spans back."""
_COLUMNS = ["layer", "n", *named("survival", UNDEFINED), *named("difference", UNDEFINED), "p"]


class SweepCurve(NamedTuple):
    """How many of a sweep's right answers survive one way of pooling, layer by layer."""

    sweep: Sweep
    level: str
    protocol: str

    def drops(self, positions: Iterable[int]) -> pd.Series:
        """Each right answer's drop, averaged over relative depths given in percent."""
        layers = [layer_at(p / 100, self.sweep.manifest.model.n_layers) for p in positions]
        return 1 - self.sweep.by_item(self.level, self.protocol)[layers].mean(axis=1)

    def largest_fall(self) -> Estimate:
        """Half of the items choose the two layers, and the other half measure the fall."""
        survival = self.sweep.by_item(self.level, self.protocol).sample(frac=1, random_state=0)
        means, rest = survival.iloc[::2].mean(), survival.iloc[1::2]
        if not (pairs := list(combinations(survival.columns, 2))):
            return UNDEFINED
        early, late = max(pairs, key=lambda pair: means[pair[0]] - means[pair[1]])
        return paired_difference(rest[early], rest[late])[0]

    def obstacle(self, other: "SweepCurve") -> str | None:
        """Why the two cannot be paired layer by layer."""
        ours, theirs = self.sweep.manifest, other.sweep.manifest
        if ours.model.n_layers != theirs.model.n_layers:
            return "is of a model with another number of layers"
        if set(ours.layers).isdisjoint(theirs.layers):
            return "ran other layers"
        averaged = [curve.sweep.protocols_behind(curve.protocol) for curve in (self, other)]
        if self.protocol == other.protocol and averaged[0] != averaged[1]:
            return "averages over other protocols"
        return None if self.sweep.asks_the_same(other.sweep) else "is a sweep of other items"


AtDepths = tuple[SweepCurve, Iterable[int]]
"""A curve, and relative depths in percent."""


def drop_difference(first: AtDepths, second: AtDepths, moved: bool = False) -> Estimate:
    """The first drop less the second. ``moved`` keeps the items whose spans differ."""
    ours, theirs = (curve.drops(positions) for curve, positions in (first, second))
    if moved:
        sizes, others = (s.sweep.spans(s.level)["span_sizes"] for s, _ in (first, second))
        ours = ours[sizes != others.reindex(sizes.index)]
    return paired_difference(ours, theirs)[0]


def accuracy_difference(first: Sweep, second: Sweep) -> Estimate:
    """Without pooling, on the items that both were scored on."""
    ours, theirs = (s.items.set_index("item")["correct"].astype(float) for s in (first, second))
    return paired_difference(ours, theirs)[0]


def wanted_controls(curve: SweepCurve) -> dict[str, tuple[str, str]]:
    """The level and protocol of each control. A curve is not its own control."""
    wanted = {
        RANDOM: (RANDOM_LEVELS.get(curve.level, curve.level), curve.protocol),
        LAST: (curve.level, "last"),
    }
    return {name: pair for name, pair in wanted.items() if pair != (curve.level, curve.protocol)}


def find_controls(curve: SweepCurve, others: Iterable[Sweep]) -> dict[str, SweepCurve]:
    """Each from the curve's own sweep, or else from the largest like one of the same model."""
    sweep = curve.sweep
    alike = [
        other
        for other in others
        if other.manifest.model.revision == sweep.manifest.model.revision and sweep.is_like(other)
    ]
    alike.sort(key=lambda other: -other.manifest.counts.scored)
    found: dict[str, SweepCurve] = {}
    for name, (level, protocol) in wanted_controls(curve).items():
        for other in (sweep, *alike):
            same_spans = (
                level not in PARSED_LEVELS or other.manifest.parser == sweep.manifest.parser
            )
            control = SweepCurve(other, level, protocol)
            if same_spans and other.has(level, protocol) and not curve.obstacle(control):
                found.setdefault(name, control)
    return found


def command_for_controls(curve: SweepCurve) -> str:
    """The curve's own sweep, with its controls added."""
    settings = curve.sweep.manifest.settings
    changes = {
        "levels": [curve.level, RANDOM_LEVELS.get(curve.level, curve.level)],
        "protocols": [*settings.protocols, "last"],
    }
    return type(settings).checked(**settings.model_dump() | changes).command(None)


def compare(
    curve: SweepCurve, controls: Mapping[str, SweepCurve], split: str | None = None
) -> pd.DataFrame:
    """A row for each series and layer, and for each value of ``split``.

    All rows are over the items that every series' unpooled model gets right. ``difference`` is
    the control's survival minus the curve's, and ``p_holm`` is corrected over the whole table.
    """
    survival = {
        name: series.sweep.by_item(series.level, series.protocol)
        for name, series in {CURVE: curve, **controls}.items()
    }
    facts = curve.sweep.spans(curve.level).assign(spans_differ=False)
    for control in controls.values():
        sizes = control.sweep.spans(control.level)["span_sizes"]
        facts = facts[facts.index.isin(sizes.index)]
        facts["spans_differ"] |= sizes[facts.index] != facts["span_sizes"]
    groups = (
        {v: facts.index[facts[split] == v] for v in (True, False)} if split else {None: facts.index}
    )

    rows = []
    for value, items in groups.items():
        for name, table in survival.items():
            for layer in table.columns.intersection(survival[CURVE].columns):
                own = table.loc[items, layer]
                row = {"split": value, "series": name, "layer": layer, "n": len(items)}
                row |= named("survival", share_of(own))
                if name != CURVE:
                    difference, p = paired_difference(own, survival[CURVE].loc[items, layer])
                    row |= named("difference", difference) | {"p": p}
                rows.append(row)
    table = pd.DataFrame(rows, columns=["split", "series", *_COLUMNS])
    table = table.rename(columns={"split": split}) if split else table.drop(columns="split")
    return table.assign(p_holm=holm(table["p"]))


def paired_difference(first: pd.Series, second: pd.Series) -> tuple[Estimate, float]:
    """The mean of first − second over the items that both have, for values from 0 to 1, and p.

    The test is the exact sign test, which for 0s and 1s is McNemar's. The interval is Agresti and
    Min's (2005): Wald's after adding half an item to each of the four kinds of pair, so that it
    keeps a width where no item differs.
    """
    differences = (first - second).dropna()
    if differences.empty:
        return UNDEFINED, np.nan
    weights = [*np.ones(len(differences)), 0.5, 0.5, 1]
    padded = DescrStatsW([*differences, 1, -1, 0], weights)
    margin = stats.norm.ppf(0.975) * np.sqrt(padded.var / padded.nobs)
    low, high = np.clip([padded.mean - margin, padded.mean + margin], -1, 1)
    mean, up, down = differences.mean(), (differences > 1e-9).sum(), (differences < -1e-9).sum()
    p = max(float(stats.binomtest(up, up + down).pvalue), 1e-300) if up + down else 1.0
    return Estimate(mean, min(low, mean), max(high, mean), len(differences)), p
