"""Run a sweep into a result folder, shard by shard, skipping the shards that it already has."""

import os
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cap_core.base.errors import as_path
from cap_core.base.notices import listening, note, tell, warn, warnings_in
from cap_core.base.progress import Progress, silent
from cap_core.base.writing import keep_input
from cap_core.corpora.item_sources import items_for, tell_target_spacing
from cap_core.corpora.items import Item
from cap_core.corpora.own_items import NEEDED
from cap_core.jobs.claiming import check_destination, claim
from cap_core.jobs.parts import Part
from cap_core.models.language_model import LanguageModel
from cap_core.models.loading import load_model
from cap_core.pooling.analysis.stored_summary import store_summary
from cap_core.pooling.running_text.options import TextSettings
from cap_core.pooling.running_text.run import run_text_sweep
from cap_core.pooling.start_token import START_ADDED
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.pooling.sweep.table_defaults import fitted_to_table
from cap_core.pooling.sweep.worker import Plan, Worker, Workers, n_tokens
from cap_core.results.folder import MANIFEST, ResultFolder, open_folder
from cap_core.tables.reading import TableFile


def sweep(
    model: str | os.PathLike[str] | Any,
    *,
    out: str | os.PathLike[str],
    items: str | os.PathLike[str] | Any = None,
    text: str | os.PathLike[str] | None = None,
    device: str = "auto",
    **settings: Any,
) -> Path:
    """Run or resume a sweep, and return its folder.

    Args:
        model: Anything that ``load_model`` takes or returns.
        out: The result folder.
        items: In place of ``task``, a file, a DataFrame or a list of dicts, with the columns that
            the command takes. Or a list of ``(prompt, target)`` or ``(prompt, target, foil)``.
        text: In place of items, a file of running text. The result is what pooling its words or
            phrases costs the model's predictions of that text.
        device: As for ``load_model``.
        settings: The command's other options, such as ``task``, ``layers``, ``protocols``,
            ``targets``, ``controls``, ``columns`` and ``limit``, with ``levels`` for ``--level``.
            A table's ``spans`` are pooled unless ``levels`` is given.
    """
    loaded, folder = None, as_path(out, "out")
    if not isinstance(model, str | os.PathLike):
        loaded = load_model(model, device=device, dtype=settings.get("dtype", "float32"))
        model, settings["dtype"] = loaded.info.name, str(loaded.dtype).removeprefix("torch.")
    if text is not None:
        settings |= {} if items is None else {"items": items}
        file = os.fspath(as_path(text, "text"))
        for_text = TextSettings.checked(model=os.fspath(model), text=file, **settings)
        return run_text_sweep(for_text, folder, device, model=loaded).path
    if items is not None and not isinstance(items, str | os.PathLike):
        items = keep_input("items.json", TableFile.of(items, header=(*NEEDED, "foil")).data)
    table = None if items is None else os.fspath(items)
    checked = SweepSettings.checked(model=os.fspath(model), items=table, **settings)
    return run_sweep(checked, folder, device, model=loaded).path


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
    if (out / MANIFEST).exists():
        open_folder(out, SweepManifest).check_resumable()
    workers = workers or Worker(device, progress, model)
    with listening(tell) as heard:
        if not items:
            settings = fitted_to_table(settings)
            items = items_for(settings, progress, settings.own_columns)
        plan = workers.plan(settings, items, settings.command(out))
        _tell_choices(settings, plan.manifest, items)
        del items
        for text in plan.manifest.warnings:
            warn(text)
    plan = replace(plan, manifest=plan.manifest.model_copy(update={"warnings": warnings_in(heard)}))
    with claim(out, plan.manifest, part) as folder:
        _fill(folder, plan, workers, part, progress)
        if not folder.missing_shards():
            store_summary(folder)
    return folder


def _tell_choices(asked: SweepSettings, manifest: SweepManifest, items: Sequence[Item]) -> None:
    if manifest.model_kind == "causal":
        tell_target_spacing(items, asked)
    if asked.start_token == "auto" and manifest.settings.start_token == "on":
        note(START_ADDED)
    if manifest.site_note:
        note(manifest.site_note)


def _fill(
    folder: ResultFolder[SweepManifest],
    plan: Plan,
    workers: Workers,
    part: Part | None,
    progress: Progress,
) -> None:
    # The job that gets shard 0 differs by sweep, or one job would get every small sweep.
    first = int(plan.manifest.input_sha256[:8], 16)
    sizes = {
        index: n_tokens(shard)
        for index, shard in enumerate(plan.shards)
        if part is None or part.has(first + index)
    }
    missing = [index for index in folder.missing_shards() if index in sizes]
    # Shards run from short prompts to long. Mixing them keeps the estimate of time left honest.
    random.Random(0).shuffle(missing)
    total = sum(sizes.values())
    done = total - sum(sizes[index] for index in missing)

    def advance(unsaved: int) -> None:
        progress(f"Sweeping into {folder.path.name}", done + unsaved, total)

    for index, tables in workers.run(plan, missing, advance):
        if index == 0 and folder.manifest.lists_left_out:
            tables["left_out"] = plan.left_out
        folder.write_shard(index, **tables)
        done += sizes[index]
    advance(0)
