"""Fitted probes: functions from two children's vectors to their parent's.

Equations 4 to 9 of Liu and Neubig. Only the direction of a prediction counts.
"""

from dataclasses import dataclass

import numpy as np

from cap_core.base.arrays import Floats

NO_SPREAD = 1e-10
"""A mean distance below this is rounding: the vectors are all one, as is [CLS] at layer 0."""


@dataclass(frozen=True, eq=False)
class Affine:
    """``left · a + right · b + bias``. Every probe but ``mlp`` is one of these."""

    left: float
    right: float
    bias: Floats | None = None

    def __call__(self, a: Floats, b: Floats) -> Floats:
        combined: Floats = np.float32(self.left) * a + np.float32(self.right) * b
        return combined if self.bias is None else combined + self.bias


@dataclass(frozen=True, eq=False)
class Tabulated:
    """A function f(aᵢ, bᵢ), applied to each coordinate, with f(ka, kb) = k · f(a, b) for k > 0.

    The paper's ReLU network has no biases, so it is such a function, and its values on the square
    |a| + |b| = 1 determine it. Between the tabulated points it is taken to be linear.
    """

    values: Floats
    """At the points of ``square(len(values))``."""
    error: float = 0.0
    """The table's largest departure from the network, as a share of its largest value."""

    def __call__(self, a: Floats, b: Floats) -> Floats:
        below, above, weight_below, weight_above = locate(a, b, len(self.values))
        predicted: Floats = weight_below * self.values[below] + weight_above * self.values[above]
        return predicted


Probe = Affine | Tabulated

FIXED: dict[str, Probe] = {"add": Affine(1, 1), "w1": Affine(1, 0), "w2": Affine(0, 1)}

Errors = dict[str, dict[int, dict[str, list[float]]]]
"""By representation, layer and probe: the cosine distance of each phrase, in reading order."""


@dataclass(frozen=True)
class Fit:
    """One probe, trained on a share of one fold's training set, and its mean test distances."""

    name: str
    fold: int
    train_share: float
    n_train: int
    n_test: int
    distance: float
    control_distance: float
    """NaN short of the whole training set, and where there is no other phrase to compare with."""
    probe: Probe


def square(size: int) -> Floats:
    """``[size, 2]`` points, evenly spaced anticlockwise from (1, 0). ``size`` divides by 4."""
    way = np.arange(size, dtype=np.float32) * 4 / size
    a = np.abs(way - 2) - 1
    return np.stack([a, np.sign(2 - way) * (1 - np.abs(a))], axis=1)


def locate(a: Floats, b: Floats, size: int) -> tuple[np.ndarray, np.ndarray, Floats, Floats]:
    """Write each (a, b) as a weighted sum of two neighbouring points of the square."""
    radius = np.abs(a) + np.abs(b)
    across = a / np.maximum(radius, np.float32(1e-30))
    place = (2 - np.copysign(1 + across, b)) * np.float32(size / 4)
    floor = np.minimum(np.floor(place), size - 1)
    below = floor.astype(np.intp)
    weight_above = (place - floor) * radius
    above = below + 1
    above[above == size] = 0
    return below, above, radius - weight_above, weight_above


def distance(predicted: Floats, actual: Floats) -> Floats:
    """Cosine distance, row by row.

    Taken as half the squared gap between unit vectors. In float32, 1 − cos loses most of its
    digits when, as with RoBERTa, every cosine is above 0.999.
    """
    gap = _unit(predicted) - _unit(actual)
    halved: Floats = np.einsum("ij,ij->i", gap, gap) / 2
    return halved


def _unit(rows: Floats) -> Floats:
    norms = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    scaled: Floats = rows / np.maximum(norms, np.float32(1e-30))[:, None]
    return scaled
