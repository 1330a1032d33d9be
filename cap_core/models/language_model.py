"""A causal language model that can be entered and left at any block."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from transformers import PreTrainedModel

from cap_core.models.batching import CPU_TOKENS, BatchLimit, bytes_a_token
from cap_core.models.block import Block, Rotation
from cap_core.models.families import Family
from cap_core.models.layout import Layout, Packing
from cap_core.models.provenance import ModelInfo
from cap_core.models.tokenizer import Tokenizer


class LanguageModel:
    """Drives a Hugging Face model's parts directly.

    It sets no hook and keeps no activation between calls, so threads can share one.
    """

    def __init__(
        self,
        module: PreTrainedModel,
        family: Family,
        tokenizer: Tokenizer,
        info: ModelInfo,
        seen: frozenset[str] = frozenset(),
    ) -> None:
        self.module = module
        self.info = info
        self.tokenizer = tokenizer
        self.seen = seen
        """Digests of the prompts that the model was fine-tuned on."""
        self.device: torch.device = module.device
        self.dtype: torch.dtype = module.dtype
        config, part = module.config, module.base_model.get_submodule
        head_width = getattr(config, "head_dim", None)
        head_width = head_width or config.hidden_size // config.num_attention_heads
        self.blocks = [Block(block, family, head_width) for block in part(family.blocks).children()]
        self.batches = BatchLimit(self.device, bytes_a_token(config, self.dtype), CPU_TOKENS)
        self._embeddings = module.get_input_embeddings()
        self._head = module.get_output_embeddings()
        self._final_norm = part(family.final_norm)
        self._positions = part(family.learned_positions) if family.learned_positions else None
        self._rotary = part(family.rotary) if family.rotary else None
        self._cap: float | None = getattr(config, "final_logit_softcapping", None)

    def __repr__(self) -> str:
        return f"<{self.info.name}: {self.info.n_layers} layers on {self.device}>"

    def embed(self, packing: Packing) -> tuple[Tensor, Rotation]:
        """The prompts' vectors entering block 0, and the rotation of every packed vector."""
        positions = self.tensor(packing.positions)
        stream: Tensor = self._embeddings(self.tensor(packing.ids))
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

    def logits(self, state: Tensor) -> Tensor:
        """``[..., width]`` leaving the last block → ``[..., vocabulary]``, always in float32."""
        logits: Tensor = self._head(self._final_norm(state)).to(self.device)
        return ((logits / self._cap).tanh() * self._cap if self._cap else logits).float()

    def tensor(self, numbers: Sequence[int]) -> Tensor:
        return torch.tensor(numbers, device=self.device)
