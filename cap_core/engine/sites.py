"""Pooling inside a block.

The unpooled prompt runs up to the site, which is pooled. What the site feeds is computed from the
pooled vectors, and the residual stream is pooled by the same protocol where the two are added.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import torch
from torch import Tensor

from cap_core.engine.packed_plan import Cohort, Member
from cap_core.engine.protocols import Pooler
from cap_core.models.attention import HeadInputs, mix
from cap_core.models.block import Block


@dataclass
class BlockActivations:
    """The unedited prompts within one block. Tensors have a row for each slot."""

    block: Block
    stream: Tensor
    heads: HeadInputs
    results: Tensor
    """Of the attention heads."""

    def leave(self, cohort: Cohort) -> Tensor:
        """The cohort's vectors as they leave the block."""
        site = cohort.variant.site
        pool = partial(cohort.pooler, protocol=cohort.protocol, variant=cohort.variant)
        if site == "mlp-hidden":
            return pool(self._middle) + self.block.feed_forward_output(pool(self._hidden))
        if site == "mlp-output":
            return pool(self._middle) + pool(self._fed_forward)
        if site == "attention-output":
            attended = pool(self._attended)
        else:
            results = [self._by_pattern(member, cohort) for member in cohort.members]
            attended = self.block.attention_output(torch.cat(results))
        if self.block.parallel:  # the feed-forward network does not read what attention adds
            return pool(self.stream + self._fed_forward) + attended
        return self.block.finish(pool(self.stream), attended)

    @cached_property
    def _attended(self) -> Tensor:
        return self.block.attention_output(self.results)

    @cached_property
    def _middle(self) -> Tensor:
        return self.stream + self._attended

    @cached_property
    def _hidden(self) -> Tensor:
        hidden = self.block.hidden(self.stream if self.block.parallel else self._middle)
        return hidden.to(self.stream.device)

    @cached_property
    def _fed_forward(self) -> Tensor:
        return self.block.feed_forward_output(self._hidden)

    def _by_pattern(self, member: Member, cohort: Cohort) -> Tensor:
        """The heads' results for a row's own vectors, pooled over ranges of queries and of keys.

        That is the paper's section 3. The rows of the pooled pattern are not renormalised.
        """
        device, attention = self.stream.device, self.block.attention
        slots = torch.tensor(member.path, device=device)
        queries = self.heads.queries[slots].transpose(0, 1)
        keys = self.heads.keys[slots].transpose(0, 1)
        steps = torch.arange(len(slots), device=device)
        visible = attention.visible((steps[:, None] - steps)[None])
        [pattern] = attention.pattern(queries[None], keys[None], visible)

        numbers = {group: n for n, group in enumerate(dict.fromkeys(member.groups))}
        pooler = Pooler([range(*group) for group in numbers], device)
        for axis in (1, 2):
            pattern = pooler(pattern.transpose(0, axis), cohort.protocol).transpose(0, axis)
        values = pooler(self.heads.values[slots], cohort.protocol, cohort.variant)
        results = mix(pattern[None], values.transpose(0, 1)[None])[0]
        own = [numbers[group] for group in member.groups[member.n_known :]]
        return results.transpose(0, 1)[own]
