"""All that is said of one curve: its tables, its findings and the tests behind them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from cap_core.pooling.analysis import control_sentences, group_sentences
from cap_core.pooling.analysis.comparison import SURVIVAL, Comparison, compare, layer_rows
from cap_core.pooling.analysis.contrasts import (
    Contrast,
    contrasts_of,
    overall_tests,
    with_layer_tests,
)
from cap_core.pooling.analysis.controls import CURVE, DELETED, LAST, RANDOM, SweepCurve
from cap_core.pooling.analysis.dependence import dependence_of
from cap_core.pooling.analysis.groups import (
    FLAGS,
    Groups,
    find_column,
    group_columns,
    groups_by_column,
    groups_by_flag,
    own_columns,
)
from cap_core.pooling.analysis.methods_text import describe_tests
from cap_core.pooling.analysis.wording import Conclusion, listed
from cap_core.stats.estimates import named

_MOST_SPELLED_OUT = 3
"""With more contrasts than this, only the clear ones get sentences."""


@dataclass(frozen=True, eq=False)
class Analysis:
    """Its tables are worked out on first use and may be shared, so nothing may change them."""

    comparison: Comparison
    groups: Groups | None
    pairings: dict[tuple[Any, Any], Contrast]
    """Every two groups that can be compared. Without the control ``deleted``, none can."""
    tried: tuple[str, ...] = ()
    """The columns from which that of the groups was chosen, if the user named none."""
    is_against: bool = False
    """Whether the one control is another sweep."""

    @property
    def curve(self) -> SweepCurve:
        return self.comparison.curve

    @property
    def controls(self) -> Mapping[str, SweepCurve]:
        return self.comparison.controls

    @property
    def by(self) -> str | None:
        return self.groups.column if self.groups else None

    @property
    def paired_by(self) -> str | None:
        return self.comparison.dependence.paired_by

    @property
    def change_name(self) -> str:
        return self.comparison.change

    @cached_property
    def merged_rows(self) -> pd.DataFrame:
        """A row for each series and layer, over all the items."""
        return layer_rows(self.comparison)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """The same for each group, with the groups' differences."""
        if self.groups is None:
            return self.merged_rows
        rows = layer_rows(self.comparison, self.groups)
        return with_layer_tests(rows, self.pairings) if self.pairings else rows

    @cached_property
    def contrasts(self) -> pd.DataFrame:
        """The groups' differences over all layers."""
        return overall_tests(self.pairings, max(len(self.tried), 1))

    @cached_property
    def groups_differ(self) -> bool:
        """Whether any two clearly do, in what pooling costs or in what deleting costs."""
        tests = self.contrasts[self.contrasts["series"].isin([CURVE, DELETED])]
        return bool((tests["p_holm"] < 0.05).any())

    @cached_property
    def overall(self) -> pd.DataFrame:
        """A row for each group and series, with survival and the change over all layers."""
        rows = []
        for name, own, _ in self._each_group():
            for series in (CURVE, DELETED, RANDOM, LAST):
                if len(changes := own.outcomes(series, own.change)):
                    survival = own.dependence.share(own.outcomes(series).mean(axis=1))
                    row = {"group": name, "series": series, "n": survival.n}
                    row |= named(SURVIVAL, survival)
                    rows.append(row | named("change", own.dependence.mean(changes.mean(axis=1))))
        return pd.DataFrame(rows)

    @cached_property
    def findings(self) -> list[Conclusion]:
        """No verdict is given on all items together if their groups differ, or may differ."""
        said = [control_sentences.basis(self.comparison)]
        if self.groups:
            said.append(group_sentences.sizes(self.comparison, self.groups))
        said += group_sentences.independence(self.comparison)
        if self.groups and self.pairings:
            said += self._contrast_findings(self.groups)
        elif self.groups and DELETED not in self.controls and not self.curve.has_controls:
            said.append(group_sentences.NO_VERDICT)

        if self.groups is None:
            said += self._findings_of(self.comparison, self.merged_rows)
        elif self.tried and self.pairings and not self.groups_differ:
            said += [group_sentences.MERGED, *self._findings_of(self.comparison, self.merged_rows)]
        else:
            said += self._findings_by_group()
        if others := [column for column in self.tried if column != self.by]:
            text = f"The items can also be split by {listed(others)}, which these findings merge."
            said.append(Conclusion(text, text))
        if why := self.curve.sweep.manifest.site_note:
            said.append(Conclusion("This site lies deeper than its layer’s residual stream.", why))
        return said

    @cached_property
    def tests(self) -> list[str]:
        """Sentences for a paper's methods."""
        return describe_tests(self.comparison, self.by, list(self.pairings.values()), self.tried)

    def _each_group(self) -> Iterator[tuple[str, Comparison, pd.DataFrame]]:
        """Its name, its items and its rows."""
        if self.groups is None:
            yield "all", self.comparison, self.rows
            return
        for value in self.groups.values:
            own = self.comparison.among(self.groups.items(value))
            yield self.groups.name(value), own, self.rows[self.rows.iloc[:, 0] == value]

    def _findings_of(self, comparison: Comparison, rows: pd.DataFrame) -> list[Conclusion]:
        if self.is_against:
            return control_sentences.against_findings(comparison, rows)
        return control_sentences.control_findings(comparison, rows)

    def _findings_by_group(self) -> Iterator[Conclusion]:
        for name, own, rows in self._each_group():
            if self.controls and len(own.right) > 1:
                found = self._findings_of(own, rows)
            else:
                found = control_sentences.description(own)
            yield from (
                Conclusion(f"“{name}”: {gist}", f"“{name}”: {text}") for gist, text in found
            )

    def _contrast_findings(self, groups: Groups) -> list[Conclusion]:
        said, n_passed_over = [], 0
        for (first, second), both in self.contrasts.groupby(["group", "against"], sort=False):
            is_clear = (both.loc[both["series"] == CURVE, "p_holm"] < 0.05).any()
            if len(self.pairings) > _MOST_SPELLED_OUT and not is_clear:
                n_passed_over += 1
                continue
            contrast, names = (
                self.pairings[first, second],
                (groups.name(first), groups.name(second)),
            )
            for measure, tests in both.groupby("measure", sort=False):
                layers = self._clear_layers(first, second, measure)
                said.append(group_sentences.contrast_finding(contrast, names, tests, layers))
        if n_passed_over:
            text = (
                f"For {n_passed_over} of the {len(self.pairings)} comparisons of two groups, this "
                "sample cannot settle whether pooling costs them differently."
            )
            said.append(Conclusion(text, text))
        return said

    def _clear_layers(self, first: object, second: object, measure: object) -> list[int]:
        """Those at which pooling costs two groups differently, if ``rows`` compares the two."""
        rows = self.rows[self.rows["series"] == self.comparison.judged(CURVE)]
        rows = rows[(rows.iloc[:, 0] == first) & (rows["group_against"] == second)]
        p = rows["group_survival_p_holm" if measure == SURVIVAL else "group_change_p_holm"]
        return list(rows.loc[p < 0.05, "layer"])


def analyse_curve(
    curve: SweepCurve,
    controls: Mapping[str, SweepCurve],
    by: str | None = None,
    paired_by: str | None = None,
    is_against: bool = False,
) -> Analysis:
    """Without ``by``, the groups are those of the table's first column in which they differ.

    If they differ in none, it is the first of ``group_columns``. The items are not split if there
    is no such column, or if the curve is set against another sweep.
    """
    sweep, comparison = curve.sweep, compare(curve, controls)
    columns = own_columns(sweep.manifest, sweep.items)
    if paired_by is not None:
        paired_by = find_column(paired_by, columns, "--paired-by")

    def split(groups: Groups | None, tried: tuple[str, ...] = ()) -> Analysis:
        dependence = dependence_of(sweep.manifest, sweep.items, groups, paired_by)
        own = replace(comparison, dependence=dependence.among(comparison.measured.index))
        pairings = contrasts_of(own, groups, dependence) if groups and DELETED in controls else {}
        return Analysis(own, groups, pairings, tried, is_against)

    if by is not None:
        by = find_column(by, dict.fromkeys([*columns, *FLAGS]), "--by")
        if by in FLAGS:
            return split(groups_by_flag(comparison.measured, by))
        return split(groups_by_column(sweep, by))
    tried = tuple(column for column in group_columns(sweep) if column != paired_by)
    if is_against:
        return split(None, tried)
    candidates = [split(groups_by_column(sweep, column), tried) for column in tried]
    differing = [candidate for candidate in candidates if candidate.groups_differ]
    return (differing or candidates or [split(None)])[0]
