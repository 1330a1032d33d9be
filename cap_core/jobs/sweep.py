"""Run a sweep into a result folder, shard by shard, skipping the shards that it already has."""

import hashlib
import json
import os
import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cap_core.corpora.item import Item
from cap_core.jobs.items import items_for
from cap_core.jobs.questions import select_questions
from cap_core.models.language_model import LanguageModel
from cap_core.models.loading import load_model, load_named
from cap_core.models.tokenizer import Tokenizer
from cap_core.pooling.choices import check_layers
from cap_core.pooling.information import InformationMeter
from cap_core.pooling.items import ItemScorer, Question
from cap_core.progress import Progress, silent
from cap_core.results.folder import MANIFEST, ResultFolder, check_destination, claim, open_result
from cap_core.results.sweep_manifest import GIVEN_PARSES, SweepManifest, SweepSettings
from cap_core.text.parsers import get_parser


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
) -> ResultFolder[SweepManifest]:
    """``model`` and ``items`` stand in for what the settings name, if the caller has them."""
    check_destination(out)
    items = items or items_for(settings, progress, settings.own_columns)
    if _stored_without_tags(out):
        items = [replace(item, tags=()) for item in items]
    model = model or load_named(settings.model, device, settings.dtype, progress)[1]
    check_layers(settings.layers or (), model.info.n_layers)
    tokenizer = model.tokenizer.framed(settings.start_token, settings.chat_template)
    parser_name = settings.parser if settings.needs_parse else None
    parser = get_parser(parser_name, progress) if parser_name not in (None, GIVEN_PARSES) else None

    progress("Tokenising the items", 0, None)
    questions, counts = select_questions(tokenizer, items, settings, model.seen)
    del items
    size = settings.shard_size
    shards = [questions[start : start + size] for start in range(0, len(questions), size)]
    manifest = SweepManifest(
        settings=settings,
        method=settings.method(fine_tuned=bool(model.seen)),
        template=str(settings.wording) if settings.wording else None,
        model=model.info,
        parser=parser.name if parser else parser_name,
        input_sha256=_fingerprint(questions, tokenizer, settings),
        counts=counts,
        n_shards=len(shards),
        device=model.device.type,
        command=settings.command(out),
    )
    with claim(out, manifest) as folder:
        meter = None
        if settings.information and folder.missing_shards():
            progress("Reading the panel of items", 0, None)
            meter = InformationMeter(model, questions, settings.seed)
        _fill(folder, shards, ItemScorer(model, tokenizer, parser, settings), meter, progress)
    return folder


def _stored_without_tags(out: Path) -> bool:
    """A manifest that names no site is of a run that ignored the tags. It is resumed as it was."""
    stored = open_result(out).manifest if (out / MANIFEST).exists() else None
    return stored is not None and "site" not in stored.settings.model_fields_set


def _fingerprint(
    questions: Sequence[Question], tokenizer: Tokenizer, settings: SweepSettings
) -> str:
    described: list[object] = []
    for question in questions:
        item = question.item
        own = (item.spans, item.brackets, item.tags)
        described.append((item.key, item.prompt, question.target_id, *(own if any(own) else ())))
    if settings.chat_template:
        described.append((tokenizer.frame.before, tokenizer.frame.after))
    return hashlib.sha256(json.dumps(described).encode()).hexdigest()


def _fill(
    folder: ResultFolder[SweepManifest],
    shards: Sequence[Sequence[Question]],
    scorer: ItemScorer,
    meter: InformationMeter | None,
    progress: Progress,
) -> None:
    missing = folder.missing_shards()
    # Shards run from short prompts to long. Mixing them keeps the estimate of time left honest.
    random.Random(0).shuffle(missing)
    sizes = [sum(len(question.ids) for question in shard) for shard in shards]
    done = sum(sizes) - sum(sizes[index] for index in missing)

    def tick() -> None:
        progress(f"Sweeping into {folder.path.name}", done, sum(sizes))

    all_items = folder.manifest.settings.all_items
    for index in missing:
        tick()
        shard = shards[index]
        items = scorer.clean_rows(shard, tick)
        chosen = [q for q, row in zip(shard, items, strict=True) if all_items or row["correct"]]
        asked = scorer.groupings(chosen)
        tables = {"items": items, "pooled": list(scorer.pooled_rows(asked, tick))}
        if meter:
            tables["lens"] = list(meter.lens_rows(shard, tick))
            tables["redundancy"] = list(meter.redundancy_rows(asked))
        folder.write_shard(index, **tables)
        done += sizes[index]
    tick()
