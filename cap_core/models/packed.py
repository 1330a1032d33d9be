"""The fast way to run the families that families.py describes: part by part, on packed vectors."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

from cap_core.models.block import Block, Rotation
from cap_core.models.families import Family
from cap_core.models.layout import Layout, Packing


class Packed:
    def __init__(self, module: Any, family: Family, head: nn.Module) -> None:
        config, part = module.config, module.base_model.get_submodule
        self.device: torch.device = module.device
        head_width = getattr(config, "head_dim", None)
        head_width = head_width or config.hidden_size // config.num_attention_heads
        self.blocks = [Block(block, family, head_width) for block in part(family.blocks).children()]
        self._embeddings = module.get_input_embeddings()
        self._head = head
        self._final_norm = part(family.final_norm)
        self._positions = part(family.learned_positions) if family.learned_positions else None
        self._rotary = part(family.rotary) if family.rotary else None
        self._cap: float | None = getattr(config, "final_logit_softcapping", None)

    def embed(self, packing: Packing) -> tuple[Tensor, Rotation]:
        """The prompts' vectors entering block 0, and the rotation of every packed vector."""
        positions = torch.tensor(packing.positions, device=self.device)
        stream: Tensor = self._embeddings(torch.tensor(packing.ids, device=self.device))
        if self._positions is not None:
            stream = stream + self._positions(positions[: len(stream)]).to(self.device)
        if self._rotary is None:
            return stream, None
        cos, sin = self._rotary(stream, position_ids=positions[None])
        return stream, (cos[0, :, None].to(self.device), sin[0, :, None].to(self.device))

    def streams(self, packing: Packing) -> Iterator[Tensor]:
        """``[vector, width]`` entering each block, and then leaving the last."""
        layout, n_rows = Layout(packing.rows, self.device), len(packing.rows)
        stream, rotation = self.embed(packing)
        yield stream
        for block in self.blocks:
            heads = block.heads(stream, rotation)
            stream = block.finish(stream, block.attend(heads, layout.buckets(n_rows), len(stream)))
            yield stream

    def logits(self, states: Tensor) -> Tensor:
        logits: Tensor = self._head(self._final_norm(states)).to(self.device)
        return (logits / self._cap).tanh() * self._cap if self._cap else logits
