"""What must be said under a chart of layer curves, so that it is not misread."""

from collections.abc import Sequence

from cap_core.figures import labels
from cap_core.figures.curve_data import Curve

_NEGLIGIBLE = 0.05
"""A smaller share of items with nothing to pool goes unmentioned, where they count."""


def curve_notes(curves: Sequence[Curve], measure: str) -> list[str]:
    """Why a site's curve is shifted, and what became of the items with nothing to pool."""
    notes = [curve.sweep.manifest.site_note for curve in curves if curve.site_offset]
    if notes:
        notes.append("So each point stands at the number of blocks that ran before pooling.")
    apart, counted = [], []
    for curve in curves:
        if curve.sets_apart or measure == "pooled_survival":
            apart.append(curve)
        elif curve.n_nothing_pooled > _NEGLIGIBLE * curve.n_tested:
            counted.append(curve)
    notes.append(_nothing_to_pool(apart, curves, "are not counted"))
    notes.append(_nothing_to_pool(counted, curves, "count as unharmed, as in the paper"))
    return [note for note in dict.fromkeys(notes) if note]


def _nothing_to_pool(curves: Sequence[Curve], on_screen: Sequence[Curve], outcome: str) -> str:
    """A sentence on the curve that has the largest share of such items, if any has some."""
    affected = [curve for curve in curves if curve.n_nothing_pooled]
    if not affected:
        return ""
    most = max(affected, key=lambda curve: curve.n_nothing_pooled / curve.n_right)
    which = [labels.task_title(most.task), labels.LEVELS[most.level].lower()]
    if len({curve.model_name for curve in on_screen}) > 1:
        which.append(most.model_name)
    said = (
        f"{', '.join(which)}: of {most.n_right:,} right answers, {most.n_nothing_pooled:,} had "
        f"nothing to pool. Such items {outcome}."
    )
    if len({(curve.sweep, curve.level) for curve in affected}) > 1:
        said += " Other curves have some too."
    return said
