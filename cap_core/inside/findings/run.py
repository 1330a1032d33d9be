"""Run one of the four tests into a result folder, skipping the shards that it already has."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

from cap_core.base.errors import CapError
from cap_core.base.notices import listening, tell, warn, warnings_in
from cap_core.base.progress import Progress, silent
from cap_core.base.records import Row
from cap_core.corpora.fetching import fetch
from cap_core.corpora.idiom_sets import nctti_compounds
from cap_core.corpora.resources import TREEBANK, WORDNET
from cap_core.corpora.treebank import read_treebank
from cap_core.corpora.wordnet import noun_senses, read_wordnet
from cap_core.inside.findings import measuring
from cap_core.inside.findings.entries import shuffled_entries, shuffled_terms
from cap_core.inside.findings.manifest import SPAN_KINDS, FindingManifest, FindingSettings
from cap_core.inside.findings.word_pairs import (
    CountTokens,
    WordPair,
    sample_boundaries,
    sample_spans,
    word_pairs,
)
from cap_core.inside.options import FRAMES
from cap_core.inside.readability import can_be_read
from cap_core.jobs.claiming import check_destination, claim
from cap_core.models.language_model import LanguageModel
from cap_core.models.loading import load_named
from cap_core.results.folder import ResultFolder
from cap_core.results.manifest import Counts

_MOST_LITERAL_IDIOM = 2 / 5
_FEWEST_SPANS = 3


class _Test(NamedTuple):
    sample: Callable[[LanguageModel, FindingSettings, Progress], Sequence[Any]]
    measure: Callable[[LanguageModel, Any], Iterable[Row]]
    shard_size: int


def run_finding(
    settings: FindingSettings, out: Path, device: str = "auto", progress: Progress = silent
) -> ResultFolder[FindingManifest]:
    check_destination(out)
    test = _TESTS[settings.question]
    model = load_named(settings.model, device, settings.dtype, progress)
    progress(f"Drawing the sample of {out.name}", 0, None)
    with listening(tell) as heard:
        items = test.sample(model, settings, progress)
    starts = range(0, max(len(items), 1), test.shard_size)
    shards = [items[start : start + test.shard_size] for start in starts]
    manifest = FindingManifest(
        format_version=3,
        settings=settings,
        model=model.info,
        parser=None,
        input_sha256=hashlib.sha256(repr(items).encode()).hexdigest(),
        counts=Counts(candidates=len(items), left_out=0, scored=len(items)),
        n_shards=len(shards),
        device=model.device.type,
        command=settings.command(out),
        warnings=warnings_in(heard),
    )
    with claim(out, manifest) as folder:
        missing = folder.missing_shards()
        for done, shard in enumerate(missing, len(shards) - len(missing)):
            progress(f"Testing into {out.name}", done, len(shards))
            rows = list(test.measure(model, shards[shard]))
            folder.write_shard(shard, **{manifest.table: rows})
    return folder


def _boundaries(model: LanguageModel, settings: FindingSettings, progress: Progress) -> list[Any]:
    pairs = _word_pairs(fetch(TREEBANK, progress).path)
    return sample_boundaries(pairs, _token_counter(model), settings.limit, settings.seed)


def _spans(model: LanguageModel, settings: FindingSettings, progress: Progress) -> list[Any]:
    pairs = _word_pairs(fetch(TREEBANK, progress).path)
    return sample_spans(pairs, _token_counter(model), settings.limit, settings.seed)


def _entries(model: LanguageModel, settings: FindingSettings, progress: Progress) -> list[Any]:
    """Each entry with its frame. There are none if the model cannot be read."""
    path = fetch(WORDNET, progress).path
    entries = shuffled_entries(read_wordnet(path), noun_senses(path), settings.seed)
    if len(entries) < settings.limit:
        raise CapError(f"WordNet has only {len(entries):,} such entries. Lower the limit.")
    frames = [name for name, text in FRAMES.items() if can_be_read(model, text)]
    if unreadable := [name for name in FRAMES if name not in frames]:
        warn(
            f"{model.info.name} fails the check on plain words in {len(unreadable)} of the "
            f"{len(FRAMES)} frames, and is not read in those: {', '.join(unreadable)}."
        )
    return list(zip(entries[: settings.limit], cycle(frames)))


def _terms(model: LanguageModel, settings: FindingSettings, progress: Progress) -> list[Any]:
    """Of each kind, the first terms that the model joins. The idioms may run out."""
    path, compounds = fetch(WORDNET, progress).path, nctti_compounds(progress)
    idioms = compounds.loc[compounds["literal"] <= _MOST_LITERAL_IDIOM, "phrase"]
    candidates = shuffled_terms(
        read_wordnet(path), noun_senses(path), idioms, _token_counter(model), settings.seed
    )
    terms = []
    for kind in SPAN_KINDS:
        joined = filter(partial(measuring.is_joined, model), candidates[kind])
        kept = list(islice(joined, settings.limit))
        if len(kept) < _FEWEST_SPANS:
            raise CapError(f"{model.info.name} joins too few {kind}s. Choose another model.")
        if len(kept) < settings.limit:
            warn(f"{model.info.name} joins only {len(kept)} of {len(candidates[kind])} {kind}s.")
        terms += kept
    return terms


def _word_pairs(treebank: Path) -> list[WordPair]:
    return list(word_pairs(read_treebank(treebank)))


def _token_counter(model: LanguageModel) -> CountTokens:
    return cache(lambda word: len(model.tokenizer.encode(f" {word}").offsets))


_TESTS = {
    "brackets": _Test(_boundaries, measuring.measure_merges, shard_size=48),
    "constituents": _Test(_spans, measuring.measure_costs, shard_size=40),
    "entries": _Test(_entries, measuring.measure_readings, shard_size=6),
    "heads": _Test(_terms, measuring.measure_heads, shard_size=4),
}
