"""A language model that can be entered and left at any block."""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from transformers import PreTrainedModel

from cap_core.base.errors import CapError
from cap_core.models.arithmetic import exact_inference
from cap_core.models.batching import CPU_TOKENS, BatchLimit, bytes_a_token
from cap_core.models.capabilities import native_for, packed_for
from cap_core.models.families import FAMILIES
from cap_core.models.hardware import input_device
from cap_core.models.hooks import has_hooks
from cap_core.models.kinds import kind_of
from cap_core.models.native import Native
from cap_core.models.packed import Packed
from cap_core.models.provenance import ModelInfo, Tuning
from cap_core.models.tokenizer import Tokenizer


class LanguageModel:
    """Holds the two ways to run a model: ``native``, which always works, and ``packed``.

    It sets no hook and keeps no activation between calls, so threads can share one.
    """

    def __init__(
        self,
        module: Any,
        tokenizer: Any,
        name: str,
        revision: str,
        tuning: Tuning | None,
        given: Any = None,
    ) -> None:
        """Takes Transformers' model and tokenizer. Refuses a model that it would run wrongly.

        ``given`` is the caller's own model, if ``module`` was built around its weights.
        """
        config = module.config
        self.module: PreTrainedModel = module
        self.kind = kind_of(name, config, module.can_generate())
        generation = getattr(module, "generation_config", None)
        self.tokenizer = Tokenizer(name, tokenizer, config, self.kind, generation)
        self._given = given
        self._native = native_for(name, module, self.kind)
        self._packed = packed_for(self._native, self.kind, self.tokenizer.max_tokens)
        known = FAMILIES.get(config.model_type)
        self._info = ModelInfo(
            name=name,
            revision=revision,
            family=known.name if known else config.model_type,
            n_layers=self._native.n_layers,
            tuned_from=tuning.origin() if tuning else None,
            tf32=False,
        )
        self.n_layers = self._native.n_layers
        self.n_heads: int = getattr(config.get_text_config(), "num_attention_heads", None) or 0
        """In each block. A model without attention has none."""
        self.seen = frozenset(tuning.seen if tuning else ())
        """Digests of the prompts that the model was fine-tuned on."""
        self.device: torch.device = module.device
        self.dtype: torch.dtype = module.dtype
        self.batches = BatchLimit(self.device, bytes_a_token(config, self.dtype), CPU_TOKENS)

    def __repr__(self) -> str:
        return f"<{self.info.name}: {self.info.n_layers} layers on {self.device}>"

    @property
    def hooked(self) -> bool:
        return any(has_hooks(each) for each in (self.module, self._given) if each is not None)

    @property
    def info(self) -> ModelInfo:
        """Hooks may change every number, so a run with them is never taken for one without."""
        changes = {"revision": f"{self._info.revision} with hooks"} if self.hooked else {}
        return self._info.model_copy(update=changes)

    @property
    def packed(self) -> Packed | None:
        """None while there are hooks, as the packed way calls neither blocks nor attention."""
        return None if self.hooked else self._packed

    @property
    def native(self) -> Native:
        given = self._given
        if given is None or not has_hooks(given):
            return replace(self._native, head={}) if self.hooked else self._native
        device = input_device(given)
        if given.training or (device, given.dtype) != (self.device, self.dtype):
            dtype = str(given.dtype).removeprefix("torch.")
            raise CapError(
                f"{self.info.name} has hooks, so it is run just as it is. Call its eval(), and "
                f"load it with load_model(model, device='{device}', dtype='{dtype}')."
            )
        return replace(self._native, module=given, head={})

    def natively(self) -> "LanguageModel":
        """The same model and weights, but never run packed, so that the two can be compared."""
        twin = copy.copy(self)
        twin._packed = None
        return twin

    @exact_inference()
    def logits(self, states: Tensor) -> Tensor:
        """``[..., width]`` leaving the last block → ``[..., vocabulary]``, always in float32."""
        return (self.packed or self.native).logits(states).float()

    def tensor(self, numbers: Sequence[Any]) -> Tensor:
        return torch.tensor(numbers, device=self.device)
