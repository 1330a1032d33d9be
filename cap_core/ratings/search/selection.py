"""Choose one score on half of the idiom groups, and measure it once on the other half."""

from itertools import combinations

import numpy as np
import pandas as pd

from cap_core.base.correlation import spearman
from cap_core.results.evaluations import Outcome, Tried


def held_out_items(idioms: pd.Series, seed: int) -> pd.Series:
    """An idiom and its matches fall on the same side."""
    groups = np.random.default_rng(seed).permutation(sorted(set(idioms)))
    return idioms.isin(groups[len(groups) // 2 :])


def choose(candidates: pd.DataFrame, human: pd.Series, held_out: pd.Series) -> Outcome:
    """``candidates`` has a column for each family and name.

    Tried are each one alone, then every combination of the families' best.
    """
    choosing = human[~held_out[human.index]]
    rho = candidates.apply(lambda values: spearman(values, choosing).rho)
    tried = [
        Tried(family=family, name=name, rho=None if np.isnan(value) else value)
        for (family, name), value in rho.items()
    ]
    best = list(rho.dropna().abs().groupby(level=0, sort=False).idxmax())
    ranks = (candidates[best] * np.sign(rho[best])).rank(pct=True)
    fits = {}
    for size in range(1, len(best) + 1):
        for members in combinations(best, size):
            fits[members] = spearman(ranks[list(members)].mean(axis=1), choosing)
            if size > 1:
                name = " + ".join(family for family, _ in members)
                tried.append(Tried(family="combination", name=name, rho=fits[members].rho))
    winner = max(fits, key=lambda members: fits[members].rho)
    scores = ranks[list(winner)].mean(axis=1)
    return Outcome(
        tried=tuple(tried),
        members=tuple(f"{family}: {name}" for family, name in winner),
        choosing=fits[winner],
        held_out=spearman(scores, human[held_out[human.index]]),
        is_held_out=tuple(held_out),
        scores=tuple(scores),
    )
