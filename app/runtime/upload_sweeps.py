"""Sweep an uploaded table in the background, within limits, with a way to stop."""

import hashlib
import math
import re
import shutil
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from cap_core.base.errors import CapError
from cap_core.base.notices import Notice, listening
from cap_core.base.progress import Progress
from cap_core.base.settings import PROGRAM
from cap_core.corpora.fetching import locate
from cap_core.corpora.items import Item
from cap_core.corpora.own_items import find_items, iter_items
from cap_core.corpora.resources import SPACY_MODEL
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.reports.kinds import open_result
from cap_core.tables.reading import TableFile

from . import loaders
from .background import IMPORTING, Job
from .model_queue import QUEUE
from .upload_folders import Workspace

if TYPE_CHECKING:
    from cap_core.models.language_model import LanguageModel


class Limits(NamedTuple):
    kilobytes: int
    items: int
    characters: int
    """Of all the prompts together."""
    longest: int
    """The characters of one item."""
    seconds: float


MAX_BYTES = 2_000_000
OWNERS = Limits(MAX_BYTES // 1000, 500, 50_000, 50_000, math.inf)
VISITORS = Limits(100, 50, 4_000, 300, 120)
MOST_IN_LINE = 8
"""Visitors' sweeps, of which one runs at a time."""


class RunningSweep(NamedTuple):
    out: Path
    job: Job[Path]
    heard: list[Notice]
    """What it has said so far."""


_ADVICE = "Upload fewer, or sweep the table from the command line."
_OPTIONAL = ("spans", "parse")
_latest: dict[Workspace, RunningSweep] = {}
_starting, _visitors_turn = threading.Lock(), threading.Lock()


def limits_of(workspace: Workspace) -> Limits:
    return OWNERS if workspace.is_owners else VISITORS


def bounded(file: TableFile, limits: Limits = OWNERS) -> TableFile:
    if len(file.data) > (most := 1000 * limits.kilobytes):
        size = f"{most / 1e6:g} MB" if most >= 1e6 else f"{limits.kilobytes} kB"
        raise CapError(f"This page takes files of up to {size}. {_ADVICE}")
    return replace(file, max_bytes=most)  # which also bounds what a workbook may unpack to


def small_table(file: TableFile, limits: Limits = OWNERS) -> tuple[list[Item], list[str]]:
    """The items, and which of the optional columns they fill."""
    file = bounded(file, limits)
    table, _ = find_items(file)
    rows = [cells for _, cells in islice(table.records(_OPTIONAL), limits.items + 1)]
    columns = [name for name in _OPTIONAL if any(row[name] for row in rows)]
    needed = [name for name in columns if name != "parse"]  # which may go unused
    items = list(islice(iter_items(file, needed), limits.items + 1))
    check_size(items, limits)
    return items, columns


def check_size(items: Sequence[Item], limits: Limits) -> None:
    lengths = list(map(_length, items))
    if len(items) > limits.items or sum(lengths) > limits.characters:
        raise CapError(
            f"This page takes {limits.items} items, with {limits.characters:,} characters of "
            f"prompts in all. {_ADVICE}"
        )
    if (longest := max(lengths)) > limits.longest:
        raise CapError(
            f"Item {lengths.index(longest) + 1} has {longest:,} characters, and this page takes "
            f"{limits.longest}. Shorten it."
        )


def _length(item: Item) -> int:
    """An answer's first word costs nothing more than its prompt does."""
    return len(item.prompt) + sum(max(len(answer) - 20, 0) for answer in (item.target, item.foil))


def destination(workspace: Workspace, file: TableFile, settings: SweepSettings) -> Path:
    """The same for the same table and settings, so that a stopped sweep resumes."""
    name = re.sub(r"[^\w.-]+", "-", settings.folder_name()).lstrip(".")[-80:]
    return workspace.results / f"{name}-{hashlib.sha256(file.data).hexdigest()[:6]}"


def is_finished(out: Path) -> bool:
    """A damaged result is not: running it again mends it."""
    if not out.exists():
        return False
    result = open_result(out)
    return not result.missing_shards() and not result.bad_files()


def latest(workspace: Workspace) -> RunningSweep | None:
    return _latest.get(workspace)


def start(workspace: Workspace, file: TableFile, settings: SweepSettings, out: Path) -> None:
    """Does nothing while another sweep of this workspace runs."""
    heard: list[Notice] = []

    def work(progress: Progress) -> Path:
        model = _loaded(workspace, settings)
        with IMPORTING:
            from cap_core.base.writing import keep_input
            from cap_core.pooling.sweep.run import run_sweep
        draft = out if out.exists() else workspace.drafts / out.name
        with nullcontext() if workspace.is_owners else _in_turn(progress), listening(heard.append):
            path = (
                keep_input(file.name, file.data)
                if workspace.is_owners
                else str(workspace.keep(file))
            )
            kept = settings.model_copy(update={"items": path})
            run_sweep(
                kept, draft, progress=_giving_way(progress, limits_of(workspace)), model=model
            )
        out.parent.mkdir(parents=True, exist_ok=True)
        if draft != out:
            shutil.move(draft, out)
        workspace.tidy()
        return out

    with _starting:
        running = {each for each, sweeping in _latest.items() if sweeping.job.running}
        if workspace in running:
            return
        if not workspace.is_owners and sum(not each.is_owners for each in running) >= MOST_IN_LINE:
            raise CapError(f"{MOST_IN_LINE} sweeps are already waiting. Try again in a minute.")
        for gone in [each for each in _latest.keys() - running if not each.folder.exists()]:
            del _latest[gone]
        _latest[workspace] = RunningSweep(out, job := Job("Loading the model", work), heard)
        job.start()


def _loaded(workspace: Workspace, settings: SweepSettings) -> "LanguageModel":
    """The live page shares it."""
    if settings.uses_parser and not (
        workspace.is_owners or loaders.PARSER.result or locate(SPACY_MODEL)
    ):
        raise CapError(f"Phrases need the parser. The owner can fetch it with “{PROGRAM} data”.")
    try:
        if settings.uses_parser:
            loaders.PARSER.wait()
        return loaders.language_model(settings.model).wait()
    except CapError:  # it may name the server's paths
        if workspace.is_owners:
            raise
        raise CapError("Loading the model failed. Ask the person who runs this app.") from None


@contextmanager
def _in_turn(progress: Progress) -> Iterator[None]:
    while not _visitors_turn.acquire(timeout=0.5):
        progress("Waiting for other people’s sweeps", 0, None)
    try:
        yield
    finally:
        _visitors_turn.release()


def _giving_way(progress: Progress, limits: Limits) -> Progress:
    """Between its batches, a sweep waits for those who want an answer now. That time is free."""
    deadline = time.monotonic() + limits.seconds

    def report(what: str, done: int, total: int | None) -> None:
        nonlocal deadline
        progress(what, done, total)
        if (paused := time.monotonic()) > deadline:
            raise CapError(
                f"A visitor’s sweep stops after {limits.seconds:g} seconds. Run it again to go on "
                "from where it was."
            )
        QUEUE.give_way()
        deadline += time.monotonic() - paused

    return report
