"""How closely scores follow people, by the measure that suits each test.

Each function takes rows of judgements that have gained a column ``score``.
"""

from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import roc_auc_score

from cap_core.literalness import accuracy as tests
from cap_core.literalness.accuracy import Performance
from cap_core.stats.bootstrap import clustered_interval
from cap_core.stats.correlation import spearman

_FEWEST_OF_EACH = 2
"""A phrase has an AUC if it has this many literal uses, and this many idiomatic ones."""


def value_of(test: str, rows: pd.DataFrame) -> float:
    """Without an interval, which choosing has no use for."""
    if test in (tests.SEMEVAL, tests.EPIE):
        return float(_auc_by_phrase(rows).mean())
    if test == tests.FINDING:
        return _f1(_agreements(rows).to_numpy())
    return _rho(_by_item(test, rows).to_numpy())


def result_of(test: str, method: str, rows: pd.DataFrame) -> Performance:
    """Where rows share a phrase, the interval comes from resampling whole phrases."""
    measure: Literal["AUC", "ρ", "F1"]
    unit: Literal["phrases", "words", "sentences"]
    if test in (tests.SEMEVAL, tests.EPIE):
        aucs = _auc_by_phrase(rows)
        measure, n, unit = "AUC", len(aucs), "phrases"
        low, high = clustered_interval(aucs, np.mean)
    elif test == tests.FINDING:
        measure, n, unit = "F1", rows["use"].nunique(), "sentences"
        low, high = clustered_interval(_agreements(rows).groupby(rows["group"]).sum(), _f1)
    elif test == tests.WORDS:
        words = _by_item(test, rows)
        measure, n, unit = "ρ", len(words), "words"
        low, high = clustered_interval(words.droplevel("word"), _rho)
    else:
        phrases = _by_item(test, rows)
        measure, n, unit = "ρ", len(phrases), "phrases"
        _, low, high, _, _ = spearman(phrases["score"], phrases["literal"])
    value = value_of(test, rows)
    return Performance(
        test=test, method=method, measure=measure, value=value, low=low, high=high, n=n, unit=unit
    )


def _auc_by_phrase(rows: pd.DataFrame) -> pd.Series:
    """The chance that a literal use of a phrase scores above an idiomatic use of the same one."""
    aucs = {
        phrase: roc_auc_score(uses["literal"], uses["score"])
        for phrase, uses in rows.groupby("phrase")
        if _FEWEST_OF_EACH <= uses["literal"].sum() <= len(uses) - _FEWEST_OF_EACH
    }
    return pd.Series(aucs, dtype=float)


def _by_item(test: str, rows: pd.DataFrame) -> pd.DataFrame:
    """The mean ``score`` of each rated thing over its sentences, beside its rating."""
    if test == tests.NCTTI_SENTENCES:
        return rows.assign(literal=rows["phrase_literal"]).groupby("phrase")[_PAIR].mean()
    return rows.groupby(["phrase", "word"] if test == tests.WORDS else "item")[_PAIR].mean()


_PAIR = ["score", "literal"]


def _rho(pairs: Any) -> float:
    return float(stats.spearmanr(pairs[:, 0], pairs[:, 1]).statistic)


def _agreements(words: pd.DataFrame) -> pd.DataFrame:
    """Whether each word is in an idiom by us, by people, and by both. Ours have the score 0."""
    ours, theirs = words["score"] == 0, words["literal"] == 0
    return pd.DataFrame({"ours": ours, "theirs": theirs, "both": ours & theirs})


def _f1(agreements: Any) -> float:
    ours, theirs, both = agreements.sum(axis=0)
    return float(2 * both / (ours + theirs))
