"""Score a set of phrases with a model, using stored scores where there are some.

Whatever needs torch is imported where it is used, so that reading stored scores does not wait.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from cap_core.base.arrays import pieces
from cap_core.base.errors import CapError
from cap_core.base.notices import listening, tell, warn
from cap_core.base.progress import Progress, silent
from cap_core.base.settings import PROGRAM, home
from cap_core.composition.manifests import ProbeManifest, ScoresManifest
from cap_core.composition.options import ProbeSettings, ScoresSettings
from cap_core.composition.phrases import phrases_of
from cap_core.composition.probes import FIXED, Errors, Probe
from cap_core.composition.stored_rows import fitted_probes, score_rows
from cap_core.composition.stored_scores import fitted_key, pairs_of, pairs_sha256, stored_scores
from cap_core.jobs.claiming import claim
from cap_core.models.layers import View
from cap_core.ratings.dataset import Dataset
from cap_core.ratings.phrase_sets import with_published, with_splits
from cap_core.results.folder import ResultFolder, open_folder
from cap_core.results.manifest import Counts
from cap_core.text.language_warnings import warn_of_unknown
from cap_core.text.tree import Parser, Sentence

if TYPE_CHECKING:
    from cap_core.models.encoder import Encoder

Fitted = ResultFolder[ProbeManifest]
Probes = Mapping[View, Mapping[str, Probe]]
_BATCH = 512


def open_fitted(path: Path) -> Fitted:
    return open_folder(path, ProbeManifest)


def load_fitted(
    fitted: Fitted, model: str, device: str, progress: Progress
) -> tuple["Encoder", Probes]:
    """A result's probes, and the model at the revision that they were fitted on."""
    from cap_core.models.encoder import load_encoder

    revision = fitted.manifest.model.revision
    encoder = load_encoder(model, device=device, progress=progress, revision=revision)
    return encoder, stored_probes(encoder, fitted.manifest, fitted.read("fits"))


def fitted_scores(
    phrases: pd.DataFrame, fitted: Fitted, device: str = "auto", progress: Progress = silent
) -> pd.DataFrame:
    """Score each item that has children. The model is loaded only if a score is not stored."""
    pairs = pairs_of(phrases)
    missing = pairs.drop(stored_scores(phrases, fitted, {})["item"].unique()).drop_duplicates()
    if len(missing):
        settings = ScoresSettings(
            model=fitted.manifest.model.name, phrases="own", fitted=fitted.path.resolve().name
        )
        name = f"{fitted_key(fitted)[:10]}-{pairs_sha256(missing)[:10]}"
        write_scores(settings, missing, fitted, home() / "scores" / name, device, progress)
    skipped: dict[Path, str] = {}
    scores = stored_scores(phrases, fitted, skipped)
    for reason in skipped.values():
        warn(reason)
    return scores


def unfitted_scores(
    phrases: pd.DataFrame, wanted: ProbeSettings, device: str, progress: Progress
) -> pd.DataFrame:
    """Score the items with the probes that learn nothing, and so need no treebank."""
    from cap_core.models.encoder import load_encoder

    encoder = load_encoder(wanted.model, device=device, progress=progress)
    probes = dict.fromkeys(wanted.views(encoder.info.n_layers), FIXED)
    _warn_of_unknown(encoder, pairs := pairs_of(phrases))
    rows = _score(encoder, probes, pairs, progress).rename(columns={"phrase": "item"})
    return rows.assign(cosine=1 - rows.pop("distance"))


def write_scores(
    settings: ScoresSettings,
    pairs: pd.DataFrame,
    fitted: Fitted,
    out: Path,
    device: str = "auto",
    progress: Progress = silent,
) -> Path:
    encoder, probes = load_fitted(fitted, settings.model, device, progress)
    pairs = pairs.reset_index(drop=True)
    manifest = ScoresManifest(
        settings=settings,
        model=encoder.info,
        parser=None,
        fitted_sha256=fitted_key(fitted),
        input_sha256=pairs_sha256(pairs),
        counts=Counts(candidates=len(pairs), left_out=0, scored=len(pairs)),
        n_shards=1,
        device=encoder.device.type,
        command=settings.command(out),
        warnings=_warn_of_unknown(encoder, pairs),
    )
    with claim(out, manifest) as folder:
        if folder.missing_shards():
            scores = _score(encoder, probes, pairs, progress)
            if settings.phrases == "chip":  # its text is not ours to pass on
                pairs = pairs.assign(left=None, right=None)
            folder.write_shard(0, pairs=pairs.assign(phrase=pairs.index), scores=scores)
    return out


def _warn_of_unknown(encoder: "Encoder", pairs: pd.DataFrame) -> tuple[str, ...]:
    with listening(tell) as heard:
        warn_of_unknown(pairs["left"] + " " + pairs["right"], encoder.unknown_in, encoder.info.name)
    return tuple(notice.text for notice in heard)


def _score(
    encoder: "Encoder", probes: Probes, pairs: pd.DataFrame, progress: Progress
) -> pd.DataFrame:
    from cap_core.composition.embedding import score_pairs

    tables = []
    for part in pieces(len(pairs), _BATCH):
        progress(f"Scoring with {encoder.info.name}", part.start, len(pairs))
        batch = pairs.iloc[part]
        errors = score_pairs(encoder, probes, list(batch["left"]), list(batch["right"]))
        tables += [score_rows(v, batch.index, errors[v.representation][v.layer]) for v in probes]
    return pd.concat(tables, ignore_index=True)


def stored_probes(encoder: "Encoder", manifest: ProbeManifest, fits: pd.DataFrame) -> Probes:
    """A result's probes. A model with other weights than they were fitted on is refused."""
    if encoder.info.revision != manifest.model.revision:
        raise CapError(
            f"These probes were fitted on revision {manifest.model.revision[:15]} of "
            f"{manifest.model.name}, and the copy here is {encoder.info.revision[:15]}. "
            f"Fit them again with “{PROGRAM} probe”."
        )
    return {view: fitted_probes(fits, view) for view in manifest.views}


def score_sentences(
    encoder: "Encoder", manifest: ProbeManifest, fits: pd.DataFrame, sentences: Sequence[Sentence]
) -> Errors:
    from cap_core.composition.embedding import score_pairs

    phrases = [phrase for sentence in sentences for phrase in phrases_of(sentence)]
    left, right = [p.left for p in phrases], [p.right for p in phrases]
    return score_pairs(encoder, stored_probes(encoder, manifest, fits), left, right)


def with_children(dataset: Dataset, progress: Progress = silent) -> Dataset:
    """Give every phrase its two children: the set's own, else CHIP's, else the parser's."""

    def parser() -> Parser:
        from cap_core.parsers.spacy_parser import default_parser  # spaCy takes seconds to import

        return default_parser(progress)

    dataset = with_published(dataset)
    return replace(dataset, phrases=with_splits(dataset.phrases, parser))
