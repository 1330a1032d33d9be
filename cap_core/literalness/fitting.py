"""Choose, test and fit an encoder's read-outs, by the rules in docs/method/literalness.md."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import permutations, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from cap_core.base.arrays import Floats
from cap_core.base.progress import Progress, silent
from cap_core.literalness import accuracy as tests
from cap_core.literalness.idioms import idiomatic_runs, neighbours
from cap_core.literalness.judgements import (
    LABELLED,
    N_FOLDS,
    NEUTRAL_SENTENCES,
    ORDINARY,
    Judged,
    Judgements,
)
from cap_core.literalness.measures import value_of
from cap_core.literalness.readout import IdiomThresholds, Readout, Weights
from cap_core.literalness.regression import SETTINGS, Regression, Setting, log_odds, rescaled
from cap_core.models.provenance import ModelInfo

_A_SET = 1000
"""The weight of one set in a fit."""
_WITH_BOTH_LABELS = 5
"""How much more a use weighs if its phrase has both literal and idiomatic uses in the set."""
_RATED_WORDS, _PHRASES_BESIDE_WORDS = 2500, (0.2, 1.0)
_ALL_WORDS, _ONE_PLAIN_WORD_IN = 30_000, 4
"""Most words are in no judged phrase. A sample of them does as well, and is quicker."""
_LIMITS = [
    IdiomThresholds(word_log_odds=word, phrase_score=score)
    for word, score in product((0.5, 1.0, 1.5, 2.0), (0.5, 0.6, 0.7))
]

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
    own, before, after = finding.weights(finding.best()[0])
    readout = Readout(
        encoder=encoder,
        in_sentence=in_sentence.weights(in_sentence.best()),
        alone=alone.weights(alone.best()),
        neutral_sentence=alone.best()[1],
        word=word.weights(word.best()),
        finding=own,
        finding_before=before,
        finding_after=after,
        limits=finding.best()[1],
        chosen={name: ", ".join(map(str, trial.best())) for name, trial in trials.items()},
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
        self._regression = regression
        self._uses = uses.where(uses.rows["test"].isin([*LABELLED, tests.NCTTI_SENTENCES]))

    def weights(self, choice: Choice, left_out: Collection[int] = ()) -> Weights:
        return rescaled(self._regression.weights(choice[0], left_out), self._uses, left_out)

    def scored(self, choice: Choice, fold: int, outer: int) -> dict[str, pd.DataFrame]:
        rows = _scores(self._uses, fold, self.weights(choice, {fold, outer}))
        return dict(list(rows.groupby("test", sort=False)))


class _Alone(_Trial):
    about = "a phrase alone"
    choices = tuple(product(SETTINGS, NEUTRAL_SENTENCES))

    def __init__(self, uses: Judged, regression: Regression, progress: Progress) -> None:
        super().__init__(progress)
        self._regression = regression
        self._uses = {s: uses.where(uses.rows["neutral_sentence"] == s) for s in NEUTRAL_SENTENCES}

    def weights(self, choice: Choice, left_out: Collection[int] = ()) -> Weights:
        setting, neutral = choice
        return rescaled(self._regression.weights(setting, left_out), self._uses[neutral], left_out)

    def scored(self, choice: Choice, fold: int, outer: int) -> dict[str, pd.DataFrame]:
        rows = _scores(self._uses[choice[1]], fold, self.weights(choice, {fold, outer}))
        return dict(list(rows.groupby("test", sort=False)))


class _Word(_Trial):
    """Only compounds have rated words. Whole phrases teach it about verbs and literal uses."""

    about = "a word"
    choices = tuple(product(SETTINGS, _PHRASES_BESIDE_WORDS))

    def __init__(self, judgements: Judgements, progress: Progress) -> None:
        super().__init__(progress)
        words, uses = judgements.rated_words, judgements.uses
        both = Judged(
            pd.concat([words.rows, uses.rows], ignore_index=True),
            np.concatenate([words.vectors, uses.vectors]),
        )
        of_words = _summing_to(_RATED_WORDS, np.ones(len(words.rows)))
        of_uses = _summing_to(_RATED_WORDS, _use_weights(uses.rows))
        self._regressions = {
            share: Regression(both, np.concatenate([of_words, share * of_uses]))
            for share in _PHRASES_BESIDE_WORDS
        }
        self._words = words.where(words.rows["test"] == tests.NCTTI_SENTENCES)

    def weights(self, choice: Choice, left_out: Collection[int] = ()) -> Weights:
        setting, share = choice
        return rescaled(self._regressions[share].weights(setting, left_out), self._words, left_out)

    def scored(self, choice: Choice, fold: int, outer: int) -> dict[str, pd.DataFrame]:
        return {tests.WORDS: _scores(self._words, fold, self.weights(choice, {fold, outer}))}


class _Finding(_Trial):
    """The regression sees a word's vector beside those of the words before and after it."""

    about = "running text"
    choices = tuple(product(SETTINGS, _LIMITS))

    def __init__(self, words: Judged, in_sentence: _InSentence, progress: Progress) -> None:
        super().__init__(progress)
        self._in_sentence = in_sentence
        self._folds = [words.where(words.rows["fold"] == fold) for fold in range(N_FOLDS)]
        before, after = neighbours(words.rows["follows"].to_numpy())
        in_phrase = words.rows["in_phrase"].to_numpy()
        used = np.flatnonzero(in_phrase | (np.arange(len(in_phrase)) % _ONE_PLAIN_WORD_IN == 0))
        three = [words.vectors[rows] for rows in (used, before[used], after[used])]
        self._regression = Regression(
            Judged(words.rows.iloc[used], np.concatenate(three, axis=2)),
            _summing_to(_ALL_WORDS, np.where(in_phrase[used], 1.0, _ONE_PLAIN_WORD_IN)),
        )

    def weights(self, setting: Setting, left_out: Collection[int] = ()) -> list[Weights]:
        """For the word itself, the word before and the word after."""
        joined = self._regression.weights(setting, left_out)
        parts = np.split(np.array(joined.by_band), 3, axis=1)
        return [Weights(by_band=part.tolist(), bias=joined.bias / 3) for part in parts]

    def scored(self, choice: Choice, fold: int, outer: int) -> dict[str, pd.DataFrame]:
        setting, limits = choice
        words, left_out = self._folds[fold], {fold, outer}
        follows = words.rows["follows"].to_numpy()
        own, of_before, of_after = (
            log_odds(weights, words.vectors) for weights in self.weights(setting, left_out)
        )
        before, after = neighbours(follows)
        of_phrases = self._in_sentence.weights(self._in_sentence.best(outer), left_out)
        runs = idiomatic_runs(
            own + of_before[before] + of_after[after],
            log_odds(of_phrases, words.vectors),
            follows,
            words.rows["is_clitic"].to_numpy(),
            limits,
        )
        scores = np.ones(len(words.rows))
        for first, stop, _ in runs:
            scores[first:stop] = 0
        return {tests.FINDING: words.rows.assign(score=scores)}


def _use_weights(uses: pd.DataFrame) -> Floats:
    """Every set weighs the same, and so do the two labels of a labelled one."""
    is_labelled = uses["test"].isin(LABELLED)
    has_both = uses.groupby(["test", "phrase"])["literal"].transform("nunique") > 1
    weights = pd.Series(np.where(is_labelled & has_both, _WITH_BOTH_LABELS, 1.0), uses.index)
    sums = weights.groupby([uses["test"], uses["literal"].where(is_labelled, -1)]).transform("sum")
    totals = np.where(is_labelled | (uses["test"] == ORDINARY), _A_SET / 2, _A_SET)
    return np.asarray(totals * weights / sums)


def _summing_to(total: float, weights: Floats) -> Floats:
    return np.asarray(weights * total / weights.sum())


def _scores(judged: Judged, fold: int, weights: Weights) -> pd.DataFrame:
    part = judged.where(judged.rows["fold"] == fold)
    return part.rows.assign(score=expit(log_odds(weights, part.vectors)))
