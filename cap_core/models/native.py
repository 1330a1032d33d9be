"""Enter and leave any model at a block, while its own forward pass does the work.

To enter at a block, the model is run on dummy ids of the right length, so that it builds its own
masks and positions. The blocks before that one are skipped, and that one is handed our stream.
"""

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from cap_core.models.stand_ins import BlockCall, StandIn, replaced

DUMMY_ID = 7
Act = Callable[[int, Tensor, BlockCall], Any]
"""What is done in place of the block with that number."""


class Stack(NamedTuple):
    """A model's list of blocks."""

    path: str
    n_extras: tuple[int | None, ...]
    """How many things each block returns beside the stream. None if it returns a bare tensor."""


def _as_usual(number: int, stream: Tensor, call: BlockCall) -> Any:
    return call(stream)


class _Finished(Exception):
    """Leaves the model before its output head, which would score every position."""


@dataclass(frozen=True)
class Native:
    module: Any
    pooled: Stack
    answering: Stack
    """A decoder's blocks, or else the same."""
    shape: tuple[int, ...]
    """Of one token's part of the stream."""
    n_run_anyway: int = 0
    """The first blocks that are never skipped, as they hand something to later ones."""
    head: dict[str, nn.Module] = field(default_factory=dict)
    """What replaces the output layer, by its path."""

    @property
    def n_layers(self) -> int:
        return len(self.pooled.n_extras)

    @property
    def takes_positions(self) -> bool:
        return "position_ids" in inspect.signature(self.module.forward).parameters

    def run(
        self,
        start: Tensor,
        layer: int | None = None,
        act: Act = _as_usual,
        *,
        positions: Tensor | None = None,
        decoder_ids: Tensor | None = None,
    ) -> Tensor:
        """Start from ids ``[row, token]``, or at ``layer`` from ``[row, token, width]``.

        ``act`` stands for each block from there on. The result is the ``[row, token, width]`` that
        the output head reads. With a decoder, the tokens are its.
        """
        final: list[Tensor] = []
        latest: Any = None

        def pooled_block(number: int, stream: Tensor, call: BlockCall) -> Any:
            nonlocal latest
            if layer is not None and number < layer:
                if number < self.n_run_anyway:
                    latest = call(stream)
                return latest if self.n_run_anyway else passed_on(self.pooled, number, stream)
            if number == layer:  # a copy, as some blocks write over their input
                stream = start.unflatten(2, self.shape).to(stream, copy=True)
            return act(number, stream, call)

        def answering_block(number: int, stream: Tensor, call: BlockCall) -> Any:
            alone = self.answering == self.pooled
            output = pooled_block(number, stream, call) if alone else call(stream)
            if number + 1 == len(self.answering.n_extras):
                final.append(stream_of(output).flatten(2).to(start.device))
                raise _Finished
            return output

        ids = start if layer is None else dummy_ids(start, *start.shape[:2])
        acts: dict[str, Act] = {self.pooled.path: pooled_block}
        acts[self.answering.path] = answering_block
        with suppress(_Finished):
            call_model(with_acts(self.module, acts), ids, decoder_ids, positions)
        return final[0]

    def logits(self, states: Tensor) -> Tensor:
        """``[..., width]`` leaving the last block → ``[..., vocabulary]``."""
        rows = states.reshape(-1, 1, *self.shape)

        def skipped(stack: Stack, number: int, stream: Tensor, call: BlockCall) -> Any:
            last = stack == self.answering and number + 1 == len(stack.n_extras)
            return passed_on(stack, number, rows.to(stream) if last else stream)

        acts: dict[str, Act] = {s.path: partial(skipped, s) for s in (self.pooled, self.answering)}
        twin = replaced(with_acts(self.module, acts), self.head)
        logits = call_model(twin, dummy_ids(states, len(rows), 1))
        return logits.to(states.device).reshape(*states.shape[:-1], -1)


def with_acts(module: Any, acts: dict[str, Act]) -> Any:
    """A twin whose lists of blocks, named by their paths, act in these ways."""
    lists = {
        path: nn.ModuleList(
            StandIn(block, partial(act, number))
            for number, block in enumerate(module.get_submodule(path))
        )
        for path, act in acts.items()
    }
    return replaced(module, lists)


def call_model(
    module: Any, ids: Tensor, decoder_ids: Tensor | None = None, positions: Tensor | None = None
) -> Tensor:
    """The model's own logits. ``decoder_ids`` follow the token that starts a decoder."""
    # With a mask given, a gap in the positions is not read as the start of another sequence.
    inputs: dict[str, Any] = {"input_ids": ids, "attention_mask": torch.ones_like(ids)}
    if "use_cache" in inspect.signature(module.forward).parameters:
        inputs["use_cache"] = False
    if positions is not None:
        inputs["position_ids"] = positions
    if module.config.is_encoder_decoder:
        first = ids.new_full((len(ids), 1), module.config.decoder_start_token_id)
        forced = [] if decoder_ids is None else [decoder_ids]
        inputs["decoder_input_ids"] = torch.cat([first, *forced], 1)
    logits: Tensor = module(**inputs, return_dict=True).logits
    return logits


def stream_of(output: Any) -> Tensor:
    stream: Tensor = output if isinstance(output, Tensor) else output[0]
    return stream


def passed_on(stack: Stack, number: int, stream: Tensor) -> Any:
    """What a block would return if it left the stream as it is."""
    n_extras = stack.n_extras[number]
    return stream if n_extras is None else (stream, *[None] * n_extras)


def dummy_ids(like: Tensor, *shape: int) -> Tensor:
    return torch.full(shape, DUMMY_ID, device=like.device)
