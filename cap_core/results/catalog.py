"""The shipped results and the user's own, side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from cap_core.errors import CapError
from cap_core.results.folder import M, ResultFolder, find_results, open_result
from cap_core.results.names import file_name
from cap_core.results.probe_manifest import ProbeManifest
from cap_core.results.sweep_manifest import SweepManifest
from cap_core.settings import ASSETS, results_folder

SHIPPED = ASSETS / "results"


@dataclass(frozen=True)
class Entry(Generic[M]):
    folder: ResultFolder[M]
    label: str
    """The model, and whatever sets this run apart. Runs of one label never share a curve."""
    task: str
    """The name of the task, the corpus or the user's file."""
    shipped: bool


def default_roots() -> tuple[Path, ...]:
    return SHIPPED, results_folder()


def list_results(
    kind: type[M], roots: Sequence[Path] | None = None
) -> tuple[list[Entry[M]], dict[Path, str]]:
    """The finished results, shipped ones first, and the reason why each other one is left out."""
    entries: list[Entry[M]] = []
    skipped: dict[Path, str] = {}
    taken: set[tuple[str, ...]] = set()
    for root in roots or default_roots():
        for path in find_results(root):
            try:
                folder = open_result(path)
                if not isinstance(folder.manifest, kind):
                    continue
                folder.check_finished()
            except CapError as error:
                skipped[path] = str(error)
                continue
            label, parts = _describe(folder, root == SHIPPED)
            if any((label, *part) in taken for part in parts):
                label += f" · {path.relative_to(root).as_posix()}"
            taken.update((label, *part) for part in parts)
            entries.append(Entry(folder, label, folder.manifest.settings.source, root == SHIPPED))
    return entries, skipped


def entry_of(folder: ResultFolder[M]) -> Entry[M]:
    return Entry(folder, _describe(folder, False)[0], folder.manifest.settings.source, False)


def _describe(folder: ResultFolder[Any], shipped: bool) -> tuple[str, list[tuple[str, ...]]]:
    """A run's label, and the parts in which it may differ from other runs that have that label."""
    manifest: SweepManifest | ProbeManifest = folder.manifest
    settings, counts, origin = manifest.settings, manifest.counts, manifest.model.tuned_from
    sampled = counts.scored < counts.candidates - counts.left_out
    parts: list[tuple[str, ...]] = [()]
    details = {}
    if origin:
        details["fine-tuned" + f" on {origin.source}" * (origin.source != settings.source)] = True
    if isinstance(manifest, SweepManifest):
        parts = [(settings.source, level) for level in manifest.settings.levels]
        details |= dict.fromkeys(manifest.settings.departures(), True)
        details["held out"] = manifest.settings.held_out and not origin
        if shipped:  # their samples differ in size by task, and one label should cover all tasks
            details["controls"], sampled = manifest.settings.information, False
    else:
        n_layers = len({view.layer for view in manifest.views})
        details |= {settings.source: manifest.settings.own_text, f"{n_layers} layers": n_layers > 1}
    details |= {
        f"sample of {counts.scored:,}": sampled,
        f"seed {settings.seed}": settings.seed != 0,
        settings.dtype: settings.dtype != "float32",
    }
    name = file_name((origin or manifest.model).name)
    return " · ".join([name, *filter(details.get, details)]), parts
