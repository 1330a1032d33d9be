"""A sweep's curves, and the items behind each of their points."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import pandas as pd

from cap_core.analysis.papers import paper_drops_for
from cap_core.analysis.sweeps import items_at

from .. import labels
from .cache import cached
from .sweeps import ALL_ITEMS, Filter, StoredSweep, summary

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Curve:
    """How many right answers survive one way of pooling, layer by layer."""

    sweep: StoredSweep
    only: Filter
    level: str
    protocol: str
    points: pd.DataFrame
    """Rows of a summary, one a layer."""
    paper: pd.DataFrame
    """The paper's cells for the same setting. May be empty."""

    @property
    def id(self) -> str:
        return curve_id(self.sweep.id, self.level, self.protocol)

    @property
    def cache_key(self) -> object:
        return self.sweep, self.only, self.level, self.protocol

    @property
    def name(self) -> str:
        level, protocol = labels.LEVELS[self.level], labels.PROTOCOLS[self.protocol]
        return f"{labels.task_title(self.task)} · {level} · {protocol} · {self.model_name}"

    @property
    def model_name(self) -> str:
        return self.sweep.entry.label

    @property
    def task(self) -> str:
        return self.sweep.entry.task

    @property
    def n_layers(self) -> int:
        return self.sweep.manifest.model.n_layers

    @property
    def n_tested(self) -> int:
        return int(self.points["n_tested"].iloc[0])

    @property
    def of_pairs(self) -> bool:
        return self.sweep.manifest.answers == "pair"

    def estimates(self, measure: str) -> list[pd.Series]:
        """Each layer's value, and the ends of its interval."""
        if measure == "survival":
            return [self.points[name] for name in ("grouped_accuracy", "ci_low", "ci_high")]
        return [self.points[measure + end] for end in ("", "_ci_low", "_ci_high")]

    @property
    def n_items(self) -> int:
        return int(self.points["n_items"].iloc[0])

    @cached(32)
    def items(self, layer: int) -> tuple[pd.DataFrame, list[str]]:
        items = self.sweep.items_with(*self.only)
        return items_at(items, self.sweep.pooled, self.level, self.protocol, layer)


def curve_id(sweep_id: str, level: str, protocol: str) -> str:
    return f"{sweep_id}.{level}.{protocol}"


@cached(256, "Summarising the results…")
def curves_of(sweep: StoredSweep, only: Filter = ALL_ITEMS) -> list[Curve]:
    """The paper filters nothing, so filtered curves come without its values."""
    paper = paper_drops_for(sweep.manifest)
    curves = []
    for (level, protocol), points in summary(sweep, only).groupby(
        ["level", "protocol"], sort=False
    ):
        same = (paper["level"] == level) & (paper["protocol"] == protocol) & (only == ALL_ITEMS)
        curves.append(Curve(sweep, only, level, protocol, points, paper[same]))
    return curves


def curves_table(curves: list[Curve]) -> pd.DataFrame:
    """The numbers behind a chart."""
    tables = []
    for curve in curves:
        paper = curve.paper.drop_duplicates("layer").set_index("layer")["drop"]
        table = curve.points.assign(paper_drop=curve.points["layer"].map(paper))
        table.insert(0, "model", curve.model_name)
        table.insert(1, "task", curve.task)
        tables.append(table)
    return pd.concat(tables)


@cached(768)
def drawn(draw: Callable[..., T], *args: Any, **named: Any) -> T:
    """Keeps what ``draw`` makes of curves, as drawing takes longer than the rest of a click."""
    return draw(*args, **named)
