"""The fast way to run a decoder: block by block, on packed vectors."""

from typing import Any, Protocol

import torch
from torch import Tensor, nn

from cap_core.models.attention import Attend
from cap_core.models.block import Block, Rotation
from cap_core.models.families import Family
from cap_core.models.stand_ins import Change


class Packed(Protocol):
    """A decoder that takes one list of vectors, and leaves their attention to the caller."""

    def embed(self, ids: Tensor, positions: Tensor) -> Tensor:
        """``[vector, width]`` entering block 0."""

    def place(self, positions: Tensor) -> Any:
        """What ``run_block`` needs to know of vectors at these positions."""

    def run_block(
        self,
        layer: int,
        stream: Tensor,
        placed: Any,
        attend: Attend,
        on_mlp: Change | None = None,
        needed: list[int] | None = None,
    ) -> Tensor:
        """The stream leaving a block. Vectors that are not ``needed`` may be left unfinished."""

    def logits(self, states: Tensor) -> Tensor:
        """``[..., width]`` leaving the last block → ``[..., vocabulary]``."""


class ByParts:
    """``Packed`` for the families that families.py describes. Only these offer sites."""

    def __init__(self, module: Any, family: Family, head: nn.Module) -> None:
        config, part = module.config, module.base_model.get_submodule
        self.device: torch.device = module.device
        head_width = getattr(config, "head_dim", None)
        head_width = head_width or config.hidden_size // config.num_attention_heads
        self.blocks = [Block(block, family, head_width) for block in part(family.blocks).children()]
        self._dtype: torch.dtype = module.dtype
        self._embeddings = module.get_input_embeddings()
        self._head = head
        self._final_norm = part(family.final_norm)
        self._positions = part(family.learned_positions) if family.learned_positions else None
        self._rotary = part(family.rotary) if family.rotary else None
        self._cap: float | None = getattr(config, "final_logit_softcapping", None)

    def embed(self, ids: Tensor, positions: Tensor) -> Tensor:
        stream: Tensor = self._embeddings(ids)
        if self._positions is None:
            return stream
        learned: Tensor = self._positions(positions)
        return stream + learned.to(self.device)

    def place(self, positions: Tensor) -> Rotation:
        if self._rotary is None:
            return None
        like = torch.empty(0, dtype=self._dtype, device=self.device)
        cos, sin = self._rotary(like, position_ids=positions[None])
        return cos[0, :, None].to(self.device), sin[0, :, None].to(self.device)

    def run_block(
        self,
        layer: int,
        stream: Tensor,
        placed: Rotation,
        attend: Attend,
        on_mlp: Change | None = None,
        needed: list[int] | None = None,
    ) -> Tensor:
        block = self.blocks[layer]
        results = attend(block.attention, block.heads(stream, placed))
        if needed is None or on_mlp:
            return block.finish(stream, block.attention_output(results), on_mlp)
        leaving = torch.empty_like(stream)
        if needed:
            leaving[needed] = block.finish(stream[needed], block.attention_output(results[needed]))
        return leaving

    def logits(self, states: Tensor) -> Tensor:
        logits: Tensor = self._head(self._final_norm(states)).to(self.device)
        return (logits / self._cap).tanh() * self._cap if self._cap else logits
