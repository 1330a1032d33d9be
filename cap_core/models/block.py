"""One transformer block, run part by part on packed vectors, so that any part can be pooled.

The parts are the Hugging Face block's own modules. Loading checks the whole against the model.

If Accelerate has spread the model over several cards, its hooks move each part's input. Results are
brought back to the stream's card here.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from cap_core.models.families import Family
from cap_core.models.layout import Bucket

Rotation = tuple[Tensor, Tensor] | None
"""The cosines and sines of rotary positions, each ``[vector, 1, rotated coordinate]``."""


@dataclass(frozen=True)
class Heads:
    """Each ``[vector, head, head width]``. Keys and values may have fewer heads than queries."""

    queries: Tensor
    keys: Tensor
    values: Tensor


class Block:
    def __init__(self, module: nn.Module, family: Family, head_width: int) -> None:
        part = module.get_submodule
        attention = part(family.attention)
        self.parallel: bool = getattr(module, "use_parallel_residual", False)
        """Whether the feed-forward network reads the block's input, not attention's result."""
        self._attention_output = nn.Sequential(*map(part, family.attention_out))
        self._feed_forward_output = nn.Sequential(*map(part, family.feed_forward_out))
        self._attention_norm = part(family.attention_norm)
        self._projections = list(map(part, family.projections))
        self._interleaved = family.interleaved
        self._feed_forward_norm = part(family.feed_forward_norm)
        self._hidden = nn.Sequential(*map(part, family.hidden))
        self._gated = part(family.gated) if family.gated else None
        self._head_width = head_width
        self._scale: float = getattr(attention, "scaling", head_width**-0.5)
        self._window: int | None = getattr(attention, "sliding_window", None)
        self._cap: float | None = getattr(attention, "attn_logit_softcapping", None)

    def heads(self, stream: Tensor, rotation: Rotation) -> Heads:
        normed = self._attention_norm(stream)
        parts = [projection(normed).to(stream.device) for projection in self._projections]
        if self._interleaved:
            parts = parts[0].unflatten(1, (-1, 3 * self._head_width)).chunk(3, -1)
        else:
            parts = parts if len(parts) == 3 else parts[0].chunk(3, -1)
            parts = [part.unflatten(1, (-1, self._head_width)) for part in parts]
        return Heads(_rotate(parts[0], rotation), _rotate(parts[1], rotation), parts[2])

    def attend(self, heads: Heads, buckets: Iterable[Bucket], n_outputs: int) -> Tensor:
        """What attention adds to the stream, ``[output, width]``."""
        mixed = heads.queries.new_empty(n_outputs, *heads.queries.shape[1:])
        for bucket in buckets:
            queries = _gather(heads.queries, bucket.queries)
            keys, values = _gather(heads.keys, bucket.keys), _gather(heads.values, bucket.keys)
            if self._cap:  # the fused kernel cannot cap its scores
                result = mix(self.pattern(queries, keys, bucket.distances), values)
            else:
                result = scaled_dot_product_attention(
                    queries,
                    keys,
                    values,
                    self._visible(bucket.distances),
                    scale=self._scale,
                    enable_gqa=queries.shape[1] != keys.shape[1],
                )
            mixed[bucket.outputs] = result.transpose(1, 2)
        return self.attention_output(mixed.flatten(1))

    def attention_output(self, mixed: Tensor) -> Tensor:
        added: Tensor = self._attention_output(mixed)
        return added.to(mixed.device)

    def pattern(self, queries: Tensor, keys: Tensor, distances: Tensor) -> Tensor:
        """``[row, head, query, key]``, from queries and keys ``[row, head, position, width]``."""
        scores = queries @ _for_each_head(keys, queries.shape[1]).mT * self._scale
        if self._cap:
            scores = (scores / self._cap).tanh() * self._cap
        scores = scores.masked_fill(~self._visible(distances), -torch.inf)
        return scores.softmax(-1, torch.float32).to(queries.dtype)

    def hidden(self, stream: Tensor) -> Tensor:
        """The feed-forward network's hidden layer, after its activation and any gate."""
        normed = self._feed_forward_norm(stream)
        hidden: Tensor = self._hidden(normed)
        return hidden if self._gated is None else hidden * self._gated(normed)

    def feed_forward_output(self, hidden: Tensor) -> Tensor:
        added: Tensor = self._feed_forward_output(hidden)
        return added.to(hidden.device)

    def finish(self, stream: Tensor, attended: Tensor) -> Tensor:
        """The stream leaving the block, from the one entering it and attention's output."""
        middle = stream + attended
        hidden = self.hidden(stream if self.parallel else middle)
        return middle + self.feed_forward_output(hidden).to(stream.device)

    def _visible(self, distances: Tensor) -> Tensor:
        visible = distances >= 0
        if self._window and self._window < distances.shape[-1]:
            visible &= distances < self._window
        return visible[:, None]


def mix(pattern: Tensor, values: Tensor) -> Tensor:
    """``[row, head, query, key]`` and ``[row, head, key, width]`` → the heads' results."""
    return pattern @ _for_each_head(values, pattern.shape[1])


def _for_each_head(shared: Tensor, n_heads: int) -> Tensor:
    return shared.repeat_interleave(n_heads // shared.shape[1], dim=1)


def _gather(vectors: Tensor, places: Tensor) -> Tensor:
    """``[vector, head, width]`` → ``[row, head, position, width]``."""
    rows = vectors.flatten(1).index_select(0, places.flatten())
    return rows.view(*places.shape, *vectors.shape[1:]).transpose(1, 2)


def _rotate(vectors: Tensor, rotation: Rotation) -> Tensor:
    if rotation is None:
        return vectors
    cos, sin = (part[: len(vectors)] for part in rotation)
    turned, rest = vectors[..., : cos.shape[-1]], vectors[..., cos.shape[-1] :]
    first, second = turned.chunk(2, -1)
    turned = turned * cos + torch.cat([-second, first], -1) * sin
    return torch.cat([turned, rest], -1) if rest.numel() else turned
