"""Embed a corpus's phrases and fit probes into a result folder, one shard for each view."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from cap_core.base.arrays import Indices
from cap_core.base.errors import CapError, as_path
from cap_core.base.names import same_model
from cap_core.base.notices import listening, tell, warnings_in
from cap_core.base.progress import Progress, silent
from cap_core.base.settings import DEFAULT_PROBED_MODEL
from cap_core.base.writing import keep_input
from cap_core.composition.cache import open_cache
from cap_core.composition.manifests import ProbeManifest
from cap_core.composition.options import ProbeSettings
from cap_core.composition.phrases import (
    Words,
    distinct_phrases,
    index_texts,
    phrases_sha256,
    with_entities,
    with_text,
)
from cap_core.composition.probes import FIXED
from cap_core.composition.stored_rows import fit_row, score_rows
from cap_core.composition.validation import FOLDS, MIN_TO_LEARN, Splits, cross_validate
from cap_core.composition.vectors import Triples
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import SPACY_MODEL, TREEBANK
from cap_core.corpora.treebank import TreebankSentence, parse_sentences, read_treebank
from cap_core.jobs.claiming import check_destination, claim
from cap_core.results.folder import ResultFolder
from cap_core.results.manifest import Counts
from cap_core.text.language_warnings import refuse_foreign, warn_of_language, warn_of_unknown
from cap_core.text.prompts import check_unicode

if TYPE_CHECKING:
    from cap_core.models.encoder import Encoder
    from cap_core.parsers.spacy_parser import EntityTagger


def probe(
    model: str | os.PathLike[str],
    *,
    out: str | os.PathLike[str],
    treebank: str | os.PathLike[str] | Any = None,
    sentences: str | os.PathLike[str] | Any = None,
    device: str = "auto",
    **settings: Any,
) -> Path:
    """Run or resume a probe study, and return its folder.

    Args:
        model: A hub name or a local folder.
        out: The result folder.
        treebank: A bracketed file, folder or zip, or a list of trees, in place of NLTK's sample.
        sentences: A text file with a sentence on each line, or a list or column of sentences, in
            place of a treebank.
        device: As for ``load_model``.
        settings: ``probes``, ``representations``, ``layers``, ``curves``, ``limit``, ``seed`` and
            ``dtype``, as for the command.
    """
    folder, _ = as_path(out, "out"), as_path(model, "model")
    texts = {"treebank": treebank, "sentences": sentences}
    given = {name: _file_of(name, text) for name, text in texts.items() if text is not None}
    checked = ProbeSettings.checked(model=os.fspath(model), **given, **settings)
    return run_probes(checked, folder, device).path


def _file_of(name: str, given: Any) -> str:
    if isinstance(given, str | os.PathLike):
        return str(os.fspath(given))
    if isinstance(given, pd.DataFrame) and given.shape[1] == 1:
        given = given.iloc[:, 0]
    is_list = isinstance(given, Iterable) and not isinstance(given, pd.DataFrame | dict)
    if not (texts := list(given) if is_list else []) or not all(isinstance(t, str) for t in texts):
        raise CapError(f"Give {name} as a path, a list of texts, or one column with no gaps.")
    check_unicode(name, text := "\n".join(text.replace("\n", " ") for text in texts))
    return keep_input(f"{name}.txt", text.encode())


def run_probes(
    settings: ProbeSettings, out: Path, device: str = "auto", progress: Progress = silent
) -> ResultFolder[ProbeManifest]:
    check_destination(out)
    with listening(tell) as heard:
        parser, sentences = _read(settings, progress)
        phrases, words = distinct_phrases(sentences)
        texts = list(map(" ".join, words.values()))
        if parser:
            fix = "Give that language's trees as --treebank, with a model that knows it."
            refuse_foreign(texts, fix)
            warn_of_language(texts, fix)
        elif settings.treebank and same_model(settings.model, DEFAULT_PROBED_MODEL):
            fix = "Choose a --model that knows its language."
            if "model" not in settings.model_fields_set:
                refuse_foreign(texts, fix, "default model")
            warn_of_language(texts, fix, "default model")
    _check_enough(len(phrases), settings)

    # These load torch, which a slip in the corpus need not wait for.
    from cap_core.composition.embedding import fill_cache
    from cap_core.models.encoder import load_encoder

    encoder = load_encoder(settings.model, device=device, dtype=settings.dtype, progress=progress)
    views = settings.views(encoder.info.n_layers)
    progress("Tokenising the phrases", 0, None)
    chosen = _select(phrases, words, encoder, settings)
    del phrases
    with listening(tell) as unknown:
        distinct = (word for text in chosen.texts for word in text.split(" "))
        warn_of_unknown(distinct, encoder.unknown_in, encoder.info.name)
    tagger = _tagger(progress)
    manifest = ProbeManifest(
        settings=settings,
        model=encoder.info,
        parser=parser,
        entity_tagger=tagger.name if tagger else None,
        input_sha256=phrases_sha256(chosen.phrases),
        counts=chosen.counts,
        n_shards=len(views),
        device=encoder.device.type,
        command=settings.command(out),
        warnings=warnings_in(heard + unknown),
    )
    splits = Splits.draw(len(chosen.phrases), settings.seed)
    with claim(out, manifest) as folder, open_cache(encoder.info.revision, settings.dtype) as cache:
        missing = folder.missing_shards()
        if 0 in missing:
            progress("Tagging named entities", 0, None)
            table = chosen.phrases.assign(fold=splits.fold, entity=None)
            if tagger:
                table = with_entities(table, words, tagger)
            if not settings.own_text:  # the sample's text is not ours to pass on
                table = table.assign(left=None, right=None)
            folder.write_shard(0, phrases=table)
        fill_cache(cache, encoder, chosen.texts, [views[shard] for shard in missing], progress)
        del encoder, tagger, words
        for shard in missing:
            with cache.matrix(chosen.texts, views[shard], out / ".vectors.partial") as vectors:
                _fit_shard(folder, shard, Triples.build(vectors, chosen.rows), splits, progress)
    return folder


def _fit_shard(
    folder: ResultFolder[ProbeManifest],
    shard: int,
    triples: Triples,
    splits: Splits,
    progress: Progress,
) -> None:
    settings, view = folder.manifest.settings, folder.manifest.views[shard]
    steps = iter(range(shard * FOLDS, (shard + 1) * FOLDS + 1))

    def advance() -> None:
        progress("Fitting probes", next(steps), folder.manifest.n_shards * FOLDS)

    advance()
    distances, fits = cross_validate(
        triples, splits, settings.probes, curves=settings.curves, advance=advance
    )
    rows = [view._asdict() | fit_row(fit) for fit in fits]
    folder.write_shard(
        shard, fits=rows, scores=score_rows(view, pd.RangeIndex(len(triples)), distances)
    )


def _read(
    settings: ProbeSettings, progress: Progress
) -> tuple[str | None, Iterator[TreebankSentence]]:
    """The parser's name, if one is used, and the sentences."""
    if settings.sentences is not None:
        from cap_core.parsers.spacy_parser import default_parser  # spaCy takes seconds to import

        parser = default_parser(progress)
        progress("Parsing the sentences", 0, None)
        return parser.name, parse_sentences(Path(settings.sentences), parser)
    path = Path(settings.treebank) if settings.treebank else fetch(TREEBANK, progress).path
    progress("Reading the trees", 0, None)
    return None, read_treebank(path, list_skipped=settings.own_text)


class _Selection(NamedTuple):
    phrases: pd.DataFrame
    texts: Sequence[str]
    rows: Indices
    counts: Counts


def _select(
    phrases: pd.DataFrame, words: Words, encoder: "Encoder", settings: ProbeSettings
) -> _Selection:
    """Choose the phrases to score.

    Sample first, so that every model gets the same sample; then leave out what is too long.
    """
    from cap_core.composition.embedding import token_counts

    candidates = len(phrases)
    if settings.limit is not None and settings.limit < candidates:
        drawn = np.random.default_rng(settings.seed).permutation(candidates)[: settings.limit]
        phrases = phrases.iloc[np.sort(drawn)]
    phrases = with_text(phrases, words)
    texts, rows = index_texts(phrases["left"], phrases["right"])
    tokens = token_counts(encoder, texts)
    fits = ((tokens > 0) & (tokens <= encoder.max_tokens))[rows].all(axis=1)
    if not fits.all():
        phrases = phrases[fits]
        texts, rows = index_texts(phrases["left"], phrases["right"])
    _check_enough(len(phrases), settings)
    counts = Counts(candidates=candidates, left_out=int((~fits).sum()), scored=len(phrases))
    return _Selection(phrases.reset_index(drop=True), texts, rows, counts)


def _check_enough(n_phrases: int, settings: ProbeSettings) -> None:
    if n_phrases == 0:
        raise CapError(
            f"{settings.source} has no phrase to score. Give sentences of two words or more "
            "that fit in the model."
        )
    if n_phrases < MIN_TO_LEARN and not FIXED.keys() >= set(settings.probes):
        raise CapError(
            f"Learned probes need at least {MIN_TO_LEARN} phrases, not {n_phrases}. Give more, "
            f"or choose the probes {','.join(FIXED)}."
        )


def _tagger(progress: Progress) -> "EntityTagger | None":
    """The tagger of names, or None if it cannot be had.

    Entities are one analysis among several, so a missing tagger does not stop the others.
    """
    try:
        folder = fetch(SPACY_MODEL, progress).path
    except CapError:
        return None
    from cap_core.parsers.spacy_parser import EntityTagger

    return EntityTagger(folder)
