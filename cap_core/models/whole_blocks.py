"""Run packed vectors through a model's own blocks, for a family that families.py does not describe.

Each vector enters a block as a sequence of one token, at its own position. The block computes its
queries, keys and values as usual, and hands them to us through Transformers' attention interface.
This works for any decoder whose tokens meet only in plain causal attention.
"""

import copy
from typing import Any

from torch import Tensor, nn
from transformers import AttentionInterface, DynamicCache, DynamicLayer
from transformers.cache_utils import DynamicSlidingWindowLayer

from cap_core.models.attention import Attend, Attention, HeadInputs
from cap_core.models.native import Native, dummy_ids, passed_on, stream_of
from cap_core.models.stand_ins import BlockCall, Change, replaced

_INTERFACE = "cap_core"


class NotPlainAttention(Exception):
    """The model does something that packed vectors cannot show. It is then run natively."""


class WholeBlocks:
    """See ``packed.Packed``."""

    def __init__(self, native: Native, max_tokens: int) -> None:
        self._native = native
        self._max_tokens = max_tokens
        config = native.module.config
        self._n_heads = config.get_text_config().num_attention_heads

        # What a model caches tells what its blocks remember of earlier tokens.
        cached = DynamicCache(config=config).layers
        if {type(layer) for layer in cached} - {DynamicLayer, DynamicSlidingWindowLayer}:
            raise NotPlainAttention
        self._windows = [self._in_reach(getattr(c, "sliding_window", None)) for c in cached]

        self._paths, self._configs = [], []
        for block in native.module.get_submodule(native.pooled.path):
            [path] = [path for path, part in block.named_modules() if _is_attention(part)]
            ours = copy.copy(block.get_submodule(path).config)
            ours._attn_implementation = _INTERFACE
            self._paths.append(path)
            self._configs.append(ours)

    def embed(self, ids: Tensor, positions: Tensor) -> Tensor:
        return self._skip_blocks(ids, positions)[0]

    def place(self, positions: Tensor) -> list[BlockCall]:
        return self._skip_blocks(dummy_ids(positions, len(positions)), positions)[1]

    def run_block(
        self,
        layer: int,
        stream: Tensor,
        placed: list[BlockCall],
        attend: Attend,
        on_mlp: Change | None = None,
        needed: list[int] | None = None,
    ) -> Tensor:
        n_calls = 0

        def checked(attention: Attention, heads: HeadInputs) -> Tensor:
            nonlocal n_calls
            n_calls += 1
            same_window = self._in_reach(attention.window) == self._windows[layer]
            if not same_window or heads.queries.shape[1] != self._n_heads:
                raise NotPlainAttention
            return attend(attention, heads)

        call, path = placed[layer], self._paths[layer]
        twin = replaced(call.block.get_submodule(path), {})
        vars(twin).update(config=self._configs[layer], cap_core_attend=checked)
        call = call.with_parts({path: twin})
        if on_mlp:
            call = call.with_mlp_changed(on_mlp)
        # A copy, as some blocks write over their input.
        output = call(stream.unflatten(1, (1, *self._native.shape)).clone())
        if n_calls != 1:
            raise NotPlainAttention
        return stream_of(output).flatten(1)

    def logits(self, states: Tensor) -> Tensor:
        return self._native.logits(states)

    def _skip_blocks(self, ids: Tensor, positions: Tensor) -> tuple[Tensor, list[BlockCall]]:
        """The embeddings, and what the model would have passed to each block beside them."""
        calls = []

        def note(number: int, stream: Tensor, call: BlockCall) -> Any:
            calls.append(call)
            return passed_on(self._native.pooled, number, stream)

        stream = self._native.run(ids[:, None], act=note, positions=positions[:, None])
        return stream[:, 0], calls

    def _in_reach(self, window: int | None) -> int | None:
        """A window that no prompt can fill is as good as none."""
        return window if window and window < self._max_tokens else None


def _is_attention(part: nn.Module) -> bool:
    return type(part).__name__.endswith("Attention") and hasattr(part, "config")


def _hand_over(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    scaling: float | None = None,
    sliding_window: int | None = None,
    softcap: float | None = None,
    position_ids: Tensor | None = None,
    **others: Any,
) -> tuple[Tensor, None]:
    """Transformers calls this with ``[vector, head, 1, head width]``."""
    has_biases = any(isinstance(other, Tensor) for other in others.values())  # such as sinks
    if has_biases or (attention_mask is not None and attention_mask.shape[1] > 1):
        raise NotPlainAttention
    attention = Attention(scaling or query.shape[-1] ** -0.5, sliding_window, softcap)
    heads = HeadInputs(query[:, :, 0], key[:, :, 0], value[:, :, 0])
    return vars(module)["cap_core_attend"](attention, heads)[:, None], None


AttentionInterface.register(_INTERFACE, _hand_over)
