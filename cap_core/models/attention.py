"""Causal attention over packed vectors."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from cap_core.models.layout import Bucket


class HeadInputs(NamedTuple):
    """Each ``[vector, head, head width]``. Keys and values may have fewer heads than queries."""

    queries: Tensor
    keys: Tensor
    values: Tensor


@dataclass(frozen=True)
class Attention:
    """How one block weighs its keys."""

    scale: float
    window: int | None = None
    """A query sees only this many keys, its own among them."""
    cap: float | None = None
    """Scores are squashed to lie within this distance of zero."""

    def results(self, heads: HeadInputs, buckets: Iterable[Bucket]) -> Tensor:
        """What each head gives for each query, ``[vector, head, head width]``."""
        results = heads.queries.new_empty(*heads.queries.shape[:2], heads.values.shape[-1])
        for bucket in buckets:
            queries = _gather(heads.queries, bucket.queries)
            keys = _gather(heads.keys, bucket.keys)
            values = _gather(heads.values, bucket.keys)
            visible = self.visible(bucket.distances)
            if bucket.blocked is not None:
                visible = visible & ~bucket.blocked
            if self.cap:  # the fused kernel cannot cap its scores
                result = mix(self.pattern(queries, keys, visible), values)
            else:
                grouped = queries.shape[1] != keys.shape[1]
                result = scaled_dot_product_attention(
                    queries, keys, values, visible, scale=self.scale, enable_gqa=grouped
                )
            results[bucket.queries] = result.transpose(1, 2)
        return results

    def visible(self, distances: Tensor) -> Tensor:
        """``[row, query, key]`` distances → ``[row, 1, query, key]``, true where a key is seen."""
        visible = distances >= 0
        if self.window and self.window < distances.shape[-1]:
            visible &= distances < self.window
        return visible[:, None]

    def pattern(self, queries: Tensor, keys: Tensor, visible: Tensor) -> Tensor:
        """``[row, head, query, key]``, from queries and keys ``[row, head, position, width]``."""
        scores = queries @ _for_each_head(keys, queries.shape[1]).mT * self.scale
        if self.cap:
            scores = (scores / self.cap).tanh() * self.cap
        scores = scores.masked_fill(~visible, -torch.inf)
        return scores.softmax(-1, torch.float32).to(queries.dtype)


Attend = Callable[[Attention, HeadInputs], Tensor]
"""Gives ``Attention.results`` for a block's new vectors. It knows which keys each of them sees."""


def mix(pattern: Tensor, values: Tensor) -> Tensor:
    """``[row, head, query, key]`` and ``[row, head, key, width]`` → the heads' results."""
    return pattern @ _for_each_head(values, pattern.shape[1])


def _for_each_head(shared: Tensor, n_heads: int) -> Tensor:
    return shared.repeat_interleave(n_heads // shared.shape[1], dim=1)


def _gather(vectors: Tensor, places: Tensor) -> Tensor:
    """``[vector, head, width]`` → ``[row, head, position, width]``."""
    rows = vectors.flatten(1).index_select(0, places.flatten())
    return rows.view(*places.shape, *vectors.shape[1:]).transpose(1, 2)
