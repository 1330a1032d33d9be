"""The picture of a stored result, whichever method made it."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import plotly.graph_objects as go

from cap_core.base.errors import CapError, as_path
from cap_core.base.names import model_name
from cap_core.figures import stored_probes, stored_sweeps
from cap_core.figures.findings import findings_drawing
from cap_core.figures.forms import COLUMN, WIDE, Form
from cap_core.figures.panels import Drawing
from cap_core.figures.request import Request
from cap_core.inside.findings.manifest import FindingManifest
from cap_core.replication.findings import Finding
from cap_core.reports.kinds import open_result
from cap_core.results.catalog import Entry, list_results
from cap_core.results.folder import MANIFEST, find_results
from cap_core.results.manifest import KINDS


class _Drawer(NamedTuple):
    draw: Callable[[Sequence[Entry[Any]], Request], Drawing]
    measures: Callable[[Sequence[Entry[Any]]], list[str]]
    """Those that all these results have."""


def _draw_findings(entries: Sequence[Entry[FindingManifest]], request: Request) -> Drawing:
    """A model that could not be read has no points, and is left out."""
    request.refuse(KINDS["finding"], "by", "paired_by", "level", "protocol", "measure")
    questions: dict[str, list[Finding]] = {}
    for finding in (Finding.of(entry.folder) for entry in entries):
        if finding.points:
            questions.setdefault(finding.question, []).append(finding)
    if not questions:
        raise CapError(f"{entries[0].folder.path} has nothing to draw: its model cannot be read.")
    return Drawing.joined([findings_drawing(own) for own in questions.values()])


_DRAWERS = {
    "sweep": _Drawer(stored_sweeps.draw_sweeps, stored_sweeps.sweep_measures),
    "text": _Drawer(stored_sweeps.draw_texts, stored_sweeps.text_measures),
    "finding": _Drawer(_draw_findings, lambda entries: []),
    "probe": _Drawer(stored_probes.draw_probes, stored_probes.probe_measures),
    "scores": _Drawer(stored_probes.draw_scores, lambda entries: ["error"]),
}


def figure(
    folder: str | os.PathLike[str],
    *,
    by: str | None = None,
    paired_by: str | None = None,
    level: str | None = None,
    protocol: str | None = None,
    measure: str | None = None,
    column: bool = False,
) -> go.Figure:
    """Draw a result, or every result in a folder, as one Plotly figure.

    A sweep is drawn beside its controls if it has them, and sweeps of several revisions of one
    model over its training. The figure's ``layout.meta`` is a caption for it, in plain text.

    Args:
        folder: Written by ``sweep`` or ``probe``, or holding such folders.
        by: For sweeps, a column of your table or any split of ``controls``, or ``information`` or
            ``redundancy``. For probes, ``train_share``, or a grouping such as ``rule``.
        paired_by: A column that says which items belong together, as for ``controls``.
        level: Draws only this level of a sweep.
        protocol: Draws only this protocol of a sweep, or ``average``.
        measure: For sweeps, ``survival``, ``log_probability_change`` or, for pairs,
            ``margin_change``. For running text, ``log_probability_change`` or ``mean_kl``. For
            probes, ``error_ratio`` or ``cosine``.
        column: Lays it out for one column of a paper: 8.5 cm wide, in 7.5 pt type, with no title.
    """
    options = {"by": by, "paired_by": paired_by, "level": level, "protocol": protocol}
    return draw(folder, COLUMN if column else WIDE, measure=measure, **options)


def draw(folder: str | os.PathLike[str], form: Form, **options: str | None) -> go.Figure:
    """As ``figure``, in any form."""
    request = Request(form, **options)
    kinds = _entries_by_kind(as_path(folder, "folder"))
    for entries in kinds.values():
        for entry in entries:
            entry.folder.repeat_warnings(with_name=True)
    if len(kinds) > 1 and any(options.values()):
        held = " and ".join(KINDS[kind] for kind in kinds)
        raise CapError(f"{folder} holds {held}, which take different options. Give one of them.")
    drawings = [_DRAWERS[kind].draw(entries, request) for kind, entries in kinds.items()]
    return Drawing.joined(drawings).figure(form)


def measures_of(folder: str | os.PathLike[str]) -> list[str]:
    """The values that ``measure`` takes for this folder. Results of several kinds have none."""
    [(kind, entries), *others] = _entries_by_kind(as_path(folder, "folder")).items()
    return [] if others else _DRAWERS[kind].measures(entries)


def _entries_by_kind(folder: Path) -> dict[str, list[Entry[Any]]]:
    results = [open_result(path) for path in find_results(folder)]
    if not results:
        raise CapError(f"{folder} holds no result ({MANIFEST}). Give a sweep's or probe's folder.")
    kinds: dict[str, list[Entry[Any]]] = {}
    for result in results:
        result.check_finished()
        manifest = result.manifest
        entry = Entry(result, model_name(manifest.model.name), manifest.settings.source, False)
        kinds.setdefault(manifest.kind, []).append(entry)
    # Runs of these kinds differ in many ways, and the catalogue's labels tell them apart.
    for kind in kinds.keys() & {"sweep", "text", "probe"}:
        entries, _ = list_results(type(kinds[kind][0].folder.manifest), [folder])
        kinds[kind] = _without_sizes(entries)
    return kinds


def _without_sizes(entries: list[Entry[Any]]) -> list[Entry[Any]]:
    """A panel gives its n, so a label keeps its sample's size only if two would be confused."""
    short = [replace(e, label=re.sub(r" · sample of [\d,]+", "", e.label)) for e in entries]
    n_before, n_after = (len({(e.label, e.task) for e in each}) for each in (entries, short))
    return short if n_after == n_before else entries
