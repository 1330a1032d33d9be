"""A phrase's score with its evidence, and the stored numbers that give it. No torch."""

import hashlib
from functools import cache
from statistics import fmean
from typing import Literal

from cap_core.base.records import Record
from cap_core.base.settings import ASSETS
from cap_core.literalness.uses import weight_of, words_of
from cap_core.models.provenance import ModelInfo

FOLDER = ASSETS / "results" / "phrase-score"
Source = Literal["own", "corpus", "sampled"]
Asked = tuple[str, tuple[str, ...]]
"""A phrase, and the user's sentences for it."""
_LEAST_CLOSENESS = 0.02


class Scored(Record):
    phrase: str
    source: Source
    sentences: tuple[str, ...]
    scores: tuple[float, ...]
    """One for each sentence."""
    closeness: tuple[float, ...]
    """For each of the phrase's words, its mean cosine with the contexts."""

    @property
    def score(self) -> float:
        return fmean(self.scores)

    @property
    def shares(self) -> list[tuple[str, float]]:
        """With a floor, so that words which are all unlike their contexts share by weight."""
        fits = list(zip(words_of(self.phrase), self.closeness, strict=True))
        parts = [(word, weight_of(word) * max(fit, _LEAST_CLOSENESS)) for word, fit in fits]
        return [(word, part / sum(each for _, each in parts)) for word, part in parts]


class Formula(Record):
    """The score is ``level``, plus each measure's weight times its distance from its mean."""

    level: float
    weights: dict[str, float]
    means: dict[str, float]


class Calibration(Record):
    """What an encoder makes of the reference sentences."""

    centres: tuple[tuple[tuple[float, ...], ...], ...]
    """As ``Reader.centres``."""
    means: dict[str, float]
    spreads: dict[str, float]


class Fitted(Record):
    format_version: Literal[1] = 1
    encoder: ModelInfo
    sampler: ModelInfo
    real: Formula
    sampled: Formula
    calibration: Calibration

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()


class Reference(Record):
    format_version: Literal[1] = 1
    phrases: tuple[Scored, ...]
    """The starter set, with sentences that the sampler wrote. Crude words are masked."""


@cache
def fitted() -> Fitted:
    return Fitted.model_validate_json((FOLDER / "formula.json").read_bytes())


@cache
def reference() -> dict[str, Scored]:
    stored = Reference.model_validate_json((FOLDER / "reference.json").read_bytes())
    return {each.phrase: each for each in stored.phrases}
