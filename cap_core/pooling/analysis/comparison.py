"""A curve beside its controls on the same items, and their paired tests at each layer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from cap_core.pooling.analysis.controls import CURVE, START, SweepCurve, shared_items, with_start
from cap_core.pooling.analysis.dependence import Dependence, dependence_of
from cap_core.pooling.analysis.groups import Groups, unused_name
from cap_core.pooling.analysis.loaded_sweep import CHANGES
from cap_core.stats.estimates import UNDEFINED, holm, named

SURVIVAL = "survival"
_COLUMNS = [
    *("series", "layer", "n", *named(SURVIVAL, UNDEFINED)),
    *(*named("difference", UNDEFINED), "p", "p_holm", "against"),
    *(column for name in CHANGES for column in named(name, UNDEFINED)),
    "n_measured",
]


@dataclass(frozen=True, eq=False)
class Comparison:
    curve: SweepCurve
    controls: Mapping[str, SweepCurve]
    right: pd.DataFrame
    """The ``shared_items`` that every unpooled model gets right. Survival is of these."""
    measured: pd.DataFrame
    """The same, with any wrong answers that were pooled too. The changes are of these."""
    tables: Mapping[tuple[str, str], pd.DataFrame]
    """For each series and measure, a row for each item and a column for each layer."""
    dependence: Dependence
    after_start: bool
    """Whether spans hold position 0, so that the runs after a start token are the ones to judge."""

    @property
    def lines(self) -> dict[str, SweepCurve]:
        return {CURVE: self.curve, **self.controls}

    @property
    def change(self) -> str:
        """The measure in nats that suits the items."""
        is_pair = self.curve.sweep.manifest.answers == "pair"
        return "margin_change" if is_pair else "log_probability_change"

    def judged(self, series: str) -> str:
        """The name of the run of this series from which conclusions are drawn."""
        return with_start(series) if self.after_start else series

    def outcomes(self, series: str, measure: str = SURVIVAL) -> pd.DataFrame:
        """The table of the ``judged`` run. It is empty if that was not run."""
        return self.tables.get((self.judged(series), measure), pd.DataFrame())

    def among(self, items: pd.Index) -> "Comparison":
        def kept(table: pd.DataFrame) -> pd.DataFrame:
            return table[table.index.isin(items)]

        measured = kept(self.measured)
        return replace(
            self,
            right=kept(self.right),
            measured=measured,
            tables={key: kept(table) for key, table in self.tables.items()},
            dependence=self.dependence.among(measured.index),
        )


def compare(curve: SweepCurve, controls: Mapping[str, SweepCurve]) -> Comparison:
    """``controls`` are from ``find_controls``, or are the same curve of another sweep."""
    right, measured = shared_items(curve, controls), shared_items(curve, controls, right_only=False)
    changes = ["log_probability_change"]
    if curve.sweep.manifest.answers == "pair":
        changes.append("margin_change")
    tables = {}
    for name, line in {CURVE: curve, **controls}.items():
        survival = line.by_item()
        tables[name, SURVIVAL] = survival.loc[right.index.intersection(survival.index)]
        for measure in changes:
            change = line.by_item(measure)
            tables[name, measure] = change.loc[measured.index.intersection(change.index)]
    dependence = dependence_of(curve.sweep.manifest, curve.sweep.items).among(measured.index)
    after_start = START in controls and holds_position_0(curve, right)
    return Comparison(curve, controls, right, measured, tables, dependence, after_start)


def holds_position_0(curve: SweepCurve, facts: pd.DataFrame) -> bool:
    """Whether any span holds the outsized first vector. That of T5's encoder is ordinary."""
    is_t5 = curve.sweep.manifest.model_kind == "encoder-decoder"
    return bool(facts["position_0_pooled"].any()) and not is_t5


def layer_rows(comparison: Comparison, groups: Groups | None = None) -> pd.DataFrame:
    """A row for each series and layer. With ``groups``, the first column says which it is of.

    ``difference`` is a control's survival minus that of the series named in ``against``, and
    ``p_holm`` is corrected over the whole table.
    """
    if groups is None:
        table = pd.DataFrame(_rows(comparison), columns=_COLUMNS)
    else:
        column = unused_name(groups.column, _COLUMNS)
        rows = [
            {column: value} | row
            for value in groups.values
            for row in _rows(comparison.among(groups.items(value)))
        ]
        table = pd.DataFrame(rows, columns=[column, *_COLUMNS])
    return table.assign(p_holm=holm(table["p"]))


def _rows(comparison: Comparison) -> Iterator[dict[str, Any]]:
    tables, dependence = comparison.tables, comparison.dependence
    for name, line in comparison.lines.items():
        against = START if line.started and name != START else CURVE
        own = tables[name, SURVIVAL]
        other = tables[against, SURVIVAL].loc[own.index]
        changes = {each: tables[name, each] for each in CHANGES if (name, each) in tables}
        counts = {"n": len(own), "n_measured": len(changes["log_probability_change"])}
        for layer in own.columns.intersection(other.columns):
            row = {"series": name, "layer": layer, **counts}
            row |= named(SURVIVAL, dependence.share(own[layer]))
            for measure, table in changes.items():
                row |= named(measure, dependence.mean(table[layer]))
            if name != CURVE:
                drawn = line.control == "random"
                difference, p = dependence.paired_difference(own[layer], other[layer], drawn)
                row |= named("difference", difference) | {"p": p, "against": against}
            yield row
