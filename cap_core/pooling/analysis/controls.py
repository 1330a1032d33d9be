"""A sweep's curve, where its controls are found, and which items they share."""

import math
from collections.abc import Iterable, Mapping
from itertools import combinations, product
from typing import NamedTuple

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.models.layers import layer_at
from cap_core.pooling.analysis.loaded_sweep import Sweep
from cap_core.pooling.options import AVERAGE
from cap_core.stats.estimates import UNDEFINED, Estimate
from cap_core.stats.paired import paired_difference
from cap_core.text.segment import PARSED_LEVELS, RANDOM_LEVELS

CURVE, RANDOM, LAST = "curve", "random spans", "last token"
DELETED, START = "deleted", "start token"
_STORED = {"own": CURVE, "random": RANDOM, "last": LAST, "deleted": DELETED}


class SweepCurve(NamedTuple):
    """How many of a sweep's right answers survive one way of pooling, layer by layer."""

    sweep: Sweep
    level: str
    protocol: str
    control: str = ""
    """One of those that ``sweep --controls`` stores. Empty for the curve itself."""
    started: bool = False
    """Whether that control was run after a start token."""
    shift: int = 0
    """Added to its layers, so that they lie as deep as those of another site's curve."""

    @property
    def layers(self) -> list[int]:
        return [layer + self.shift for layer in self.sweep.manifest.layers]

    def aligned_with(self, other: "SweepCurve") -> "SweepCurve":
        """Shifted by a layer if its site lies a whole block from the other's."""
        gap = self.sweep.manifest.site_offset - other.sweep.manifest.site_offset
        return self._replace(shift=math.trunc(gap))

    @property
    def has_controls(self) -> bool:
        return self.level in self.sweep.manifest.settings.controlled

    def by_item(self, column: str = "correct") -> pd.DataFrame:
        """As ``Sweep.by_item``. An item's random draws are averaged."""
        if not self.control:
            found = self.sweep.by_item(self.level, self.protocol, column)
            return found.rename(columns=lambda layer: layer + self.shift)
        rows = self.sweep.controls
        own = (rows["level"] == self.level) & (rows["control"] == self.control)
        if self.control in ("own", "random"):
            own &= rows["protocol"].isin(self.sweep.protocols_behind(self.protocol))
        return self.sweep.spread(rows[own & (rows["start_token"] == self.started)], column)

    def drops(self, positions: Iterable[int]) -> pd.Series:
        """Each right answer's drop, averaged over relative depths given in percent."""
        layers = [layer_at(p / 100, self.sweep.manifest.model.n_layers) for p in positions]
        return 1 - self.sweep.by_item(self.level, self.protocol)[layers].mean(axis=1)

    def largest_fall(self) -> Estimate:
        """Half of the items choose the two layers, and the other half measure the fall."""
        survival = self.sweep.by_item(self.level, self.protocol).sample(frac=1, random_state=0)
        means, rest = survival.iloc[::2].mean(), survival.iloc[1::2]
        if not (pairs := list(combinations(survival.columns, 2))):
            return UNDEFINED
        early, late = max(pairs, key=lambda pair: means[pair[0]] - means[pair[1]])
        return paired_difference(rest[early], rest[late])[0]

    def obstacle(self, other: "SweepCurve") -> str | None:
        """Why the two cannot be paired layer by layer."""
        ours, theirs = self.sweep.manifest, other.sweep.manifest
        if ours.model.n_layers != theirs.model.n_layers:
            return "is of a model with another number of layers"
        if set(self.layers).isdisjoint(other.layers):
            return "ran other layers"
        averaged = [curve.sweep.protocols_behind(curve.protocol) for curve in (self, other)]
        if self.protocol == other.protocol and averaged[0] != averaged[1]:
            return "averages over other protocols"
        return None if self.sweep.asks_the_same(other.sweep) else "is a sweep of other items"


def chosen_curve(sweep: Sweep, level: str | None = None, protocol: str = AVERAGE) -> SweepCurve:
    """By default the curve of the user's own spans, or else of the first level.

    The average of a sweep that ran none of the paper's protocols is taken to mean its first.
    """
    settings = sweep.manifest.settings
    level = level or [*settings.controlled, *settings.levels][0]
    if protocol == AVERAGE and not sweep.protocols_behind(AVERAGE):
        protocol = settings.protocols[0]
    if not sweep.has(level, protocol):
        raise CapError(
            f"{sweep.entry.folder.path} has no curve for {level} and {protocol}. "
            "Choose its own with --level and --protocol."
        )
    return SweepCurve(sweep, level, protocol)


AtDepths = tuple[SweepCurve, Iterable[int]]
"""A curve, and relative depths in percent."""


def drop_difference(first: AtDepths, second: AtDepths, moved: bool = False) -> Estimate:
    """The first drop less the second. ``moved`` keeps the items whose spans differ."""
    ours, theirs = (curve.drops(positions) for curve, positions in (first, second))
    if moved:
        ours = ours[spans_differ(first[0], second[0])]
    return paired_difference(ours, theirs)[0]


def spans_differ(first: SweepCurve, second: SweepCurve) -> pd.Index:
    """The items that both sweeps get right, and pool in spans of different sizes."""
    ours, theirs = (curve.sweep.spans(curve.level)["span_sizes"] for curve in (first, second))
    ours, theirs = ours.align(theirs, join="inner")
    return ours.index[ours != theirs]


def accuracy_difference(first: Sweep, second: Sweep) -> Estimate:
    """Without pooling, on the items that both were scored on."""
    ours, theirs = (s.items.set_index("item")["correct"].astype(float) for s in (first, second))
    return paired_difference(ours, theirs)[0]


def wanted_controls(curve: SweepCurve) -> dict[str, tuple[str, str]]:
    """The level and protocol of each control. A curve is not its own control."""
    wanted = {
        RANDOM: (RANDOM_LEVELS.get(curve.level, curve.level), curve.protocol),
        LAST: (curve.level, "last"),
    }
    return {name: pair for name, pair in wanted.items() if pair != (curve.level, curve.protocol)}


def find_controls(curve: SweepCurve, others: Iterable[Sweep]) -> dict[str, SweepCurve]:
    """The controls by their series' names.

    Each comes from the curve's own sweep, or else from the largest of ``others`` that has the same
    model, items and variant.
    """
    sweep = curve.sweep
    if curve.has_controls:
        return _stored_controls(curve)
    alike = [
        other
        for other in others
        if other.manifest.model.revision == sweep.manifest.model.revision and sweep.is_like(other)
    ]
    alike.sort(key=lambda other: -other.manifest.counts.scored)

    def serves(control: SweepCurve) -> bool:
        other, level, protocol, *_ = control
        same_spans = level not in PARSED_LEVELS or other.manifest.parser == sweep.manifest.parser
        return same_spans and other.has(level, protocol) and not curve.obstacle(control)

    for twin in (curve._replace(sweep=other) for other in alike):
        if twin.has_controls and serves(twin):
            return _stored_controls(twin)
    found: dict[str, SweepCurve] = {}
    for name, (level, protocol) in wanted_controls(curve).items():
        for other in (sweep, *alike):
            if serves(control := SweepCurve(other, level, protocol)):
                found.setdefault(name, control)
    return found


def with_start(name: str) -> str:
    """The name of a series that is run again after a start token."""
    return START if name == CURVE else f"{name} with start token"


def _stored_controls(curve: SweepCurve) -> dict[str, SweepCurve]:
    rows = curve.sweep.controls[curve.sweep.controls["level"] == curve.level]
    ran = rows.groupby(["start_token", "control"]).size().index
    found = {}
    for started, (control, name) in product((False, True), _STORED.items()):
        if (started, control) in ran and not (name == LAST and curve.protocol == "last"):
            stored = curve._replace(control=control, started=started)
            found[with_start(name) if started else name] = stored
    return found


def shared_items(
    curve: SweepCurve, controls: Mapping[str, SweepCurve], right_only: bool = True
) -> pd.DataFrame:
    """The items that every line has, with what ``Sweep.spans`` says of them.

    ``spans_differ`` is false where a shuffle gave an item's own spans back.
    A short prompt may have no room for random draws. It is missing from those lines alone.
    """
    facts = curve.sweep.spans(curve.level, right_only).assign(spans_differ=False)
    column = "correct" if right_only else "log_probability_change"
    for control in controls.values():
        if control.control == "random":
            continue
        if control.control:
            facts = facts[facts.index.isin(control.by_item(column).index)].assign(spans_differ=True)
            continue
        sizes = control.sweep.spans(control.level, right_only)["span_sizes"]
        facts = facts[facts.index.isin(sizes.index)]
        facts["spans_differ"] |= sizes[facts.index] != facts["span_sizes"]
    return facts


def missing_controls(curve: SweepCurve, found: Mapping[str, SweepCurve]) -> list[str]:
    """The names of the controls that another run would add."""
    if any(each.has_controls for each in (curve, *found.values())):
        return []
    return sorted(wanted_controls(curve).keys() - found.keys())


def command_for_controls(curve: SweepCurve) -> str:
    """The command of the curve's own sweep, with its controls added."""
    settings = curve.sweep.manifest.settings
    changes: dict[str, object] = {"levels": [curve.level], "controls": True}
    if curve.level not in RANDOM_LEVELS:  # random spans have only the last token to go against
        changes = {"levels": [curve.level], "protocols": [*settings.protocols, "last"]}
    return type(settings).checked(**settings.model_dump() | changes).command(None)
