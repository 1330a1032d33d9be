"""Sweep an uploaded table in the background, one at a time, with a way to stop."""

import hashlib
import re
import shutil
from dataclasses import replace
from itertools import islice
from pathlib import Path

from cap_core.corpora.item import Item
from cap_core.corpora.own_items import iter_items, read_items
from cap_core.corpora.tables import TableFile, read_table
from cap_core.errors import CapError
from cap_core.progress import Progress
from cap_core.results.sweep_manifest import SweepSettings
from cap_core.settings import PROGRAM, home, results_folder

from . import loaders
from .background import Job

MAX_BYTES = 2_000_000
MAX_ITEMS = 500
MAX_CHARACTERS = 50_000

_OPTIONAL = ("spans", "parse")
_jobs: dict[Path, Job[Path]] = {}


def small_table(file: TableFile) -> tuple[list[Item], list[str]]:
    """The items, and which of the optional columns they fill."""
    advice = f"Upload fewer, or run “{PROGRAM} sweep --items FILE”."
    if len(file.data) > MAX_BYTES:
        raise CapError(f"This page takes files of up to {MAX_BYTES / 1e6:.0f} MB. {advice}")
    file = replace(file, max_bytes=MAX_BYTES)  # which also bounds what a workbook may unpack to
    table = read_table(file, ["prompt", "target"])
    rows = [cells for _, cells in islice(table.records(_OPTIONAL), MAX_ITEMS + 1)]
    columns = [name for name in _OPTIONAL if any(row[name] for row in rows)]
    needed = [name for name in columns if name != "parse"]  # which may go unused
    items = list(islice(iter_items(file, needed), MAX_ITEMS + 1))
    if len(items) > MAX_ITEMS or sum(len(item.prompt) for item in items) > MAX_CHARACTERS:
        raise CapError(
            f"This page takes {MAX_ITEMS} items, with {MAX_CHARACTERS:,} characters of prompts "
            f"in all. {advice}"
        )
    return items, columns


def destination(file: TableFile, settings: SweepSettings) -> Path:
    """The same for the same table and settings, so that a stopped sweep resumes."""
    name = re.sub(r"[^\w.-]+", "-", settings.folder_name()).lstrip(".")[-80:]
    return results_folder() / f"{name}-{hashlib.sha256(file.data).hexdigest()[:6]}"


def running() -> Job[Path] | None:
    return next((job for job in list(_jobs.values()) if job.running), None)


def job_for(out: Path) -> Job[Path] | None:
    return _jobs.get(out)


def start(file: TableFile, settings: SweepSettings, out: Path) -> None:
    def work(progress: Progress) -> Path:
        # Made out of sight, so that no page lists it while it is unfinished.
        draft = home() / "uploads" / out.name
        loaders.sweep_items(read_items(file, settings.own_columns), settings, draft, progress)
        out.parent.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(draft, out))

    if running() is None:
        _jobs.clear()
        _jobs[out] = Job("Loading the model", work)
        _jobs[out].start()
