"""Run a sweep into a result folder, shard by shard, skipping the shards that it already has."""

import os
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cap_core.corpora.item import Item
from cap_core.jobs.items import items_for
from cap_core.jobs.part import Part
from cap_core.jobs.worker import Plan, Worker, Workers
from cap_core.models.language_model import LanguageModel
from cap_core.models.loading import load_model
from cap_core.progress import Progress, silent
from cap_core.results.folder import MANIFEST, ResultFolder, check_destination, claim, open_result
from cap_core.results.sweep_manifest import SweepManifest, SweepSettings


def sweep(
    model: str | os.PathLike[str] | Any,
    *,
    out: str | os.PathLike[str],
    items: str | os.PathLike[str] | None = None,
    device: str = "auto",
    **settings: Any,
) -> Path:
    """Run or resume a sweep, and return its folder.

    Args:
        model: Anything that ``load_model`` takes or returns.
        out: The result folder.
        items: A file with the columns ``prompt`` and ``target``, in place of ``task``.
        device: As for ``load_model``.
        settings: The command's other options, such as ``task``, ``layers``, ``protocols``,
            ``site`` and ``limit``, with ``levels`` for ``--level``.
    """
    loaded = None
    if not isinstance(model, str | os.PathLike):
        loaded = load_model(model, device=device, dtype=settings.get("dtype", "float32"))
        model, settings["dtype"] = loaded.info.name, str(loaded.dtype).removeprefix("torch.")
    file = None if items is None else os.fspath(items)
    checked = SweepSettings.checked(model=os.fspath(model), items=file, **settings)
    return run_sweep(checked, Path(out), device, model=loaded).path


def run_sweep(
    settings: SweepSettings,
    out: Path,
    device: str = "auto",
    progress: Progress = silent,
    *,
    model: LanguageModel | None = None,
    items: Sequence[Item] | None = None,
    part: Part | None = None,
    workers: Workers | None = None,
) -> ResultFolder[SweepManifest]:
    """Fill the folder's missing shards.

    Args:
        model: In place of the one that the settings name, if the caller has it.
        items: Likewise.
        part: Do only this share of the shards.
        workers: Who does the work, if not this process.
    """
    check_destination(out)
    items = items or items_for(settings, progress, settings.own_columns)
    if _stored_without_tags(out):
        items = [replace(item, tags=()) for item in items]
    workers = workers or Worker(device, progress, model)
    plan = workers.plan(settings, items, settings.command(out))
    del items
    with claim(out, plan.manifest, f"-{part.number}-of-{part.count}" if part else "") as folder:
        _fill(folder, plan, workers, part, progress)
    return folder


def _stored_without_tags(out: Path) -> bool:
    """A manifest that names no site is of a run that ignored the tags. It is resumed as it was."""
    stored = open_result(out).manifest if (out / MANIFEST).exists() else None
    return stored is not None and "site" not in stored.settings.model_fields_set


def _fill(
    folder: ResultFolder[SweepManifest],
    plan: Plan,
    workers: Workers,
    part: Part | None,
    progress: Progress,
) -> None:
    # Each sweep starts dealing at another job, so that a recipe's small sweeps keep all busy.
    first = int(plan.manifest.input_sha256[:8], 16)
    sizes = {
        index: sum(len(question.ids) for question in shard)
        for index, shard in enumerate(plan.shards)
        if part is None or part.has(first + index)
    }
    missing = [index for index in folder.missing_shards() if index in sizes]
    # Shards run from short prompts to long. Mixing them keeps the estimate of time left honest.
    random.Random(0).shuffle(missing)
    total = sum(sizes.values())
    done = total - sum(sizes[index] for index in missing)

    def tick() -> None:
        progress(f"Sweeping into {folder.path.name}", done, total)

    for index, tables in workers.run(plan, missing, tick):
        folder.write_shard(index, **tables)
        done += sizes[index]
    tick()
