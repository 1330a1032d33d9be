"""The clean and pooled forward passes.

One clean pass keeps the residual stream entering each wanted layer. A pooled run starts from
that, so it costs only the blocks above its layer. Runs of equal pooled length share a batch,
which grows at each layer by the runs that start there. No batch is padded.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from cap_core.models.batching import batches
from cap_core.models.language_model import LanguageModel
from cap_core.pooling.protocols import pool
from cap_core.text.tokens import Span


@dataclass(frozen=True)
class CleanPass:
    streams: Tensor
    """``[prompt, wanted layer, token, width]``: the residual stream entering each layer."""
    logits: Tensor
    """``[prompt, vocabulary]``, at the last position."""


@torch.inference_mode()
def clean_pass(
    model: LanguageModel, prompts: Sequence[Sequence[int]], layers: Sequence[int]
) -> CleanPass:
    """Run prompts of equal length, keeping the stream at the ascending ``layers``."""
    stream = model.embed(torch.tensor(prompts, device=model.device))
    kept = []
    for layer in range(model.info.n_layers):
        if layer in layers:
            kept.append(stream)
        stream = model.block(layer, stream)
    return CleanPass(torch.stack(kept, dim=1), model.logits(stream[:, -1]))


@torch.inference_mode()
def pooled_logits(
    model: LanguageModel,
    clean: CleanPass,
    groupings: Sequence[tuple[int, Sequence[Span]]],
    layers: Sequence[int],
    protocols: Sequence[str],
) -> Iterator[tuple[int, Tensor]]:
    """Pool each grouping, a row of ``clean`` and its spans, at every layer by every protocol.

    Yields a grouping's index and its logits, ``[layer, protocol, vocabulary]``, in no set order.
    A grouping with nothing to pool gets the clean logits and costs no model call.
    """
    pending = []
    for index, (row, spans) in enumerate(groupings):
        if len(spans) == clean.streams.shape[2]:
            yield index, clean.logits[row].expand(len(layers), len(protocols), -1)
        else:
            pending.append(index)

    lengths = [len(groupings[index][1]) for index in pending]
    for batch in batches(lengths, batch_tokens(model) // (len(layers) * len(protocols))):
        indices = [pending[position] for position in batch]
        states = _run_pooled(
            model, clean, [groupings[index] for index in indices], layers, protocols
        )
        yield from zip(indices, model.logits(states), strict=True)


def _run_pooled(
    model: LanguageModel,
    clean: CleanPass,
    groupings: Sequence[tuple[int, Sequence[Span]]],
    layers: Sequence[int],
    protocols: Sequence[str],
) -> Tensor:
    """The last position leaving the last block, ``[grouping, layer, protocol, width]``."""
    entering = torch.stack(  # [layer, grouping × protocol, span, width]
        [pool(clean.streams[row], spans, p) for row, spans in groupings for p in protocols], dim=1
    )
    starts = dict(zip(layers, entering, strict=True))
    rows = max(1, batch_tokens(model) // entering.shape[2])
    stream = entering[0, :0]
    for layer in range(layers[0], model.info.n_layers):
        if layer in starts:
            stream = torch.cat([stream, starts[layer]])
        # One long prompt's runs can overfill a batch by themselves.
        stream = torch.cat([model.block(layer, part) for part in stream.split(rows)])
    return torch.unflatten(stream[:, -1], 0, (len(layers), len(groupings), -1)).transpose(0, 1)


def batch_tokens(model: LanguageModel) -> int:
    return 2048 if model.device.type == "cpu" else 4096
