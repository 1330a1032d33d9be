"""Fit one read-out by logistic regression, on some folds of people's judgements."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from cap_core.base.arrays import Floats
from cap_core.literalness.judgements import Judged
from cap_core.literalness.readout import Weights

LAYERS = {"middle": (1.0, 0.0), "top": (0.0, 1.0), "middle and top": (0.5, 0.5)}
"""How much of each band of layers goes into a vector."""
INVERSE_PENALTIES = (0.0002, 0.0005, 0.00125)
"""scikit-learn's C."""
_TYPICAL_LITERAL = 0.8


class Setting(NamedTuple):
    layers: str
    inverse_penalty: float

    def __str__(self) -> str:
        return f"{self.layers} layers, C = {self.inverse_penalty}"


SETTINGS = [Setting(layers, penalty) for layers in LAYERS for penalty in INVERSE_PENALTIES]


class Regression:
    """Remembers its fits, since nested cross-validation asks for each more than once."""

    def __init__(self, judged: Judged, row_weights: Floats) -> None:
        self._rows, self._vectors, self._row_weights = judged.rows, judged.vectors, row_weights
        self._fits: dict[tuple[Setting, frozenset[int]], Weights] = {}

    def weights(self, setting: Setting, without_folds: Collection[int] = ()) -> Weights:
        left_out = frozenset(without_folds)
        if (setting, left_out) not in self._fits:
            self._fit(setting.layers, left_out)
        return self._fits[setting, left_out]

    def _fit(self, layers: str, left_out: frozenset[int]) -> None:
        """At every penalty, each starting from the last one's solution."""
        kept = np.flatnonzero(~self._rows["fold"].isin(left_out))
        literal, weight = self._rows["literal"].to_numpy()[kept], self._row_weights[kept]
        # A rating of 0.8 counts as a literal case of weight 0.8, and an idiomatic one of 0.2.
        rows = np.concatenate([kept[literal > 0], kept[literal < 1]])
        labels = np.arange(len(rows)) < np.count_nonzero(literal > 0)
        weight = np.concatenate(
            [(weight * literal)[literal > 0], (weight * (1 - literal))[literal < 1]]
        )
        shares = np.array(LAYERS[layers], np.float32)
        scaler = StandardScaler(copy=False)
        vectors = scaler.fit_transform(shares @ self._vectors[rows])
        model = LogisticRegression(warm_start=True, max_iter=1000)
        for penalty in INVERSE_PENALTIES:
            model.set_params(C=penalty).fit(vectors, labels, sample_weight=weight)
            slopes = model.coef_[0] / scaler.scale_
            self._fits[Setting(layers, penalty), left_out] = Weights(
                by_band=np.outer(shares, slopes).round(7).tolist(),
                bias=model.intercept_[0] - slopes @ scaler.mean_,
            )


def rescaled(weights: Weights, judged: Judged, without_folds: Collection[int]) -> Weights:
    """Puts the typical idiom at 0.2 and the typical literal case at 0.8, so that 0.5 parts them.

    Most of what a read-out is fitted on is literal, which would lift every score.
    """
    found, literal = log_odds(weights, judged.vectors), judged.rows["literal"]
    kept = ~judged.rows["fold"].isin(without_folds)
    low, high = (found[kept & clear].mean() for clear in (literal < 1 / 3, literal > 2 / 3))
    factor = 2 * logit(_TYPICAL_LITERAL) / (high - low)
    return Weights(
        by_band=(factor * np.array(weights.by_band)).round(7).tolist(),
        bias=factor * (weights.bias - (low + high) / 2),
    )


def log_odds(weights: Weights, vectors: Floats) -> Floats:
    """For ``[row, band, width]``."""
    slopes = np.ravel(weights.by_band).astype(np.float32)
    return np.asarray(vectors.reshape(len(vectors), -1) @ slopes + weights.bias)
