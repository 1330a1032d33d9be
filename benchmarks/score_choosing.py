"""Choose and fit a formula inside training folds, by the rules in docs/method/literalness.md."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

MOST_MEASURES, LEAST_GAIN = 4, 0.01
Column = tuple[str, str]


class Sample(NamedTuple):
    """Of one test: each phrase's mean measures, and its ``human``, ``fold`` and ``inner``."""

    measures: pd.DataFrame
    rated: pd.DataFrame

    def where(self, kept: pd.Series) -> "Sample":
        return Sample(self.measures[kept], self.rated[kept])


class Fitted(NamedTuple):
    columns: list[Column]
    means: np.ndarray
    weights: np.ndarray
    level: float

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for _, name in self.columns)

    def scores(self, measures: pd.DataFrame) -> pd.Series:
        """A measure that a use lacks counts as average."""
        return (measures[self.columns] - self.means).fillna(0) @ self.weights + self.level


def fit(samples: Sequence[Sample], columns: list[Column]) -> Fitted:
    """Each sample counts equally, and has its own mean. The scale is the first's."""
    xs, ys, first = [], [], samples[0]
    for measures, rated in samples:
        x, y = measures[columns].to_numpy(), rated["human"].to_numpy()
        xs.append(np.nan_to_num(x - np.nanmean(x, 0)) / len(y) ** 0.5)
        ys.append(stats.zscore(y) / len(y) ** 0.5)
    weights = np.linalg.lstsq(np.concatenate(xs), np.concatenate(ys))[0]
    human = first.rated["human"]
    means = first.measures[columns].mean().to_numpy()
    return Fitted(columns, means, weights * human.std(ddof=0), human.mean())


def choose(samples: Sequence[Sample], offered: Sequence[Column]) -> tuple[list[Column], float]:
    """The measures, and their correlation in the inner folds."""
    arrays = []
    for measures, rated in samples:
        x = measures[list(offered)]
        arrays.append((x.fillna(x.mean()).to_numpy(), *rated[["human", "inner"]].to_numpy().T))

    def correlation(places: list[int]) -> float:
        found = [np.empty(len(y)) for _, y, _ in arrays]
        for fold in range(5):
            parts = [(x[inner != fold][:, places], y[inner != fold]) for x, y, inner in arrays]
            xs = [(x - x.mean(0)) / len(x) ** 0.5 for x, _ in parts]
            ys = [(y - y.mean()) / y.std() / len(y) ** 0.5 for _, y in parts]
            weights = np.linalg.lstsq(np.concatenate(xs), np.concatenate(ys))[0]
            for scores, (x, _, inner), (seen, _) in zip(found, arrays, parts, strict=True):
                scores[inner == fold] = (x[inner == fold][:, places] - seen.mean(0)) @ weights
        pairs = zip(found, arrays, strict=True)
        return float(np.mean([stats.spearmanr(scores, y)[0] for scores, (_, y, _) in pairs]))

    chosen: list[int] = []
    best = 0.0
    while len(chosen) < MOST_MEASURES:
        rho, place = max((correlation([*chosen, n]), n) for n in range(len(offered)))
        if rho < best + LEAST_GAIN:
            break
        chosen, best = [*chosen, place], rho
    return [offered[place] for place in chosen], best
