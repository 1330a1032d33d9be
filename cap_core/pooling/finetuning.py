"""Fine-tune a model on a fifth of a task's prompts, into a folder that ``sweep`` takes."""

import hashlib
import json
import shutil
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from cap_core.base.errors import CapError
from cap_core.base.notices import warn
from cap_core.base.progress import Progress, silent
from cap_core.base.writing import exclusive, write_atomically
from cap_core.corpora.item_sources import items_for, tell_target_spacing
from cap_core.corpora.items import Item, all_digests, prompt_digest, split_prompts
from cap_core.jobs.claiming import check_destination, check_same_settings
from cap_core.models import training
from cap_core.models.files import ModelFiles, fetch_model, is_damaged, missing_part
from cap_core.models.loading import load_named
from cap_core.models.provenance import TUNING_FILE, Tuning, read_tuning
from cap_core.models.tokenizer import Tokenizer
from cap_core.models.tuning_options import TuningSettings
from cap_core.pooling.spans import segment


def run_tuning(
    settings: TuningSettings, out: Path, device: str = "auto", progress: Progress = silent
) -> Tuning:
    """A finished folder is left as it is, an unfinished one resumed, and a damaged one redone."""
    check_destination(out, TUNING_FILE, "a fine-tuned model")
    if device.startswith("cuda:") and device != "cuda:0":
        raise CapError(
            "The Trainer always uses the first GPU that it sees. "
            f"Set CUDA_VISIBLE_DEVICES={device[5:]} and use --device cuda."
        )
    if settings.lora_rank:
        training.check_lora()
    items = items_for(settings, progress)
    tell_target_spacing(items, settings)
    copies = 1 if settings.lora_rank else 4  # the weights, their gradients and Adam's two moments
    # A step is mostly too small to change a weight in bfloat16, so only frozen ones are held in it.
    held_in = settings.dtype if settings.lora_rank else "float32"
    model = load_named(settings.model, device, held_in, progress, copies)
    tokenizer = model.tokenizer.framed(
        settings.start_token, settings.chat_template, settings.prefill
    )

    parts = seen_items(items, settings.seed)
    train, validation = (examples_of(tokenizer, part, settings) for part in parts)
    if not train or not validation:
        raise CapError(
            f"The {len(items):,} items give {len(train):,} to train on and {len(validation):,} to "
            "validate on. Add items. Or use --train-on all if targets have several tokens."
        )
    fingerprint = json.dumps([[example.ids for example in part] for part in (train, validation)])
    wanted = Tuning(
        settings=settings,
        original=model.info,
        input_sha256=hashlib.sha256(fingerprint.encode()).hexdigest(),
        n_train=len(train),
        n_validation=len(validation),
        device=model.device.type,
        command=settings.command(out),
        seen=tuple(sorted(model.seen.union(*map(all_digests, chain(*parts))))),
    )
    with exclusive(out):
        tuning = read_tuning(out) or _write(out, wanted)
        _check_same(out, tuning, wanted)
        saved = ModelFiles(out.name, out, from_hub=False)
        if tuning.validation_losses is not None and (problem := _fault(saved, tuning)):
            warn(f"{problem}, so the model is trained again.")
            tuning = _write(out, wanted)
        if tuning.validation_losses is None:
            source = fetch_model(settings.model, revision=model.info.revision).folder
            try:
                losses = training.train(
                    model.module, source, train, validation, settings, out, progress
                )
            except training.Diverged:  # leave the folder free for other settings
                shutil.rmtree(training.checkpoints(out), ignore_errors=True)
                (out / TUNING_FILE).unlink()
                raise
            done = {"validation_losses": losses, "revision": saved.revision()}
            tuning = _write(out, tuning.model_copy(update=done))
        shutil.rmtree(training.checkpoints(out), ignore_errors=True)
    return tuning


def seen_items(items: Sequence[Item], seed: int) -> list[list[Item]]:
    """Those to train on, and those to validate on."""
    split = split_prompts(items, seed)
    return [[item for item in items if prompt_digest(item) in part] for part in split]


def examples_of(
    tokenizer: Tokenizer, items: Sequence[Item], settings: TuningSettings
) -> list[training.TrainingText]:
    if tokenizer.kind != "causal" or any(item.whole for item in items):
        raise CapError(
            "Fine-tuning takes a decoder, such as GPT-2, and prompts with targets. It takes no "
            "masked model, no T5 and no pairs of sentences."
        )
    prompts, written = [i.prompt for i in items], [i.spaced_target for i in items]
    targets = tokenizer.target_ids(
        prompts, written, settings.joint_rule, settings.train_on == "all"
    )
    kept = [
        (item, target)
        for item, target in zip(items, targets, strict=True)
        if len(target) == 1 or (target and settings.train_on == "all")
    ]
    found, examples = segment([item for item, _ in kept], tokenizer.encode), []
    for (item, target), segmented in zip(kept, found, strict=True):
        ids = segmented.tokens.ids + target
        with item.named():
            tokenizer.check_length(len(ids))
        n_learned = len(target) if settings.loss_on == "answer" else len(ids) - 1
        examples.append(training.TrainingText(ids, n_learned))
    return examples


def _fault(saved: ModelFiles, tuning: Tuning) -> str | None:
    if damaged := next(filter(is_damaged, sorted(saved.folder.iterdir())), None):
        return f"{damaged} is damaged"
    if missing := missing_part(saved.folder):
        return f"{saved.folder} lacks {missing}"
    if tuning.revision not in (None, saved.revision()):
        return f"The files in {saved.folder} are damaged or foreign"
    return None


def _write(out: Path, tuning: Tuning) -> Tuning:
    write_atomically(out / TUNING_FILE, f"{tuning.model_dump_json(indent=2)}\n".encode())
    return tuning


def _check_same(out: Path, found: Tuning, wanted: Tuning) -> None:
    old, new = (
        tuning.settings.model_dump(exclude={"model", "items", "columns"})
        | {"model revision": tuning.original.revision, "input hash": tuning.input_sha256}
        for tuning in (found, wanted)
    )
    check_same_settings(out, "a model", old, new)
