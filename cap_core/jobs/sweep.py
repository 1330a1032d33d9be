"""Run a sweep into a result folder, shard by shard, skipping the shards that it already has."""

import hashlib
import json
import os
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from cap_core.corpora.fetching import fetch
from cap_core.corpora.item import Item
from cap_core.corpora.own_items import read_items
from cap_core.corpora.resources import WORDNET
from cap_core.corpora.tasks import TASKS, task_items
from cap_core.corpora.wordnet import read_wordnet
from cap_core.errors import CapError
from cap_core.models.files import fetch_model
from cap_core.models.language_model import LanguageModel
from cap_core.models.loading import load_model
from cap_core.pooling.choices import check_layers
from cap_core.pooling.items import ItemScorer, Question
from cap_core.progress import Progress, silent
from cap_core.results.folder import ResultFolder, check_destination, claim
from cap_core.results.manifest import Counts
from cap_core.results.sweep_manifest import SweepManifest, SweepSettings
from cap_core.text.prompts import continuation
from cap_core.text.segment import PARSED_LEVELS
from cap_core.text.tree import Parser


def sweep(
    model: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str],
    items: str | os.PathLike[str] | None = None,
    device: str = "auto",
    **settings: Any,
) -> Path:
    """Run or resume a sweep, and return its folder.

    Args:
        model: A hub name or a local folder.
        out: The result folder.
        items: A file with the columns ``prompt`` and ``target``, in place of ``task``.
        device: As for ``load_model``.
        settings: ``task``, ``levels``, ``layers``, ``protocols``, ``depth``, ``join_last_token``,
            ``all_items``, ``limit``, ``seed``, ``dtype`` and ``shard_size``, as for the command.
    """
    file = None if items is None else os.fspath(items)
    checked = SweepSettings.checked(model=os.fspath(model), items=file, **settings)
    return run_sweep(checked, Path(out), device).path


def run_sweep(
    settings: SweepSettings, out: Path, device: str = "auto", progress: Progress = silent
) -> ResultFolder[SweepManifest]:
    check_destination(out)
    items = _read_items(settings, progress)
    fetch_model(settings.model, progress)
    progress(f"Loading {settings.model}", 0, None)
    model = load_model(settings.model, device=device, dtype=settings.dtype)
    check_layers(settings.layers or (), model.info.n_layers)
    parser = _parser(settings, progress)

    progress("Tokenising the items", 0, None)
    questions, counts = select_questions(model, items, settings)
    size = settings.shard_size
    shards = [questions[start : start + size] for start in range(0, len(questions), size)]
    fingerprint = json.dumps([(q.item.key, q.item.prompt, q.target_id) for q in questions])
    manifest = SweepManifest(
        settings=settings,
        template=TASKS[settings.task].prompt("{}") if settings.task else None,
        model=model.info,
        parser=parser.name if parser else None,
        input_sha256=hashlib.sha256(fingerprint.encode()).hexdigest(),
        counts=counts,
        n_shards=len(shards),
        device=model.device.type,
        command=settings.command(out),
    )
    with claim(out, manifest) as folder:
        _fill(folder, shards, ItemScorer(model, parser, settings), progress)
    return folder


def select_questions(
    model: LanguageModel, items: Sequence[Item], settings: SweepSettings
) -> tuple[list[Question], Counts]:
    """The items with one-token targets, sampled down to the limit.

    They are sorted by length and prompt, so that batches are full and equal prompts run once.
    """
    targets = model.tokenizer.next_ids(
        [item.prompt for item in items],
        [continuation(item.prompt, item.target) for item in items],
    )
    kept = [(item, id_) for item, id_ in zip(items, targets, strict=True) if id_ is not None]
    left_out = len(items) - len(kept)
    if not kept:
        raise CapError(
            f"All {len(items):,} items were left out: no target is a single token for "
            f"{settings.model}. Use shorter targets, or another model."
        )
    if settings.limit is not None and settings.limit < len(kept):
        kept = random.Random(settings.seed).sample(kept, settings.limit)
    questions = []
    for item, target_id in kept:
        try:
            questions.append(Question(item, target_id, len(model.tokenizer.encode(item.prompt))))
        except CapError as error:
            raise CapError(f"Item {item.key} ({item.prompt[:40]!r}…): {error}") from None
    questions.sort(key=lambda q: (q.n_tokens, q.item.prompt, q.item.key))
    return questions, Counts(candidates=len(items), left_out=left_out, scored=len(questions))


def _fill(
    folder: ResultFolder[SweepManifest],
    shards: Sequence[Sequence[Question]],
    scorer: ItemScorer,
    progress: Progress,
) -> None:
    missing = folder.missing_shards()
    # Shards run from short prompts to long. Mixing them keeps the estimate of time left honest.
    random.Random(0).shuffle(missing)
    sizes = [sum(question.n_tokens for question in shard) for shard in shards]
    done = sum(sizes) - sum(sizes[index] for index in missing)

    def advance(tokens: int) -> None:
        nonlocal done
        done += tokens
        progress(f"Sweeping into {folder.path.name}", done, sum(sizes))

    advance(0)
    for index in missing:
        items, pooled = scorer.score(shards[index], advance)
        folder.write_shard(index, items=items, pooled=pooled)


def _read_items(settings: SweepSettings, progress: Progress) -> list[Item]:
    if settings.task is None:
        return read_items(Path(str(settings.items)))
    path = fetch(WORDNET, progress).path
    progress("Reading WordNet", 0, None)
    return list(task_items(TASKS[settings.task], read_wordnet(path)))


def _parser(settings: SweepSettings, progress: Progress) -> Parser | None:
    if PARSED_LEVELS.isdisjoint(settings.levels):
        return None
    from cap_core.text.spacy_parser import default_parser  # spaCy takes seconds to import

    return default_parser(progress)
