"""What an export says about one result. Every text here is plain, and each format escapes it."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from cap_core.models.layers import layer_at
from cap_core.pooling.analysis.wording import Conclusion

MOST_ITEMS = 1000
"""The page lists no more items than this, so that it stays quick to open and to send."""
_DEPTHS = (0, 0.25, 0.75, 1)


@dataclass(frozen=True)
class ExportChoices:
    """What the user asked for. None leaves the choice to the result."""

    by: str | None = None
    paired_by: str | None = None
    level: str | None = None
    protocol: str | None = None
    measure: str | None = None
    with_text: bool = False


@dataclass(frozen=True)
class ItemList:
    """The rows behind a result's numbers."""

    note: str
    rows: pd.DataFrame
    """Under headings in words. A cell that is a list is a text in pieces, every second a span."""
    harm: pd.DataFrame | None = None
    """For some of the rows, how much each layer's pooling harms it, from 0 to 1."""


@dataclass(frozen=True)
class Contents:
    question: str
    """The page's title."""
    findings: Sequence[Conclusion]
    """The page gives each one's gist, and under it any more that its text says."""
    table: pd.DataFrame
    """The few numbers that matter, unrounded, with the columns named as in a report."""
    table_caption: str
    methods: Sequence[str]
    """Sentences that follow the one about the model. They cite as in “(Wilson, 1927)”."""
    caveats: Sequence[str]
    items: ItemList
    groups: str | None = None
    """The column by which the items were split, which the user need not have named."""


def at_four_depths(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of the first and last layers that were run, and of those a quarter in from each."""
    layers = sorted(table["layer"].unique())
    return table[table["layer"].isin([layers[layer_at(depth, len(layers))] for depth in _DEPTHS])]
