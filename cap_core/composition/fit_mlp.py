"""Fit ``mlp``: one network, (aᵢ, bᵢ) → 300 → 768 → 1 with ReLU, applied to every coordinate.

Running it on each coordinate would cost 0.35 GFLOP a phrase. Instead each step runs it on the
points of a table (see ``Tabulated``) and interpolates, in training as in scoring.
"""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from cap_core.composition.probes import Tabulated, distance, locate, square
from cap_core.composition.vectors import Triples
from cap_core.models.arithmetic import exact_arithmetic

TABLE_SIZE = 128
_WIDTHS = (2, 300, 768)
_STEPS = 120
_BATCH = 64
_LEARNING_RATE = 2e-4
_CHECK_EVERY = 30
_DEV_PHRASES = 256


@exact_arithmetic()
def fit_mlp(train: Triples, dev: Triples, seed: int) -> Tabulated:
    """Adam on random batches of phrases, keeping the checkpoint that does best on ``dev``."""
    points = torch.from_numpy(square(TABLE_SIZE))
    weights = _initial_weights(points, seed)
    optimiser = torch.optim.Adam(weights, lr=_LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, _STEPS)
    generator = np.random.default_rng(seed)

    checkpoints = [_tabulate(weights)]
    for step in range(1, _STEPS + 1):
        batch = generator.choice(len(train), min(_BATCH, len(train)), replace=False)
        a, b, parent = train.stacked(batch).swapaxes(0, 1)
        below, above, near, far = map(torch.from_numpy, locate(a, b, TABLE_SIZE))
        table = _network(weights, points).expand(len(batch), -1)
        predicted = near * table.gather(1, below) + far * table.gather(1, above)
        loss = 1 - torch.cosine_similarity(predicted, torch.from_numpy(parent)).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % _CHECK_EVERY == 0:
            checkpoints.append(_tabulate(weights))

    a, b, parent = dev.stacked(slice(_DEV_PHRASES)).swapaxes(0, 1)
    return min(checkpoints, key=lambda probe: float(distance(probe(a, b), parent).mean()))


def _hidden(weights: list[Tensor], points: Tensor) -> Tensor:
    return ((points @ weights[0]).relu() @ weights[1]).relu()


def _network(weights: list[Tensor], points: Tensor) -> Tensor:
    return _hidden(weights, points) @ weights[2]


def _initial_weights(points: Tensor, seed: int) -> list[Tensor]:
    """Random hidden layers, and an output layer that makes the network start out as ``add``."""
    generator = torch.Generator().manual_seed(seed)
    weights = [
        torch.randn(inputs, outputs, generator=generator) * (2 / inputs) ** 0.5
        for inputs, outputs in pairwise(_WIDTHS)
    ]
    hidden = _hidden(weights, points).double()
    ridge = hidden @ hidden.T + 1e-3 * torch.eye(len(points))
    output = hidden.T @ torch.linalg.solve(ridge, points.double().sum(1))
    return [weight.requires_grad_() for weight in (*weights, output.float())]


@torch.no_grad()
def _tabulate(weights: list[Tensor]) -> Tabulated:
    """The table, checked against the network halfway between its points."""
    finer = square(2 * TABLE_SIZE)
    exact = _network(weights, torch.from_numpy(finer)).numpy()
    gap = Tabulated(exact[::2])(*finer.T) - exact
    return Tabulated(exact[::2].copy(), float(np.abs(gap).max() / np.abs(exact).max()))
