"""A sweep's summary as curves, each with the paper's values for the same setting."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from cap_core.figures import labels
from cap_core.pooling.analysis.loaded_sweep import Sweep
from cap_core.replication.paper_drops import paper_drops_for

_ENDS = ("", "_ci_low", "_ci_high")
_SURVIVAL = ("grouped_accuracy", "ci_low", "ci_high")
_NO_CELLS = pd.DataFrame(columns=["layer", "position_percent", "drop", "note"])


@dataclass(frozen=True, eq=False)
class Curve:
    """How many right answers survive one way of pooling, layer by layer."""

    sweep: Sweep
    level: str
    protocol: str
    points: pd.DataFrame
    """Rows of a summary, one a layer."""
    paper: pd.DataFrame
    """The paper's cells for the same setting. May be empty."""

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

    @cached_property
    def layers(self) -> list[int]:
        return list(self.points["layer"].tolist())

    @cached_property
    def n_tested(self) -> int:
        return int(self.points["n_tested"].iloc[0])

    @cached_property
    def n_right(self) -> int:
        return int(self.points["n_correct"].iloc[0])

    @cached_property
    def n_nothing_pooled(self) -> int:
        """The right answers that had nothing to pool."""
        return int(self.points["n_nothing_pooled"].iloc[0])

    @property
    def of_pairs(self) -> bool:
        return self.sweep.manifest.answers == "pair"

    @property
    def sets_apart(self) -> bool:
        """Whether items with nothing to pool are left out. In the paper's tasks they survive."""
        return self.sweep.manifest.sets_apart

    @property
    def site_offset(self) -> float:
        return self.sweep.manifest.site_offset

    def n_for(self, measure: str) -> int:
        """How many items this measure covers."""
        return int(self.points[_counted_by(measure)].iloc[0])

    def depths(self, layers: Iterable[int], relative: bool = False) -> list[float]:
        """Where these layers lie on an axis that all sites share, so that equal runs coincide."""
        blocks = [layer + self.site_offset for layer in layers]
        return [each / max(self.n_layers - 1, 1) for each in blocks] if relative else blocks

    def estimates(self, measure: str) -> list[list[float]]:
        """Each layer's value, and the ends of its interval."""
        names = _SURVIVAL if measure == "survival" else [measure + end for end in _ENDS]
        return [self.points[name].tolist() for name in names]

    @property
    def described(self) -> dict[str, object]:
        """The columns that say which curve a row of a download is of."""
        names = {"model": self.model_name, "task": self.task}
        return {**names, "level": self.level, "protocol": self.protocol}

    @cached_property
    def n_items(self) -> int:
        return int(self.points["n_items"].iloc[0])


def curves_in(sweep: Sweep, summary: pd.DataFrame, with_paper: bool = True) -> list[Curve]:
    """One for each level and protocol of what ``summarise`` gave."""
    setting, paper = ["level", "protocol"], {}
    if with_paper:
        paper = dict(iter(paper_drops_for(sweep.manifest).groupby(setting)))
    return [
        Curve(sweep, level, protocol, points, paper.get((level, protocol), _NO_CELLS))
        for (level, protocol), points in summary.groupby(setting, sort=False)
    ]


def _counted_by(measure: str) -> str:
    return {"survival": "n_tested", "pooled_survival": "n_pooled"}.get(measure, "n_measured")


def curves_table(
    curves: Sequence[Curve], measure: str = "survival", paper: bool = True, relative: bool = False
) -> pd.DataFrame:
    """The numbers that a chart with these options draws. The paper's begin with ``paper_``."""
    tables = []
    for curve in curves:
        ours = dict(zip((measure + end for end in _ENDS), curve.estimates(measure), strict=True))
        sizes = {
            "n_items": curve.n_items,
            _counted_by(measure): curve.n_for(measure),
            "n_nothing_pooled": curve.n_nothing_pooled,
        }
        table = pd.DataFrame({"layer": curve.layers, **sizes, **ours})
        if paper and measure == "survival" and len(cells := curve.paper):
            printed = {"paper_survival": 1 - cells["drop"], "paper_note": cells["note"]}
            # The paper may have a value at a layer that we did not run.
            table = table.merge(cells[["layer"]].assign(**printed), "outer", on="layer")
        if relative:
            table.insert(1, "relative_depth", curve.depths(table["layer"], relative=True))
        elif any(each.site_offset for each in curves):
            table.insert(1, "unpooled_blocks", curve.depths(table["layer"]))
        table = table.astype(dict.fromkeys(sizes, "Int64"))
        tables.append(table.assign(**curve.described)[[*curve.described, *table]])
    return pd.concat(tables, ignore_index=True)
