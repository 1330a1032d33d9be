"""A causal language model that can be entered and left at any block."""

from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel

from cap_core.models.families import Family
from cap_core.models.tokenizer import Tokenizer
from cap_core.results.manifest import ModelInfo


class LanguageModel:
    """Drives a Hugging Face model's blocks directly.

    It sets no hook and keeps nothing between calls, so threads can share one. The rows of a
    batch have equal length: there is no padding, and the causal mask is the only mask.
    """

    def __init__(
        self, module: PreTrainedModel, family: Family, tokenizer: Tokenizer, info: ModelInfo
    ) -> None:
        self.info = info
        self.tokenizer = tokenizer
        self.device: torch.device = module.device
        self._embeddings = module.get_input_embeddings()
        self._head = module.get_output_embeddings()
        part = module.base_model.get_submodule
        self._blocks = list(part(family.blocks).children())
        self._final_norm = part(family.final_norm)
        self._positions = part(family.learned_positions) if family.learned_positions else None
        self._rotary = part(family.rotary) if family.rotary else None

    def __repr__(self) -> str:
        return f"<{self.info.name}: {self.info.n_layers} layers on {self.device}>"

    def embed(self, ids: Tensor) -> Tensor:
        """``[batch, position]`` → the stream entering block 0, ``[batch, position, width]``."""
        stream: Tensor = self._embeddings(ids)
        if self._positions is not None:
            stream = stream + self._positions(torch.arange(ids.shape[1], device=self.device))
        return stream

    def block(self, layer: int, stream: Tensor) -> Tensor:
        """Run one block on ``[batch, position, width]``, with positions numbered from 0.

        No mask is passed: the model is loaded with SDPA attention, which is causal without one.
        """
        extras: dict[str, Any] = {}
        if self._rotary is not None:
            positions = torch.arange(stream.shape[1], device=self.device)[None]
            extras["position_embeddings"] = self._rotary(stream, position_ids=positions)
        output: Tensor = self._blocks[layer](hidden_states=stream, **extras)
        return output

    def logits(self, state: Tensor) -> Tensor:
        """``[..., width]`` leaving the last block → ``[..., vocabulary]``, always in float32."""
        logits: Tensor = self._head(self._final_norm(state))
        return logits.float()
