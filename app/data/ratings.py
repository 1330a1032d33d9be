"""The public sets of phrases, the models' scores for any set, and how well its raters agree."""

from pathlib import Path

import pandas as pd

from cap_core.base.notices import Notice, listening, tell
from cap_core.composition.stored_scores import pairs_of, pairs_sha256, score_results, stored_scores
from cap_core.literalness.accuracy import accuracy
from cap_core.literalness.scored import stored_phrases
from cap_core.ratings.chip import chip_folder, read_chip
from cap_core.ratings.dataset import Dataset
from cap_core.ratings.phrase_sets import starter_set
from cap_core.stats import agreement

from .cache import cached
from .catalog import name_skipped
from .probes import ProbeResult

_read_chip, starter = cached(2)(read_chip), cached()(starter_set)


def chip() -> Dataset | None:
    """The ratings of CHIP, or None until it has been fetched."""
    return _read_chip(folder) if (folder := chip_folder()) else None


def model_scores(dataset: Dataset, result: ProbeResult) -> pd.DataFrame:
    """The scores that are stored for these phrases. No model is loaded."""
    sources = (chip_folder(), *(folder.path for folder in score_results()))
    scores, skipped, warnings = _stored_scores(dataset.phrases, result, sources)
    for warning in warnings:
        tell(warning)
    name_skipped(skipped)
    return scores


@cached(32, "Reading the scores…")
def _stored_scores(
    phrases: pd.DataFrame, result: ProbeResult, sources: tuple[Path | None, ...]
) -> tuple[pd.DataFrame, dict[Path, str], list[Notice]]:
    """``sources`` only keys the cache, so that new scores are read."""
    skipped: dict[Path, str] = {}
    with listening() as warnings:
        return stored_scores(phrases, result.entry.folder, skipped), skipped, warnings


@cached(16, "Measuring agreement…")
def alpha_and_ceiling(
    ratings: pd.DataFrame, level: str = "ordinal"
) -> tuple[tuple[float, float, float], ...]:
    return agreement.alpha_with_interval(ratings, level), agreement.ceiling(ratings)


def stored_use_scores(dataset: Dataset) -> pd.Series:
    """By item, our score where it is stored. CHIP's are those from when each was held out."""
    if pairs_sha256(pairs_of(dataset.phrases)) == accuracy().chip_sha256:
        return pd.Series(accuracy().chip_scores)
    stored = {phrase: each.score for (phrase, own), each in stored_phrases().items() if not own}
    return dataset.phrases["phrase"].map(stored).dropna()
