"""Sweep an uploaded table in the background, one at a time, with a way to stop."""

import hashlib
import re
import shutil
from dataclasses import replace
from itertools import islice
from pathlib import Path

from cap_core.base.errors import CapError
from cap_core.base.notices import Notice, listening
from cap_core.base.progress import Progress
from cap_core.base.settings import PROGRAM, home, results_folder
from cap_core.base.tables.reading import TableFile
from cap_core.corpora.items import Item
from cap_core.corpora.own_items import find_items, iter_items
from cap_core.results.folder import open_result
from cap_core.spec.sweep import GIVEN_PARSES, SweepSettings

from . import loaders
from .background import IMPORTING, Job

MAX_BYTES = 2_000_000
MAX_ITEMS = 500
MAX_CHARACTERS = 50_000

_ADVICE = f"Upload fewer, or run “{PROGRAM} sweep --items FILE”."
_OPTIONAL = ("spans", "parse")
_jobs: dict[Path, Job[Path]] = {}
heard: list[Notice] = []
"""What the running sweep has said so far."""


def bounded(file: TableFile) -> TableFile:
    if len(file.data) > MAX_BYTES:
        raise CapError(f"This page takes files of up to {MAX_BYTES / 1e6:.0f} MB. {_ADVICE}")
    return replace(file, max_bytes=MAX_BYTES)  # which also bounds what a workbook may unpack to


def small_table(file: TableFile) -> tuple[list[Item], list[str]]:
    """The items, and which of the optional columns they fill."""
    table, _ = find_items(file := bounded(file))
    rows = [cells for _, cells in islice(table.records(_OPTIONAL), MAX_ITEMS + 1)]
    columns = [name for name in _OPTIONAL if any(row[name] for row in rows)]
    needed = [name for name in columns if name != "parse"]  # which may go unused
    items = list(islice(iter_items(file, needed), MAX_ITEMS + 1))
    if len(items) > MAX_ITEMS or sum(map(_length, items)) > MAX_CHARACTERS:
        raise CapError(
            f"This page takes {MAX_ITEMS} items, with {MAX_CHARACTERS:,} characters of prompts "
            f"in all. {_ADVICE}"
        )
    return items, columns


def _length(item: Item) -> int:
    """An answer's first word costs nothing more than its prompt does."""
    return len(item.prompt) + sum(max(len(answer) - 20, 0) for answer in (item.target, item.foil))


def destination(file: TableFile, settings: SweepSettings) -> Path:
    """The same for the same table and settings, so that a stopped sweep resumes."""
    name = re.sub(r"[^\w.-]+", "-", settings.folder_name()).lstrip(".")[-80:]
    return results_folder() / f"{name}-{hashlib.sha256(file.data).hexdigest()[:6]}"


def is_finished(out: Path) -> bool:
    """A damaged result is not: running it again mends it."""
    if not out.exists():
        return False
    result = open_result(out)
    return not result.missing_shards() and not result.bad_files()


def running() -> Job[Path] | None:
    return next((job for job in list(_jobs.values()) if job.running), None)


def job_for(out: Path) -> Job[Path] | None:
    return _jobs.get(out)


def start(file: TableFile, settings: SweepSettings, out: Path) -> None:
    def work(progress: Progress) -> Path:
        # Made out of sight, so that no page lists it while it is unfinished.
        draft = out if out.exists() else home() / "uploads" / out.name
        model = loaders.language_model(settings.model).wait()  # which the live page shares
        if settings.needs_parse and settings.parser != GIVEN_PARSES:
            loaders.PARSER.wait()
        with IMPORTING:
            from cap_core.jobs.items import keep_input
            from cap_core.jobs.sweep import run_sweep
        kept = settings.model_copy(update={"items": keep_input(file.name, file.data)})
        with listening(heard.append):
            run_sweep(kept, draft, progress=progress, model=model)
        out.parent.mkdir(parents=True, exist_ok=True)
        return out if draft == out else Path(shutil.move(draft, out))

    if running() is None:
        _jobs.clear()
        heard.clear()
        _jobs[out] = Job("Loading the model", work)
        _jobs[out].start()
