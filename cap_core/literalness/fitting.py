"""Choose, test and fit an encoder's read-outs, by the rules in docs/method/literalness.md."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from itertools import permutations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from cap_core.base.arrays import Floats
from cap_core.base.progress import Progress, silent
from cap_core.literalness import accuracy as tests
from cap_core.literalness.idioms import idiomatic_runs
from cap_core.literalness.judgements import (
    LABELLED,
    N_FOLDS,
    NEUTRAL_SENTENCES,
    ORDINARY,
    Judged,
    Judgements,
)
from cap_core.literalness.measures import value_of
from cap_core.literalness.readout import Readout, Weights
from cap_core.literalness.regression import SETTINGS, Regression, log_odds
from cap_core.models.provenance import ModelInfo

_A_SET = 1000
"""The weight of one set in a fit."""
_RATED_WORDS, _PHRASES_BESIDE_WORDS = 2500, (0.2, 1.0)
_ALL_WORDS, _ONE_PLAIN_WORD_IN = 30_000, 4
"""Most words are in no judged phrase. A sample of them does as well, and is quicker."""
_NEIGHBOURS, _THRESHOLDS = (0.0, 0.25, 0.5), (-0.5, 0.0, 0.5, 1.0, 1.5)

Choice = tuple[Any, ...]
"""A regression's setting, and then whatever else is chosen with it."""


class Fitted(NamedTuple):
    readout: Readout
    held_out: dict[str, pd.DataFrame]
    """By test, its rows with a ``score`` from the fold that held them out."""


def fit_readout(judgements: Judgements, encoder: ModelInfo, progress: Progress = silent) -> Fitted:
    regression = Regression(judgements.uses, _use_weights(judgements.uses.rows))
    in_sentence = _InSentence(judgements.uses, regression, progress)
    alone = _Alone(judgements.uses, regression, progress)
    word = _Word(judgements, progress)
    finding = _Finding(judgements.all_words, in_sentence, progress)
    trials = {"in_sentence": in_sentence, "alone": alone, "word": word, "finding": finding}
    held_out = {test: rows for trial in trials.values() for test, rows in trial.held_out().items()}
    word_setting, phrase_share = word.best()
    finding_setting, neighbours, threshold = finding.best()
    readout = Readout(
        encoder=encoder,
        in_sentence=regression.weights(in_sentence.best()[0]),
        alone=regression.weights(alone.best()[0]),
        neutral_sentence=alone.best()[1],
        word=word.regressions[phrase_share].weights(word_setting),
        finding=finding.regression.weights(finding_setting),
        neighbours=neighbours,
        threshold=threshold,
        chosen={name: str(trial.best()) for name, trial in trials.items()},
    )
    return Fitted(readout, held_out)


class _Trial(ABC):
    """Nested cross-validation of one read-out.

    An *outer* fold is held out for the reported figure. The choice that scores it is the one that
    does best on the other folds, each scored by a fit that saw neither it nor the outer one.
    """

    about: str
    choices: Sequence[Choice]

    def __init__(self, progress: Progress) -> None:
        self._progress = progress

    @abstractmethod
    def scored(self, choice: Choice, fold: int, outer: int) -> dict[str, pd.DataFrame]:
        """By test, the rows of ``fold`` with scores that owe nothing to it or to ``outer``."""

    def best(self, outer: int | None = None) -> Choice:
        """For that outer fold, or else over all the trials."""
        merits = self._merits if outer is None else self._merits[[outer]]
        return self.choices[int(np.nanmean(merits, axis=(0, 1)).argmax())]

    def held_out(self) -> dict[str, pd.DataFrame]:
        folds = [self.scored(self.best(fold), fold, fold) for fold in range(N_FOLDS)]
        return {test: pd.concat([fold[test] for fold in folds]) for test in folds[0]}

    @cached_property
    def _merits(self) -> Floats:
        """``[outer fold, other fold, choice]``: the mean of this read-out's tests."""
        merits = np.full((N_FOLDS, N_FOLDS, len(self.choices)), np.nan)
        pairs = list(permutations(range(N_FOLDS), 2))
        for done, (outer, fold) in enumerate(pairs):
            self._progress(f"Fitting the score of {self.about}", done, len(pairs))
            for at, choice in enumerate(self.choices):
                scored = self.scored(choice, fold, outer)
                merits[outer, fold, at] = np.mean([value_of(*each) for each in scored.items()])
        return merits


class _InSentence(_Trial):
    about = "a phrase in its sentence"
    choices = tuple(product(SETTINGS))

    def __init__(self, uses: Judged, regression: Regression, progress: Progress) -> None:
        super().__init__(progress)
        self._uses, self.regression = uses, regression

    def scored(self, choice: Choice, fold: int, outer: int) -> dict[str, pd.DataFrame]:
        rows = _scores(self._uses, fold, self.regression.weights(choice[0], {fold, outer}))
        return {test: rows[rows["test"] == test] for test in (*LABELLED, tests.NCTTI_SENTENCES)}


class _Alone(_Trial):
    about = "a phrase alone"
    choices = tuple(product(SETTINGS, NEUTRAL_SENTENCES))

    def __init__(self, uses: Judged, regression: Regression, progress: Progress) -> None:
        super().__init__(progress)
        self._uses, self._regression = uses, regression

    def scored(self, choice: Choice, fold: int, outer: int) -> dict[str, pd.DataFrame]:
        setting, neutral_sentence = choice
        rows = _scores(self._uses, fold, self._regression.weights(setting, {fold, outer}))
        rows = rows[rows["neutral_sentence"] == neutral_sentence]
        return {test: rows[rows["test"] == test] for test in (tests.NCTTI_ALONE, tests.CHIP)}


class _Word(_Trial):
    """Only compounds have rated words. Whole phrases teach it about verbs and literal uses."""

    about = "a word"
    choices = tuple(product(SETTINGS, _PHRASES_BESIDE_WORDS))

    def __init__(self, judgements: Judgements, progress: Progress) -> None:
        super().__init__(progress)
        self._words, uses = judgements.rated_words, judgements.uses
        both = Judged(
            pd.concat([self._words.rows, uses.rows], ignore_index=True),
            np.concatenate([self._words.vectors, uses.vectors]),
        )
        of_words = _summing_to(_RATED_WORDS, np.ones(len(self._words.rows)))
        of_uses = _summing_to(_RATED_WORDS, _use_weights(uses.rows))
        self.regressions = {
            share: Regression(both, np.concatenate([of_words, share * of_uses]))
            for share in _PHRASES_BESIDE_WORDS
        }

    def scored(self, choice: Choice, fold: int, outer: int) -> dict[str, pd.DataFrame]:
        setting, share = choice
        rows = _scores(self._words, fold, self.regressions[share].weights(setting, {fold, outer}))
        return {tests.WORDS: rows[rows["test"] == tests.NCTTI_SENTENCES]}


class _Finding(_Trial):
    about = "running text"
    choices = tuple(product(SETTINGS, _NEIGHBOURS, _THRESHOLDS))

    def __init__(self, words: Judged, in_sentence: _InSentence, progress: Progress) -> None:
        super().__init__(progress)
        self._words, self._in_sentence = words, in_sentence
        is_sampled = words.rows.index % _ONE_PLAIN_WORD_IN == 0
        weights = np.where(words.rows["in_phrase"], 1.0, _ONE_PLAIN_WORD_IN * is_sampled)
        self.regression = Regression(words, _summing_to(_ALL_WORDS, weights))
        self._folds = [_of_fold(words, fold) for fold in range(N_FOLDS)]

    def scored(self, choice: Choice, fold: int, outer: int) -> dict[str, pd.DataFrame]:
        setting, neighbours, threshold = choice
        words, left_out = self._folds[fold], {fold, outer}
        of_phrases = self._in_sentence.regression.weights(
            self._in_sentence.best(outer)[0], left_out
        )
        runs = idiomatic_runs(
            log_odds(self.regression.weights(setting, left_out), words.vectors),
            log_odds(of_phrases, words.vectors),
            words.rows["follows"].to_numpy(),
            neighbours,
            threshold,
        )
        scores = np.ones(len(words.rows))
        for first, stop, _ in runs:
            scores[first:stop] = 0
        return {tests.FINDING: words.rows.assign(score=scores)}


def _use_weights(uses: pd.DataFrame) -> Floats:
    """Every set weighs the same, and so do the two labels of a labelled one."""
    label = uses["literal"].where(uses["test"].isin(LABELLED), -1)
    is_half = uses["test"].isin([*LABELLED, ORDINARY])
    sizes = uses.groupby(["test", label])["literal"].transform("size")
    return np.asarray(np.where(is_half, _A_SET / 2, _A_SET) / sizes)


def _summing_to(total: float, weights: Floats) -> Floats:
    return np.asarray(weights * total / weights.sum())


def _of_fold(judged: Judged, fold: int) -> Judged:
    chosen = (judged.rows["fold"] == fold).to_numpy()
    return Judged(judged.rows[chosen], judged.vectors[chosen])


def _scores(judged: Judged, fold: int, weights: Weights) -> pd.DataFrame:
    part = _of_fold(judged, fold)
    return part.rows.assign(score=expit(log_odds(weights, part.vectors)))
