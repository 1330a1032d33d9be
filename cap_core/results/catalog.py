"""The shipped results and the user's own, side by side."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic

from cap_core.errors import CapError
from cap_core.results.folder import M, ResultFolder, find_results, open_result
from cap_core.results.probe_manifest import ProbeManifest
from cap_core.results.sweep_manifest import SweepManifest
from cap_core.settings import ASSETS, home

SHIPPED = ASSETS / "results"


@dataclass(frozen=True)
class Entry(Generic[M]):
    folder: ResultFolder[M]
    label: str
    """The model, and whatever sets this run apart. Runs of one label never share a curve."""
    task: str
    """The name of the task, the corpus or the user's file."""
    shipped: bool


def list_results(kind: type[M]) -> tuple[list[Entry[M]], dict[Path, str]]:
    """The finished results, shipped ones first, and the reason why each other one is left out."""
    entries: list[Entry[M]] = []
    skipped: dict[Path, str] = {}
    taken: set[tuple[str, ...]] = set()
    for root in (SHIPPED, home() / "results"):
        for path in find_results(root):
            try:
                folder = open_result(path)
                if not isinstance(folder.manifest, kind):
                    continue
                folder.check_finished()
            except CapError as error:
                skipped[path] = str(error)
                continue
            label, parts = _describe(folder)
            if any((label, *part) in taken for part in parts):
                label += f" · {path.relative_to(root).as_posix()}"
            taken.update((label, *part) for part in parts)
            entries.append(Entry(folder, label, folder.manifest.settings.source, root == SHIPPED))
    return entries, skipped


def _describe(folder: ResultFolder[Any]) -> tuple[str, list[tuple[str, ...]]]:
    """A run's label, and the parts in which it may differ from other runs that have that label."""
    manifest: SweepManifest | ProbeManifest = folder.manifest
    settings, counts = manifest.settings, manifest.counts
    parts: list[tuple[str, ...]] = [()]
    if isinstance(manifest, SweepManifest):
        parts = [(settings.source, level) for level in manifest.settings.levels]
        details = {
            f"depth {manifest.settings.depth}": manifest.settings.depth != 1,
            "last token joined": manifest.settings.join_last_token,
        }
    else:
        n_layers = len({view.layer for view in manifest.views})
        details = {settings.source: manifest.settings.own_text, f"{n_layers} layers": n_layers > 1}
    details |= {
        f"sample of {counts.scored:,}": counts.scored < counts.candidates - counts.left_out,
        f"seed {settings.seed}": settings.seed != 0,
        settings.dtype: settings.dtype != "float32",
    }
    return " · ".join([Path(manifest.model.name).name, *filter(details.get, details)]), parts
