"""Cross-validate probes on one view's vectors, with the anisotropy control and learning curves."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from cap_core.base.arrays import Floats, Indices, pieces
from cap_core.composition.fit_affine import fit_affine
from cap_core.composition.probes import FIXED, Fit, Probe, distance
from cap_core.composition.vectors import Triples

FOLDS = 10
DEV_SHARE = 0.05
CURVE_SHARES = (0.00005, 0.0001, 0.001, 0.01, 0.1, 1.0)
MIN_TO_LEARN = 3
"""One phrase each to train on, to stop by and to test."""
_MAX_DEV = 4096


@dataclass(frozen=True)
class Splits:
    """The folds. They are drawn once for all views and probes, so that scores can be paired."""

    fold: Indices
    """The fold that tests each phrase."""
    control: Indices
    """For each phrase, another one at random."""
    seed: int

    @classmethod
    def draw(cls, n: int, seed: int) -> "Splits":
        generator = np.random.default_rng(seed)
        fold = generator.permutation(n) % FOLDS
        return cls(fold, (np.arange(n) + generator.integers(1, max(n, 2), n)) % n, seed)

    def parts(self, fold: int) -> tuple[Indices, Indices, Indices]:
        """Train, dev and test. Dev comes from the training side, so no test phrase steers a fit."""
        generator = np.random.default_rng([self.seed, fold])
        others = generator.permutation(np.flatnonzero(self.fold != fold))
        n_dev = min(max(1, round(DEV_SHARE * len(self.fold))), _MAX_DEV)
        return others[n_dev:], others[:n_dev], np.flatnonzero(self.fold == fold)


def cross_validate(
    triples: Triples,
    splits: Splits,
    names: Sequence[str],
    *,
    curves: bool = True,
    advance: Callable[[], None] = lambda: None,
) -> tuple[dict[str, Floats], list[Fit]]:
    """Fit each probe on each fold. Returns each phrase's held-out distance, and the fits.

    ``advance`` is called after each fold.
    """
    distances: dict[str, Floats] = {name: np.empty(len(triples), np.float32) for name in names}
    fits = []
    shares = CURVE_SHARES if curves else CURVE_SHARES[-1:]
    for fold in range(min(FOLDS, len(triples))):
        train, dev, test = splits.parts(fold)
        dev_triples = triples.take(dev)
        sizes = {share: min(max(1, round(len(train) * share)), len(train)) for share in shares}
        probes: dict[tuple[str, int], Probe] = {}
        for size in set(sizes.values()):
            subset = triples.take(train[:size])
            probes |= {(n, size): _fit(n, subset, dev_triples, splits.seed + fold) for n in names}

        whole = {probes[name, len(train)] for name in names} if len(triples) > 1 else set()
        own, control = _test(triples, test, splits.control[test], set(probes.values()), whole)
        for name in names:
            distances[name][test] = own[probes[name, len(train)]]
            for share, size in sizes.items():
                probe = probes[name, size]
                chance = _mean(control[probe]) if share == 1 and whole else np.nan
                mean = _mean(own[probe])
                fits.append(Fit(name, fold, share, size, len(test), mean, chance, probe))
        advance()
    return distances, fits


def _mean(values: Floats) -> float:
    return float(values.mean(dtype=np.float64))


def _fit(name: str, train: Triples, dev: Triples, seed: int) -> Probe:
    if name == "mlp":
        from cap_core.composition.fit_mlp import fit_mlp  # the one probe that needs torch

        return fit_mlp(train, dev, seed)
    return FIXED.get(name) or fit_affine(train, dev, with_bias=name == "aff")


def _test(
    triples: Triples,
    phrases: Indices,
    controls: Indices,
    probes: Collection[Probe],
    controlled: Collection[Probe],
) -> tuple[dict[Probe, Floats], dict[Probe, Floats]]:
    """Each prediction's distance to its own phrase and, if ``controlled``, to a random one."""
    own: dict[Probe, Floats] = {probe: np.empty(len(phrases), np.float32) for probe in probes}
    control = {probe: np.empty_like(own[probe]) for probe in controlled}
    for part in pieces(len(phrases), 128):  # small enough to stay in the processor's cache
        a, b, parent = triples.stacked(phrases[part]).swapaxes(0, 1)
        other = triples.vectors.rows(triples.rows[controls[part], 2])
        for probe in probes:
            predicted = probe(a, b)
            own[probe][part] = distance(predicted, parent)
            if probe in control:
                control[probe][part] = distance(predicted, other)
    return own, control
