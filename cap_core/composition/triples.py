"""Phrases as rows of an embedding matrix: each one's left child, right child and itself."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cap_core.composition.vectors import MEMORY_BYTES, Floats, Indices, Vectors, pieces


@dataclass(frozen=True)
class Triples:
    vectors: Vectors
    rows: Indices
    """``[phrase, 3]``: the rows of a, b and the parent."""
    gram: Floats
    """``[phrase, 3, 3]``: their dot products, from which a linear probe's score follows."""

    @classmethod
    def build(cls, vectors: Vectors, rows: Indices) -> "Triples":
        gram = np.empty((len(rows), 3, 3))
        for part in pieces(len(rows)):
            stacked = _stack(vectors, rows[part]).astype(np.float64)
            gram[part] = stacked @ stacked.transpose(0, 2, 1)
        return cls(vectors, rows, gram)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, phrases: Indices | slice) -> "Triples":
        """Some of the phrases. A few get a matrix of their own, which is quicker to pass over."""
        rows, gram = self.rows[phrases], self.gram[phrases]
        used, renumbered = np.unique(rows, return_inverse=True)
        n_rows, width = self.vectors.shape
        if len(used) > n_rows / 2 or len(used) * width * 4 > MEMORY_BYTES:
            return Triples(self.vectors, rows, gram)
        return Triples(Vectors.of(self.vectors.rows(used)), renumbered.reshape(rows.shape), gram)

    def stacked(self, phrases: Indices | slice = slice(None)) -> Floats:
        """``[phrase, 3, width]``."""
        return _stack(self.vectors, self.rows[phrases])

    @cached_property
    def mean_child(self) -> Floats:
        uses = np.bincount(self.rows[:, :2].ravel(), minlength=self.vectors.shape[0])
        return self.vectors.weighted_sum(uses / uses.sum())


def _stack(vectors: Vectors, rows: Indices) -> Floats:
    return vectors.rows(rows.ravel()).reshape(*rows.shape, -1)
