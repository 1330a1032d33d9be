"""Find the stored sweep that bears on a claim of the CAP paper, and measure it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cap_core.base.names import same_model
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.models.layers import layer_at
from cap_core.pooling.analysis.controls import SweepCurve, drop_difference
from cap_core.pooling.analysis.loaded_sweep import Sweep
from cap_core.pooling.analysis.summary import estimate_in, summarise
from cap_core.pooling.options import AVERAGE, protocols_for
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.replication.claims import Figure, Source, Unit
from cap_core.replication.paper_drops import POSITIONS, papers_template
from cap_core.stats.estimates import Estimate


class CurveChoice(NamedTuple):
    """A curve of a sweep, at relative depths given in percent."""

    sweep: Sweep
    level: str
    protocol: str
    positions: tuple[int, ...]
    target_in_prompt: bool | None

    @property
    def curve(self) -> SweepCurve:
        return SweepCurve(self.sweep, self.level, self.protocol)

    @property
    def source(self) -> Source:
        return Source(
            result=self.sweep.entry.folder.path.name,
            level=self.level,
            protocol=self.protocol,
            positions=self.positions,
            target_in_prompt=self.target_in_prompt,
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
        target_in_prompt: bool | None = None,
    ) -> CurveChoice | None:
        """The largest sweep that has the setting at all four of the paper's depths."""
        fitting = [
            sweep
            for sweep in self.sweeps
            if _is_of_model(sweep.manifest, model, task if tuned else None)
            and _follows_paper(sweep.manifest, model, task, departures)
            and _has_curve(sweep.manifest, level, protocol)
            and (sweep.manifest.settings.information or not information)
        ]
        if not fitting:
            return None
        largest = max(fitting, key=lambda sweep: sweep.manifest.counts.scored)
        return CurveChoice(largest, level, protocol, tuple(at), target_in_prompt)


def _is_of_model(manifest: SweepManifest, model: str, tuned_on: str | None) -> bool:
    origin = manifest.model.tuned_from
    original = origin or manifest.model
    is_local = original.revision.startswith("sha256:")  # so its weights may have been changed
    its_tuning = origin.source if origin else None
    return same_model(original.name, model) and not is_local and its_tuning == tuned_on


def _follows_paper(
    manifest: SweepManifest, model: str, task: str, departures: Sequence[str]
) -> bool:
    """Whether it ran the task in the paper's way, but for exactly these departures."""
    settings = manifest.settings
    return (
        settings.task == task
        and manifest.template == papers_template(model, task)
        and set(settings.departures()) - {"own template"} == set(departures)
        and settings.dtype == "float32"
        and manifest.answers == "token"
    )


def _has_curve(manifest: SweepManifest, level: str, protocol: str) -> bool:
    layers = {layer_at(position / 100, manifest.model.n_layers) for position in POSITIONS}
    return (
        level in manifest.settings.levels
        and set(protocols_for(protocol)) <= set(manifest.settings.protocols)
        and layers <= set(manifest.layers)
    )


def measured(
    what: str, unit: Unit, view: str, measure: Callable[..., Estimate], *wanted: CurveChoice | None
) -> Figure:
    """A measure of these selections. It has no value if one of them is not stored."""
    found = [selection for selection in wanted if selection]
    estimate = measure(*found) if len(found) == len(wanted) else None
    return Figure.of(what, estimate, unit, view, *(selection.source for selection in found))


def share_at(what: str, selection: CurveChoice | None, column: str = "drop") -> Figure:
    """A column of the sweep's summary, at the selection's first depth."""

    def measure(selection: CurveChoice) -> Estimate:
        sweep, level, protocol, positions, target_in_prompt = selection
        layer = layer_at(positions[0] / 100, sweep.manifest.model.n_layers)
        rows = sweep.pooled[(sweep.pooled["layer"] == layer) & (sweep.pooled["level"] == level)]
        summary = summarise(sweep.manifest, sweep.items_with(target_in_prompt), rows)
        row = summary.set_index(["level", "protocol", "layer"]).loc[level, protocol, layer]
        return estimate_in(row, column)

    return measured(what, "share", "curves", measure, selection)


def drop_gap(
    what: str, first: CurveChoice | None, second: CurveChoice | None, moved: bool = False
) -> Figure:
    """The first drop less the second. With ``moved``, only on items whose spans differ."""

    def measure(one: CurveChoice, other: CurveChoice) -> Estimate:
        return drop_difference((one.curve, one.positions), (other.curve, other.positions), moved)

    return measured(what, "points", "moved" if moved else "difference", measure, first, second)
