"""A sweep as one would write it with Transformers alone: a hook, and a loop over the settings.

It is a fair rival. It runs padded batches, finds the unpooled vectors of all layers in one pass,
pools on the device, and uses the output layer only at the last position.
"""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

import pandas as pd
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from benchmarks.random_models import Question
from cap_core.models.arithmetic import exact_inference

KEY = ["item", "layer", "protocol"]
REDUCTIONS = {"max": "amax", "mean": "mean", "sum": "sum"}
_BATCH = 128


@exact_inference()
def hooked_sweep(module: Any, questions: Sequence[Question]) -> pd.DataFrame:
    """The top token and the target's log-probability, by item, layer and protocol."""
    by_length = sorted(questions, key=lambda question: len(question.grouping.spans))
    batches = (by_length[at : at + _BATCH] for at in range(0, len(by_length), _BATCH))
    rows = [row for batch in batches for row in _batch_rows(module, batch)]
    table = pd.DataFrame(rows, columns=[*KEY, "prediction_id", "log_probability"])
    return table.set_index(KEY).sort_index()


def _batch_rows(module: Any, batch: Sequence[Question]) -> list[tuple[Any, ...]]:
    """Padding goes at the end, where no token of a causal model sees it."""
    body, device = module.base_model, module.device
    blocks = body.h if hasattr(body, "h") else body.layers
    keys, groupings = [q.key for q in batch], [q.grouping for q in batch]
    n_spans = max(len(g.spans) for g in groupings)

    def padded(rows: list[Sequence[int]], padding: int) -> Tensor:
        return pad_sequence(list(map(torch.tensor, rows)), True, padding).to(device)

    ids = padded([g.ids for g in groupings], 0)
    # Each token's span. The padding has one more of its own, which is dropped.
    owners = padded(
        [[n for n, span in enumerate(g.spans) for _ in range(*span)] for g in groupings], n_spans
    )
    each = torch.arange(len(batch), device=device)
    last = torch.tensor([len(g.spans) - 1 for g in groupings], device=device)
    targets = torch.tensor([g.answer.target[0] for g in groupings], device=device)
    streams = body(ids, output_hidden_states=True, use_cache=False).hidden_states

    rows = []
    for (layer, block), protocol in product(enumerate(blocks), REDUCTIONS):
        stream = streams[layer]
        pooled = stream.new_zeros(len(batch), n_spans + 1, stream.shape[2]).scatter_reduce_(
            1, owners[..., None].expand_as(stream), stream, REDUCTIONS[protocol], include_self=False
        )
        with block.register_forward_pre_hook(partial(_swap_in, pooled[:, :n_spans])):
            final = body(ids[:, :n_spans], use_cache=False).last_hidden_state
        scores = module.lm_head(final[each, last]).float().log_softmax(-1)
        found = zip(keys, scores.argmax(-1).tolist(), scores[each, targets].tolist(), strict=True)
        rows += [(key, layer, protocol, top, score) for key, top, score in found]
    return rows


def _swap_in(pooled: Tensor, block: Any, inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    return (pooled, *inputs[1:])
