"""Pick the stored sweep that bears on a claim, and read drops from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cap_core.analysis.controls import SweepCurve, drop_difference
from cap_core.analysis.papers import POSITIONS, papers_template
from cap_core.analysis.sweep_summary import estimate_in, summarise
from cap_core.analysis.sweeps import Sweep
from cap_core.base.names import same_model
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.replication.claims import Figure, Source
from cap_core.spec.pooling import AVERAGE, layer_at, protocols_for


class Side(NamedTuple):
    """A curve of a sweep, at relative depths given in percent."""

    sweep: Sweep
    level: str
    protocol: str
    positions: tuple[int, ...]

    @property
    def series(self) -> SweepCurve:
        return SweepCurve(*self[:3])

    def source(self, target_in_prompt: bool | None = None) -> Source:
        return Source(
            result=self.sweep.entry.folder.path.name,
            level=self.level,
            protocol=self.protocol,
            positions=self.positions,
            target_in_prompt=target_in_prompt,
        )


@dataclass(frozen=True)
class Evidence:
    sweeps: Sequence[Sweep]

    def find(
        self,
        task: str,
        model: str = DEFAULT_MODEL,
        *,
        at: Sequence[int] = POSITIONS,
        level: str = "word",
        protocol: str = AVERAGE,
        tuned: bool = False,
        departures: Sequence[str] = (),
        information: bool = False,
    ) -> Side | None:
        """The largest sweep that has the setting at all four of the paper's depths."""

        def fits(sweep: Sweep) -> bool:
            manifest, settings = sweep.manifest, sweep.manifest.settings
            origin, n_layers = manifest.model.tuned_from, manifest.model.n_layers
            protocols = protocols_for(protocol)
            base = origin or manifest.model
            return (
                settings.task == task
                and same_model(base.name, model)
                and not base.revision.startswith("sha256:")  # weights that may have been changed
                and manifest.template == papers_template(model, task)
                and (origin.source == task if origin and tuned else not origin and not tuned)
                and set(settings.departures()) - {"own template"} == set(departures)
                and settings.dtype == "float32"
                and level in settings.levels
                and set(protocols) <= set(settings.protocols)
                and {layer_at(p / 100, n_layers) for p in POSITIONS} <= set(manifest.layers)
                and (settings.information or not information)
            )

        found = max(filter(fits, self.sweeps), key=lambda s: s.manifest.counts.scored, default=None)
        return Side(found, level, protocol, tuple(at)) if found else None


def point(
    what: str, side: Side | None, measure: str = "drop", target_in_prompt: bool | None = None
) -> Figure:
    """A column of the sweep's summary, at the side's first depth."""
    if side is None:
        return Figure(what=what)
    sweep, layer = side.sweep, layer_at(side.positions[0] / 100, side.sweep.manifest.model.n_layers)
    rows = sweep.pooled[(sweep.pooled["layer"] == layer) & (sweep.pooled["level"] == side.level)]
    summary = summarise(sweep.manifest, sweep.items_with(target_in_prompt), rows)
    row = summary.set_index(["level", "protocol", "layer"]).loc[side.level, side.protocol, layer]
    found = estimate_in(row, measure)
    return Figure.of(what, found, "share", "curves", side.source(target_in_prompt))


def gap(what: str, first: Side | None, second: Side | None, moved: bool = False) -> Figure:
    """The first drop less the second."""
    if first is None or second is None:
        return Figure(what=what, unit="points")
    found = drop_difference(
        (first.series, first.positions), (second.series, second.positions), moved
    )
    return Figure.of(
        what, found, "points", "moved" if moved else "difference", first.source(), second.source()
    )
