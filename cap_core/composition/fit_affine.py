"""Fit ``lin`` and ``aff`` by L-BFGS on the mean cosine distance of the whole training set.

The loss needs only dot products. Those among a, b and the parent never change, so a step costs
two passes over the distinct texts for ``aff``, and none for ``lin``.
"""

import numpy as np
from scipy.optimize import minimize

from cap_core.base.arrays import Floats
from cap_core.composition.probes import NO_SPREAD, Affine
from cap_core.composition.vectors import Triples

_MAX_STEPS = 60
_TOLERANCE = 1e-5
"""Stop when a step gains less than this share of the loss that ``add`` has."""


def fit_affine(train: Triples, dev: Triples, *, with_bias: bool) -> Affine:
    """Fit a probe, keep the step that does best on ``dev``, and make |left| + |right| = 1."""
    # The search runs in coordinates in which the children are centred and every direction has a
    # like effect. In the raw ones, vectors that crowd into a narrow cone make it crawl.
    mean = train.mean_child if with_bias else np.zeros(0)
    power = train.gram[:, [0, 1], [0, 1]].mean()
    gain = np.sqrt(power / max(power - mean @ mean, 1e-6 * power))
    size = np.sqrt(power)

    def unpack(point: Floats) -> tuple[Floats, Floats | None]:
        alpha = gain * point[:2]
        return alpha, size * point[2:] - alpha.sum() * mean if with_bias else None

    start = np.concatenate([[0.5 / gain] * 2, mean / size])
    scale = _Loss(train, np.array([0.5, 0.5]), None).value
    if scale < NO_SPREAD:  # all that is left to fit is rounding
        return Affine(0.5, 0.5, np.zeros(len(mean), np.float32) if with_bias else None)

    def objective(point: Floats) -> tuple[float, Floats]:
        loss = _Loss(train, *unpack(point))
        by_alpha, by_bias = loss.gradient()
        gradient = np.concatenate([gain * (by_alpha - by_bias @ mean), size * by_bias])
        return loss.value / scale, gradient / scale

    steps: list[Floats] = []

    def descend(point: Floats) -> float:
        steps[:] = [point]
        found = minimize(
            objective,
            point,
            jac=True,
            method="L-BFGS-B",
            callback=lambda reached: steps.append(reached.copy()),
            options={"maxiter": _MAX_STEPS, "ftol": _TOLERANCE},
        )
        return float(found.fun * scale)

    reached = descend(start)
    if with_bias:
        # Where a few vectors dwarf the rest, as at GPT-2's first position, the search can settle
        # on a large β that does worse than none. It then starts again from ``lin``'s weights.
        linear = fit_affine(train, train, with_bias=False)
        alpha = np.array([linear.left, linear.right])
        if _Loss(train, alpha, None).value < reached:
            descend(np.concatenate([alpha / gain, alpha.sum() * mean / size]))
    alpha, bias = unpack(min(steps, key=lambda point: _Loss(dev, *unpack(point)).value))
    total = float(np.abs(alpha).sum()) or 1.0
    left, right = (float(weight) / total for weight in alpha)
    return Affine(left, right, None if bias is None else (bias / total).astype(np.float32))


class _Loss:
    """Mean cosine distance between y = α₁a + α₂b + β and the parent p."""

    def __init__(self, triples: Triples, alpha: Floats, bias: Floats | None) -> None:
        self._triples, self._alpha, self._bias = triples, alpha, bias
        self._with_y = triples.gram[:, :, :2] @ alpha  # y·a, y·b and y·p
        square: Floats = np.zeros(len(triples))
        if bias is not None:
            with_bias = triples.vectors.times(bias)[triples.rows].astype(np.float64)
            self._with_y += with_bias
            square = with_bias[:, :2] @ alpha + bias @ bias
        self._square = np.maximum(square + self._with_y[:, :2] @ alpha, 1e-30)  # y·y
        self._norms = np.sqrt(self._square * np.maximum(triples.gram[:, 2, 2], 1e-30))
        self._cosine = self._with_y[:, 2] / self._norms
        self.value = float(1 - self._cosine.mean())

    def gradient(self) -> tuple[Floats, Floats]:
        """By α and by β, from the gradient by y, which is (cos / y·y) y − p / (‖y‖ ‖p‖)."""
        triples = self._triples
        of_y, of_parent = self._cosine / self._square, -1 / self._norms
        by_alpha = (of_y @ self._with_y[:, :2] + of_parent @ triples.gram[:, 2, :2]) / len(triples)
        if self._bias is None:
            return by_alpha, np.zeros(0)
        weights = np.column_stack([np.outer(of_y, self._alpha), of_parent])
        by_row = np.bincount(triples.rows.ravel(), weights.ravel(), triples.vectors.shape[0])
        by_bias = triples.vectors.weighted_sum(by_row.astype(float)) + of_y.sum() * self._bias
        return by_alpha, by_bias / len(triples)
