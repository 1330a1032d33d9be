"""Which items of a table are not independent, and the intervals that allow for it.

Items are alike if they share a pair, a template or the pooled phrase. Counting them as so many
separate witnesses would make every interval too narrow. See docs/method/controls.md.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from cap_core.base.errors import CapError
from cap_core.pooling.analysis.groups import (
    FEW_VALUES,
    Groups,
    is_named_for_clusters,
    own_columns,
)
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.stats.clustered import Effect, clustered_difference, clustered_mean, clustered_share
from cap_core.stats.estimates import Estimate, mean_of, share_of
from cap_core.stats.paired import mean_gap, paired_difference

TEMPLATE, PHRASE, PROMPT = "template", "phrase", "prompt"


@dataclass(frozen=True, eq=False)
class Dependence:
    clusters: pd.DataFrame
    """A row for each item, and a column of labels for each thing that items may share.

    A column's name follows "share a" in a sentence. The first is the pair, or else the prompt.
    """
    paired_by: str | None = None

    def among(self, items: pd.Index) -> "Dependence":
        return Dependence(self.clusters[self.clusters.index.isin(items)], self.paired_by)

    @cached_property
    def shared(self) -> dict[str, int]:
        """What some of the items share, but not all, and how many of each there are."""
        counts = self.clusters.nunique()
        return dict(counts[(counts > 1) & (counts < len(self.clusters))])

    @cached_property
    def _labels(self) -> pd.DataFrame:
        """The main unit, and then the other columns that matter among these items."""
        unit = self.clusters.iloc[:, 0]
        others = self.clusters[[name for name in self.shared if name != unit.name]]
        return pd.concat([unit if unit.nunique() > 1 else unit.index.to_series(), others], axis=1)

    def share(self, outcomes: pd.Series) -> Estimate:
        return clustered_share(outcomes, self._labels) if self.shared else share_of(outcomes)

    def mean(self, values: pd.Series) -> Estimate:
        values = values.dropna()
        return clustered_mean(values, self._labels).estimate if self.shared else mean_of(values)

    def mean_gap(self, gaps: pd.Series) -> Estimate:
        """Of each item's difference between two shares."""
        if not self.shared:
            return mean_gap(gaps)
        return clustered_mean(gaps, self._labels, shares=True).estimate

    def paired_difference(
        self, first: pd.Series, second: pd.Series, drawn: bool
    ) -> tuple[Estimate, float]:
        if not self.shared:
            return paired_difference(first, second, drawn)
        effect = clustered_mean(first - second, self._labels, shares=True)
        return effect.estimate, effect.p

    def pairs_up(self, in_first: pd.Series) -> bool:
        """Whether most of these two groups' items have a partner in the other group."""
        if self.paired_by is None:
            return False
        pairs = self.clusters.iloc[:, 0]
        return bool((in_first.groupby(pairs).transform("nunique") == 2).mean() >= 0.5)

    def difference(
        self, values: pd.Series, in_first: pd.Series, paired: bool, shares: bool
    ) -> Effect:
        """The first group's mean less the other's."""
        return clustered_difference(values, in_first, self._labels, paired, shares)


def dependence_of(
    manifest: SweepManifest,
    items: pd.DataFrame,
    groups: Groups | None = None,
    paired_by: str | None = None,
) -> Dependence:
    """Without ``paired_by``, the pairs are those of a column that matches the groups one to one."""
    columns = own_columns(manifest, items)
    if paired_by:
        _check_pairs(paired_by, columns[paired_by], groups)
    sets = {name: _blanks_apart(cells) for name, cells in columns.items()}
    found = [] if manifest.settings.task else [n for n in sets if _names_sets(n, sets[n])]
    if groups:
        found = [name for name in found if name != groups.column]
        matching = [name for name in found if _matches(sets[name], groups)]
        paired_by = paired_by or max(matching, key=lambda n: sets[n].nunique(), default=None)

    candidates = {_in_words(paired_by): sets[paired_by]} if paired_by else {}
    candidates |= {PROMPT: items["item"]} if manifest.settings.task else _shared_text(items)
    candidates |= {_in_words(name): sets[name] for name in found}
    distinct: dict[str, np.ndarray] = {}
    for name, cells in candidates.items():
        labels = cells.factorize()[0]
        if not any(np.array_equal(labels, earlier) for earlier in distinct.values()):
            distinct[name] = labels
    return Dependence(pd.DataFrame(distinct, index=items["item"]), paired_by)


def _in_words(column: str) -> str:
    return "pair" if column == "pair" else f"value of “{column}”"


def _check_pairs(column: str, cells: pd.Series, groups: Groups | None) -> None:
    if groups and column == groups.column:
        raise CapError(
            f"The column {column} cannot name both the groups and the pairs. Give --paired-by a "
            "column in which items that belong together have the same value."
        )
    n_values = _blanks_apart(cells).nunique()
    if n_values in (1, len(cells)):
        fault = "All items have the same" if n_values == 1 else "No two items share a"
        raise CapError(
            f"{fault} value of {column}, so it names no pairs. Give --paired-by a column in which "
            "items that belong together have the same value."
        )


def _blanks_apart(cells: pd.Series) -> pd.Series:
    """Numbers for the values. An item with an empty cell belongs with no other."""
    numbers = pd.Series(cells.factorize()[0], cells.index)
    return numbers.where(cells != "", -numbers.groupby(numbers).cumcount() - 1)


def _names_sets(column: str, labels: pd.Series) -> bool:
    """Whether the column is named so, or puts most items into many small sets."""
    sizes = labels.value_counts()
    is_many_and_small = len(sizes) > FEW_VALUES and sizes.max() <= len(labels) / 4
    has_repeats = sizes[sizes > 1].sum() >= len(labels) / 2
    return is_named_for_clusters(column) or (is_many_and_small and has_repeats)


def _matches(labels: pd.Series, groups: Groups) -> bool:
    """Whether there are many sets, and most items are in one with equally many of each group."""
    counts = pd.crosstab(labels, groups.of_item)
    present = counts.where(counts > 0)
    is_even = (present.count(axis=1) > 1) & (present.nunique(axis=1) == 1)
    in_even = counts[is_even].sum(axis=None)
    return len(counts) > FEW_VALUES and in_even >= 0.75 * len(labels)


def _shared_text(items: pd.DataFrame) -> dict[str, pd.Series]:
    """Each item's prompt, its template (the prompt without the spans) and its pooled phrase."""
    templates, phrases = [], []
    for key, prompt, spans in items[["item", "prompt", "spans"]].fillna("").to_numpy():
        edges = [int(at) for span in spans.split(",") if span for at in span.split(":")]
        cuts = [0, *edges, len(prompt)]
        pieces = [prompt[start:end].casefold() for start, end in pairwise(cuts)]
        templates.append(tuple(pieces[::2]) if edges else key)
        phrases.append(tuple(pieces[1::2]) if edges else key)
    prompts = items["prompt"].where(items["prompt"] != "", items["item"])
    return {PROMPT: prompts, TEMPLATE: pd.Series(templates), PHRASE: pd.Series(phrases)}
