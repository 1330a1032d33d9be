"""One transformer block, run part by part on packed vectors, so that any part can be pooled.

The parts are the Hugging Face block's own modules. Loading checks the whole against the model.

If Accelerate has spread the model over several cards, its hooks move each part's input. Results are
brought back to the stream's card here.
"""

import torch
from torch import Tensor, nn

from cap_core.models.attention import Attention, HeadInputs
from cap_core.models.families import Family
from cap_core.models.stand_ins import Change

Rotation = tuple[Tensor, Tensor] | None
"""The cosines and sines of rotary positions, each ``[vector, 1, rotated coordinate]``."""


class Block:
    def __init__(self, module: nn.Module, family: Family, head_width: int) -> None:
        part = module.get_submodule
        attention = part(family.attention)
        self.parallel: bool = getattr(module, "use_parallel_residual", False)
        """Whether the feed-forward network reads the block's input, not attention's result."""
        self.attention = Attention(
            scale=getattr(attention, "scaling", head_width**-0.5),
            window=getattr(attention, "sliding_window", None),
            cap=getattr(attention, "attn_logit_softcapping", None),
        )
        self._attention_norm = part(family.attention_norm)
        self._projections = [part(path) for path in family.projections]
        self._interleaved = family.interleaved
        self._head_width = head_width
        self._attention_output = nn.Sequential(*map(part, family.attention_out))
        self._feed_forward_norm = part(family.feed_forward_norm)
        self._hidden = nn.Sequential(*map(part, family.hidden))
        self._gated = part(family.gated) if family.gated else None
        self._mlp_output, *self._norms_after_mlp = map(part, family.feed_forward_out)

    def heads(self, stream: Tensor, rotation: Rotation) -> HeadInputs:
        normed = self._attention_norm(stream)
        parts = [projection(normed).to(stream.device) for projection in self._projections]
        if self._interleaved:
            parts = parts[0].unflatten(1, (-1, 3 * self._head_width)).chunk(3, -1)
        else:
            parts = parts if len(parts) == 3 else parts[0].chunk(3, -1)
            parts = [part.unflatten(1, (-1, self._head_width)) for part in parts]
        return HeadInputs(_rotate(parts[0], rotation), _rotate(parts[1], rotation), parts[2])

    def attention_output(self, results: Tensor) -> Tensor:
        """What attention adds to the stream, from the heads' ``[vector, head, head width]``."""
        added: Tensor = self._attention_output(results.flatten(1))
        return added.to(results.device)

    def hidden(self, stream: Tensor) -> Tensor:
        """The feed-forward network's hidden layer, after its activation and any gate."""
        normed = self._feed_forward_norm(stream)
        hidden: Tensor = self._hidden(normed)
        return hidden if self._gated is None else hidden * self._gated(normed)

    def feed_forward_output(self, hidden: Tensor, on_mlp: Change | None = None) -> Tensor:
        """What the feed-forward network adds to the stream."""
        added: Tensor = self._mlp_output(hidden)
        if on_mlp:
            added = on_mlp(added)
        for norm in self._norms_after_mlp:
            added = norm(added)
        return added.to(hidden.device)

    def finish(self, stream: Tensor, attended: Tensor, on_mlp: Change | None = None) -> Tensor:
        """The stream leaving the block, from the one entering it and what attention adds."""
        middle = stream + attended
        hidden = self.hidden(stream if self.parallel else middle)
        return middle + self.feed_forward_output(hidden, on_mlp).to(stream.device)


def _rotate(vectors: Tensor, rotation: Rotation) -> Tensor:
    if rotation is None:
        return vectors
    cos, sin = rotation
    turned, rest = vectors[..., : cos.shape[-1]], vectors[..., cos.shape[-1] :]
    first, second = turned.chunk(2, -1)
    turned = turned * cos + torch.cat([-second, first], -1) * sin
    return torch.cat([turned, rest], -1) if rest.numel() else turned
