"""A sweep's curves, and the items behind each of their points."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd

from cap_core.figures.curve_data import Curve, curves_in
from cap_core.pooling.analysis.loaded_sweep import items_at

from .cache import cached
from .sweeps import ALL_ITEMS, Filter, StoredSweep, summary

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class StoredCurve(Curve):
    """A curve that links can name, over the items that a filter lets through."""

    sweep: StoredSweep
    only: Filter

    @property
    def id(self) -> str:
        return curve_id(self.sweep.id, self.level, self.protocol)

    @property
    def cache_key(self) -> object:
        return self.sweep, self.only, self.level, self.protocol

    @property
    def described(self) -> dict[str, object]:
        return super().described | self.only.columns

    @cached(32)
    def items(self, layer: int) -> tuple[pd.DataFrame, list[str]]:
        items = self.sweep.items_with(*self.only)
        return items_at(items, self.sweep.pooled, self.level, self.protocol, layer)


def curve_id(sweep_id: str, level: str, protocol: str) -> str:
    return f"{sweep_id}.{level}.{protocol}"


@cached(512)
def curves_of(sweep: StoredSweep, only: Filter = ALL_ITEMS) -> list[StoredCurve]:
    """The paper filters nothing, so filtered curves come without its values."""
    found = curves_in(sweep, summary(sweep, only), with_paper=only == ALL_ITEMS)
    return [StoredCurve(sweep, c.level, c.protocol, c.points, c.paper, only) for c in found]


@cached(768)
def drawn(draw: Callable[..., T], *args: Any, **named: Any) -> T:
    """Keeps what ``draw`` makes of curves, as drawing takes longer than the rest of a click."""
    return draw(*args, **named)
