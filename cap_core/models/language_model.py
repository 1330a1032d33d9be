"""A causal language model that can be entered and left at any block."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel

from cap_core.base.errors import CapError
from cap_core.models.batching import CPU_TOKENS, BatchLimit, bytes_a_token
from cap_core.models.block import Block, Rotation
from cap_core.models.families import family_for
from cap_core.models.layout import Layout, Packing
from cap_core.models.provenance import ModelInfo, Tuning
from cap_core.models.tokenizer import Tokenizer

_TRIAL_IDS = (1, 2, 3, 4)


class LanguageModel:
    """Drives a Hugging Face model's parts directly.

    It sets no hook and keeps no activation between calls, so threads can share one.
    """

    def __init__(
        self, module: Any, tokenizer: Any, name: str, revision: str, tuning: Tuning | None
    ) -> None:
        """Takes Transformers' model and tokenizer. Refuses a model that it would run wrongly."""
        config, part = module.config, module.base_model.get_submodule
        family = family_for(name, config.to_dict())
        self.module: PreTrainedModel = module
        self.tokenizer = Tokenizer(name, tokenizer, config)
        self.info = ModelInfo(
            name=name,
            revision=revision,
            family=family.name,
            n_layers=config.num_hidden_layers,
            tuned_from=tuning.origin() if tuning else None,
        )
        self.seen = frozenset(tuning.seen if tuning else ())
        """Digests of the prompts that the model was fine-tuned on."""
        self.device: torch.device = module.device
        self.dtype: torch.dtype = module.dtype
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
        with torch.inference_mode():
            *_, stream = self.streams(Packing([_TRIAL_IDS]))
            if not agree(self.logits(stream).cpu(), trial_logits(module), {self.dtype}):
                raise CapError(
                    f"Running {name} block by block does not give its own logits, so its "
                    "results could not be trusted. Try float32, or another model."
                )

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


@torch.inference_mode()
def trial_logits(module: PreTrainedModel) -> Tensor:
    """What the model's own forward pass gives for a few tokens, without dropout."""
    training = [part for part in module.modules() if part.training]
    module.eval()
    try:
        ids = torch.tensor([_TRIAL_IDS], device=module.device)
        logits: Tensor = module(input_ids=ids, use_cache=False).logits
    finally:
        for part in training:
            part.training = True
    return logits[0].float().cpu()


def agree(logits: Tensor, expected: Tensor, dtypes: set[torch.dtype]) -> bool:
    """Whether two sets of logits differ by rounding alone, which grows with the largest."""
    share = 2e-4 if dtypes == {torch.float32} else 1e-1
    return bool((logits - expected).abs().max() <= share * expected.abs().max())
