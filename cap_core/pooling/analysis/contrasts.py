"""Test how two groups of items differ in what pooling costs, and in what deleting costs."""

from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import Any

import pandas as pd

from cap_core.pooling.analysis.comparison import SURVIVAL, Comparison
from cap_core.pooling.analysis.controls import CURVE, DELETED
from cap_core.pooling.analysis.dependence import Dependence
from cap_core.pooling.analysis.groups import Groups
from cap_core.stats.clustered import Effect
from cap_core.stats.estimates import UNDEFINED, Estimate, holm, named

SAVED = "curve less deleted"
"""How much better an answer fares if its spans are pooled than if they are deleted."""
_COLUMNS = [
    *("group", "against", "series", "measure", "n", "n_clusters"),
    *(*named("difference", UNDEFINED), "p", "p_holm"),
]


@dataclass(frozen=True, eq=False)
class Contrast:
    """Two groups' items. Every difference is the first group's mean less the second's."""

    comparison: Comparison
    in_first: pd.Series
    """For each item of the two groups."""
    paired: bool

    def by_layer(self, series: str, measure: str) -> pd.DataFrame:
        """The outcomes of the items that count: with pairs, those whose pair has both groups."""
        if series == SAVED:
            return self.by_layer(CURVE, measure) - self.by_layer(DELETED, measure)
        table = self.comparison.outcomes(series, measure)
        if not self.paired:
            return table
        n_groups = self.in_first[table.index].groupby(self._units).transform("nunique")
        return table[n_groups == 2]

    def overall(self, series: str, measure: str) -> pd.Series:
        """Each item's mean over the layers."""
        return self.by_layer(series, measure).mean(axis=1)

    def test(self, values: pd.Series, shares: bool) -> Effect:
        return self.comparison.dependence.difference(values, self.in_first, self.paired, shares)

    def means(self, values: pd.Series) -> tuple[float, float]:
        """Of the two groups, weighted as in ``test``, so that they differ by its estimate."""
        first, second = self._split(values)
        if self.paired:
            first, second = first.groupby(self._units).mean(), second.groupby(self._units).mean()
        return first.mean(), second.mean()

    def saved(self, measure: str) -> list[Estimate]:
        """For each group, how much less pooling costs than deleting."""
        estimates = []
        for own in self._split(self.overall(SAVED, measure)):
            dependence = self.comparison.dependence.among(own.index)
            estimates.append(
                dependence.mean_gap(own) if measure == SURVIVAL else dependence.mean(own)
            )
        return estimates

    def n_pairs(self, values: pd.Series) -> int:
        return int(self._units[values.index].nunique())

    def ignoring(self, shared: str) -> "Contrast":
        """As if items were independent though they share this."""
        old = self.comparison.dependence
        dependence = Dependence(old.clusters.drop(columns=shared), old.paired_by)
        return replace(self, comparison=replace(self.comparison, dependence=dependence))

    @property
    def _units(self) -> pd.Series:
        return self.comparison.dependence.clusters.iloc[:, 0]

    def _split(self, values: pd.Series) -> tuple[pd.Series, pd.Series]:
        in_first = self.in_first[values.index]
        return values[in_first], values[~in_first]


def contrasts_of(
    comparison: Comparison, groups: Groups, dependence: Dependence
) -> dict[tuple[Any, Any], Contrast]:
    """One for every two groups that have pooled items.

    ``dependence`` is of the whole table. That decides whether two groups are paired, so that the
    model's wrong answers do not.
    """
    pooled = set(groups.of_item[comparison.measured.index])
    found = {}
    for first, second in combinations([value for value in groups.values if value in pooled], 2):
        in_first = groups.of_item[groups.of_item.isin([first, second])] == first
        own = comparison.among(in_first.index)
        found[first, second] = Contrast(own, in_first, dependence.pairs_up(in_first))
    return found


def overall_tests(contrasts: dict[tuple[Any, Any], Contrast], n_tried: int = 1) -> pd.DataFrame:
    """A row for each contrast, series and measure, over all layers.

    For each series, ``p_holm`` is corrected over the contrasts and the measures. It is also
    multiplied by ``n_tried``, the number of columns from which the groups' column was chosen.
    """
    rows = []
    for (first, second), contrast in contrasts.items():
        measures = SURVIVAL, contrast.comparison.change
        for measure, series in product(measures, (CURVE, DELETED, SAVED)):
            effect = contrast.test(contrast.overall(series, measure), measure == SURVIVAL)
            row = {"group": first, "against": second, "series": series, "measure": measure}
            row |= {"n": effect.n, "n_clusters": effect.n_clusters, "p": effect.p}
            rows.append(row | named("difference", effect))
    table = pd.DataFrame(rows, columns=_COLUMNS)
    corrected = table.groupby("series")["p"].transform(holm)
    return table.assign(p_holm=(corrected * n_tried).clip(upper=1))


def with_layer_tests(
    rows: pd.DataFrame, contrasts: dict[tuple[Any, Any], Contrast]
) -> pd.DataFrame:
    """``layer_rows`` with each group's difference from the last group, pooled and deleted.

    The columns ``group_survival`` and ``group_change`` hold the differences. For each series, their
    p-values are corrected together, over the groups, the layers and both measures.
    """
    last = list(contrasts)[-1][1]
    tests = []
    for ((first, second), contrast), series in product(contrasts.items(), (CURVE, DELETED)):
        if second != last:
            continue
        comparison = contrast.comparison
        for name, measure in {
            "group_survival": SURVIVAL,
            "group_change": comparison.change,
        }.items():
            for layer, values in contrast.by_layer(series, measure).items():
                effect = contrast.test(values, measure == SURVIVAL)
                key = first, comparison.judged(series), layer
                tests.append((*key, name, effect.value, effect.low, effect.high, effect.p))
    keys = [rows.columns[0], "series", "layer"]
    endings = ["_difference", "_difference_ci_low", "_difference_ci_high", "_p"]
    table = pd.DataFrame(tests, columns=[*keys, "", *endings])
    table["_p_holm"] = table.groupby("series")["_p"].transform(holm)
    for name, own in table.groupby("", sort=False):
        own = own.drop(columns="").set_index(keys).add_prefix(str(name))
        rows = rows.join(own, on=keys)
    return rows.assign(group_against=pd.Series(last, rows.index).where(rows[keys[0]] != last))
