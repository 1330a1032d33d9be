"""The shipped results and the user's own, side by side."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from cap_core.errors import CapError
from cap_core.results.folder import ResultFolder, find_results, open_result
from cap_core.settings import ASSETS, home

SHIPPED = ASSETS / "results"


@dataclass(frozen=True)
class Entry:
    folder: ResultFolder
    label: str
    """The model, and whatever sets this run apart. Runs of one label never share a curve."""
    task: str
    """A task's name, or that of the user's file."""
    shipped: bool


def list_results() -> tuple[list[Entry], dict[Path, str]]:
    """The finished results, shipped ones first, and the reason why each other one is left out."""
    entries: list[Entry] = []
    skipped: dict[Path, str] = {}
    curves: Counter[tuple[str, str, str]] = Counter()
    for root in (SHIPPED, home() / "results"):
        for path in find_results(root):
            try:
                folder = open_result(path)
                folder.check_finished()
            except CapError as error:
                skipped[path] = str(error)
                continue
            settings = folder.manifest.settings
            label = _label(folder)
            if any(curves[label, settings.source, level] for level in settings.levels):
                label += f" · {path.relative_to(root).as_posix()}"
            curves.update((label, settings.source, level) for level in settings.levels)
            entries.append(Entry(folder, label, settings.source, root == SHIPPED))
    return entries, skipped


def _label(folder: ResultFolder) -> str:
    settings, counts = folder.manifest.settings, folder.manifest.counts
    details = {
        f"sample of {counts.scored:,}": counts.scored < counts.candidates - counts.left_out,
        f"depth {settings.depth}": settings.depth != 1,
        "last token joined": settings.join_last_token,
        f"seed {settings.seed}": settings.seed != 0,
        settings.dtype: settings.dtype != "float32",
    }
    return " · ".join([Path(folder.manifest.model.name).name, *filter(details.get, details)])
