"""Sweep running text into a result folder, skipping the shards that it already has."""

import random
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from cap_core.base.errors import CapError
from cap_core.base.notices import listening, tell, warnings_in
from cap_core.base.progress import Progress, silent
from cap_core.jobs.claiming import check_destination, claim
from cap_core.jobs.parts import Part
from cap_core.models.language_model import LanguageModel
from cap_core.models.layers import check_layers
from cap_core.models.loading import load_named
from cap_core.parsers.by_name import get_parser
from cap_core.pooling.running_text.checks import check_text
from cap_core.pooling.running_text.manifest import TextManifest
from cap_core.pooling.running_text.options import TextSettings
from cap_core.pooling.running_text.scoring import WindowScorer
from cap_core.pooling.running_text.windows import Windows, check_source, windows_of
from cap_core.pooling.sweep.early_warnings import warn_of_hooks
from cap_core.results.folder import ResultFolder
from cap_core.results.manifest import Counts
from cap_core.text.boundaries import ICU

_CHECKED_WINDOWS = 20


def run_text_sweep(
    settings: TextSettings,
    out: Path,
    device: str = "auto",
    progress: Progress = silent,
    *,
    model: LanguageModel | None = None,
    part: Part | None = None,
) -> ResultFolder[TextManifest]:
    """Fill the folder's missing shards.

    Args:
        model: In place of the one that the settings name, if the caller has it.
        part: Do only this share of the shards.
    """
    check_destination(out)
    check_source(settings.text)
    model = model or load_named(settings.model, device, settings.dtype, progress)
    settings = _fitted_to_model(settings, model)
    parser = get_parser(settings.parser, progress) if settings.needs_parse else None
    scorer = WindowScorer(model, parser, settings, settings.layers or range(model.n_layers))
    token_starts = model.tokenizer.token_starts
    with windows_of(settings.text, token_starts, settings.window, progress) as windows:
        chosen = _sample(range(windows.count), settings.limit, settings.seed)
        with listening(tell) as heard:
            checked = _sample(chosen, _CHECKED_WINDOWS, settings.seed)
            check_text(list(windows.read(checked)), len(chosen), scorer)
            warn_of_hooks(model)
        manifest = TextManifest(
            settings=settings,
            model=model.info,
            parser=parser.name if parser else None,
            boundaries=ICU,
            input_sha256=windows.sha256,
            counts=Counts(candidates=windows.count, left_out=0, scored=len(chosen)),
            n_shards=len(range(0, len(chosen), settings.shard_size)),
            device=model.device.type,
            command=settings.command(out),
            warnings=warnings_in(heard),
        )
        with claim(out, manifest, part) as folder:
            _fill(folder, windows, chosen, scorer, part, progress)
    return folder


def _fitted_to_model(settings: TextSettings, model: LanguageModel) -> TextSettings:
    """The default window is shortened for a model that cannot read so much."""
    if model.kind != "causal":
        raise CapError(
            f"{settings.model} reads a text in both directions, so it would see the words that it "
            "is to predict. Running text needs a decoder, such as GPT-2."
        )
    check_layers(settings.layers or (), model.n_layers)
    room = model.tokenizer.max_tokens - len(model.tokenizer.start)
    if settings.window <= room:
        return settings
    if "window" in settings.model_fields_set:
        raise CapError(
            f"A window of {settings.model} holds at most {room:,} tokens. Lower --window."
        )
    return settings.model_copy(update={"window": room})


def _sample(numbers: Sequence[int], limit: int | None, seed: int) -> Sequence[int]:
    if limit is None or limit >= len(numbers):
        return numbers
    return sorted(random.Random(seed).sample(numbers, limit))


def _fill(
    folder: ResultFolder[TextManifest],
    windows: Windows,
    chosen: Sequence[int],
    scorer: WindowScorer,
    part: Part | None,
    progress: Progress,
) -> None:
    size = scorer.settings.shard_size
    shard_of = {number: place // size for place, number in enumerate(chosen)}
    own = [number for number in chosen if part is None or part.has(shard_of[number])]
    missing = set(folder.missing_shards())
    wanted = {number for number in own if shard_of[number] in missing}
    what, done = f"Sweeping into {folder.path.name}", len(own) - len(wanted)
    progress(what, done, len(own))
    for shard, members in groupby(windows.read(wanted), lambda window: shard_of[window.number]):
        rows = []
        for window in members:
            rows += scorer.rows(window)
            done += 1
            progress(what, done, len(own))
        folder.write_shard(shard, windows=rows)
