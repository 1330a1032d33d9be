"""Collect the vectors that were asked for while a model runs, and change those that are edited."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

import torch
from torch import Tensor

from cap_core.engine.edits import AttentionEdit, VectorEdit


class Tapped:
    """The result of one pass. A vector that several taps ask for is held once."""

    def __init__(self, device: torch.device) -> None:
        self.vectors = torch.empty(0, device=device)
        """``[row, width]``."""
        self.rows: list[list[int]] = []
        """For each tap, the rows of its vectors."""
        self._asked: dict[Hashable, dict[int, int]] = defaultdict(dict)
        self._n_rows = 0

    def ask(self, source: Hashable, places: Iterable[int]) -> list[int]:
        """Reserve rows for these places of a tensor that ``take`` will be given later."""
        known, rows = self._asked[source], []
        for place in places:
            if place not in known:
                known[place] = self._n_rows
                self._n_rows += 1
            rows.append(known[place])
        return rows

    def places(self, source: Hashable) -> list[int]:
        return list(self._asked.get(source, ()))

    def take(self, source: Hashable, vectors: Tensor) -> None:
        if not (known := self._asked.get(source)):
            return
        if not len(self.vectors):
            self.vectors = self.vectors.new_empty(
                self._n_rows, vectors.shape[1], dtype=vectors.dtype
            )
        self.vectors[list(known.values())] = vectors[list(known)].to(self.vectors)


def with_changes(vectors: Tensor, edits: Sequence[tuple[int, VectorEdit]]) -> Tensor:
    """``[vector, width]``, with each edit made at its place."""
    if not edits:
        return vectors
    changed = vectors.clone()
    for place, edit in edits:
        changed[place] = edit.change(changed[place])
    return changed


def blocked_by(edit: AttentionEdit, n_heads: int, queries: Tensor, keys: Tensor) -> Tensor:
    """From the positions of queries and keys to what broadcasts to ``[head, query, key]``."""
    heads = torch.arange(n_heads, device=keys.device)[:, None, None]
    return edit.blocked(heads, queries[:, None], keys) & (queries[:, None] != keys)
