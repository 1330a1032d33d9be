"""The groups into which a column of the user's table, or a fact about the spans, splits items."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.pooling.analysis.loaded_sweep import Sweep
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.tables.cells import column_name

FLAGS = {
    "target_in_prompt": {True: "Answer in the prompt", False: "Answer not in the prompt"},
    "position_0_pooled": {True: "Position 0 is pooled", False: "Position 0 stays alone"},
    "last_token_pooled": {True: "The last token is pooled", False: "The last token stays alone"},
    "spans_differ": {True: "The spans differ", False: "Every line has the same spans"},
}
"""What any sweep can be split by, and what the two groups are called."""
MOST_GROUPS = 20
FEW_VALUES = 6
"""A column with no more values than this may name conditions, and one with more may name sets."""
_FEWEST_IN_A_GROUP = 3
_CLUSTER_WORDS = {"pair", "template", "frame", "cluster"}


class Groups(NamedTuple):
    column: str
    of_item: pd.Series
    """Each item's value."""
    values: list[Any]

    def items(self, value: object) -> pd.Index:
        return self.of_item.index[self.of_item == value]

    def name(self, value: Any) -> str:
        return FLAGS[self.column][value] if self.column in FLAGS else value or "(empty)"


def own_columns(manifest: SweepManifest, items: pd.DataFrame) -> dict[str, pd.Series]:
    """The table's kept columns by name, and ``tag`` if it has tags. Each is indexed by item."""
    columns = {name: items["extras"].str[place] for place, name in enumerate(manifest.extras)}
    if items["tags"].explode().notna().any():
        columns["tag"] = items["tags"].str.join(", ").fillna("")
    return {name: cells.set_axis(items["item"]) for name, cells in columns.items()}


def find_column(typed: str, names: Collection[str], flag: str) -> str:
    """The name as the table spells it. Capitals and spaces need not agree."""
    if typed in names:
        return typed
    wanted = "tag" if column_name(typed) == "tags" else column_name(typed)
    if len(alike := [name for name in names if column_name(name) == wanted]) == 1:
        return alike[0]
    fix = f"Give {flag} one of: {', '.join(names)}." if names else "Its items have no other column."
    raise CapError(f"The sweep has no column {typed!r}. {fix}")


def groups_by_column(sweep: Sweep, column: str) -> Groups:
    cells = own_columns(sweep.manifest, sweep.items)[column]
    if cells.nunique() > MOST_GROUPS:
        raise CapError(
            f"The column {column} has {cells.nunique():,} values, and at most {MOST_GROUPS} groups "
            "can be compared. If it says which items belong together, give it to --paired-by."
        )
    return Groups(column, cells, in_order(cells))


def groups_by_flag(facts: pd.DataFrame, flag: str) -> Groups:
    """``facts`` are those of ``shared_items``."""
    return Groups(flag, facts[flag], [True, False])


def group_columns(sweep: Sweep) -> list[str]:
    """The columns of a user's table that may name conditions, those with the fewest first."""
    if sweep.manifest.settings.task:
        return []
    n_values = {}
    for name, cells in own_columns(sweep.manifest, sweep.items).items():
        sizes = cells.value_counts()
        has_groups = len(sizes) <= FEW_VALUES and (sizes >= _FEWEST_IN_A_GROUP).sum() >= 2
        if has_groups and not is_named_for_clusters(name) and name not in FLAGS:
            n_values[name] = len(sizes)
    return sorted(n_values, key=n_values.__getitem__)


def is_named_for_clusters(column: str) -> bool:
    """Such as ``pair``, ``Pair ID`` or ``template_number``, but not ``pair_type``."""
    first, *rest = column_name(column).split("_")
    return first.removesuffix("s") in _CLUSTER_WORDS and set(rest) <= {"id", "no", "number"}


def in_order(cells: Iterable[str]) -> list[str]:
    """The distinct values: numbers in their order, and then texts in theirs."""
    values = pd.Series(sorted(set(cells)))
    return list(values.sort_values(key=lambda v: pd.to_numeric(v, errors="coerce"), kind="stable"))


def unused_name(column: str, taken: Collection[str]) -> str:
    """A user's column keeps its name in our tables, unless one of ours has it."""
    while column in taken:
        column = f"item_{column}"
    return column
