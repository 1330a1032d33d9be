"""Pooling inside a block.

The unpooled prompt runs up to the site, which is pooled. What the site feeds is computed from the
pooled vectors, and the residual stream is pooled by the same protocol where the two are added.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from cap_core.engine.protocols import Pooler
from cap_core.engine.runs import Protocol
from cap_core.engine.variants import RESIDUAL, Variant
from cap_core.models.block import Block, Heads, mix
from cap_core.models.language_model import LanguageModel
from cap_core.models.layout import Ids
from cap_core.text.tokens import Span


def has_parallel_site(model: LanguageModel, variant: Variant) -> bool:
    """Whether the site lies inside blocks whose feed-forward network runs beside attention."""
    return bool(variant.site != RESIDUAL and model.packed and model.packed.blocks[0].parallel)


class Member(NamedTuple):
    """One row of a pooled run."""

    path: Ids
    """Through the unpooled packed vectors."""
    spans: tuple[Span, ...]
    n_shared: int
    """An earlier row has the vectors of this many spans."""


@dataclass(frozen=True)
class Cohort:
    """Runs that are pooled at one layer by one protocol."""

    protocol: Protocol
    variant: Variant
    members: Sequence[Member]
    pooler: Pooler
    """Over the spans that each member does not share."""

    def pool(self, vectors: Tensor) -> Tensor:
        return self.pooler(vectors, self.protocol, self.variant)

    def spread(self, pooled: Tensor) -> Tensor:
        return pooled[self.pooler.owners] if self.variant.broadcast else pooled


@dataclass
class BlockActivations:
    """The unpooled prompts within one block. Tensors are ``[vector, width]``."""

    block: Block
    stream: Tensor
    heads: Heads
    attended: Tensor

    @cached_property
    def hidden(self) -> Tensor:
        hidden = self.block.hidden(self.stream if self.block.parallel else self._middle)
        return hidden.to(self.stream.device)

    def leave(self, cohort: Cohort) -> Tensor:
        """The cohort's vectors as they leave the block."""
        site, pool = cohort.variant.site, cohort.pool
        if site == "mlp-hidden":
            return pool(self._middle) + self.block.feed_forward_output(pool(self.hidden))
        if site == "mlp-output":
            return pool(self._middle) + pool(self._fed_forward)
        attended = pool(self.attended) if site == "attention-output" else self._by_pattern(cohort)
        if self.block.parallel:  # the feed-forward network does not read what attention adds
            return pool(self.stream + self._fed_forward) + attended
        return self.block.finish(pool(self.stream), attended)

    @cached_property
    def _middle(self) -> Tensor:
        return self.stream + self.attended

    @cached_property
    def _fed_forward(self) -> Tensor:
        return self.block.feed_forward_output(self.hidden)

    def _by_pattern(self, cohort: Cohort) -> Tensor:
        """Pool over query and key ranges (the paper's section 3). Rows are not renormalised."""
        device, results = self.stream.device, []
        for path, spans, n_shared in cohort.members:
            places, slots = (
                torch.tensor(path, device=device),
                torch.arange(len(path), device=device),
            )
            queries, keys = (
                t[places].transpose(0, 1) for t in (self.heads.queries, self.heads.keys)
            )
            [pattern] = self.block.pattern(
                queries[None], keys[None], (slots[:, None] - slots)[None]
            )
            pooler = Pooler([range(*span) for span in spans], device)
            for axis in (1, 2):
                pattern = pooler(pattern.transpose(0, axis), cohort.protocol).transpose(0, axis)
            values = self.heads.values[places]
            values = pooler(values, cohort.protocol, cohort.variant)
            [mixed] = mix(pattern[None], values.transpose(0, 1)[None])
            results.append(mixed.transpose(0, 1).flatten(1)[n_shared:])
        return self.block.attention_output(torch.cat(results))
