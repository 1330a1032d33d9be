"""One pass through the model that carries prompts and all their pooled runs together.

The batch starts with the unpooled prompts, and grows at each layer by the runs that are pooled
there. A run shares the tokens before its first pooled span with its prompt. The last block is
finished only where an answer is read.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor

from cap_core.models.language_model import LanguageModel
from cap_core.models.layout import Ids, Layout, PackedRow, Packing
from cap_core.pooling.protocols import Pooler
from cap_core.pooling.sites import BlockActivations, Cohort, n_unchanged
from cap_core.spec.pooling import PLAIN, RESIDUAL, Variant
from cap_core.text.tokens import Span


class PooledRun(NamedTuple):
    layer: int
    protocol: str
    prompt: int
    """An index into the prompts."""
    spans: tuple[Span, ...]
    """They tile the prompt, and at least one has several tokens."""


@torch.inference_mode()
def final_states(
    model: LanguageModel,
    prompts: Sequence[Ids],
    runs: Sequence[PooledRun],
    variant: Variant = PLAIN,
) -> Tensor:
    """The last position leaving the last block, for each prompt and then each run.

    Returns ``[prompt or run, width]``. ``runs`` must be in ascending order of layer.
    """
    packing = Packing(prompts)
    cohorts = _pack(packing, runs, variant, model.device)
    rows, n_rows, n_unpooled = packing.rows, len(prompts), len(packing.ids)
    layout = Layout(rows, model.device)
    answers = model.tensor([row.path[-1] for row in rows])
    stream, rotation = model.embed(packing)

    for layer, block in enumerate(model.blocks):
        joining, inside = (cohorts[layer], []) if variant.site == RESIDUAL else ([], cohorts[layer])
        if joining:
            stream = torch.cat([stream, *(c.spread(c.pool(stream)) for c in joining)])
            n_rows += sum(len(cohort.members) for cohort in joining)
        heads = block.heads(stream, rotation)
        if block is model.blocks[-1] and not inside:
            last = Layout([PackedRow(row.path, 1) for row in rows], model.device)
            return block.finish(stream[answers], block.attend(heads, last.buckets(n_rows), n_rows))
        attended = block.attend(heads, layout.buckets(n_rows), len(stream))
        unpooled = BlockActivations(block, stream[:n_unpooled], heads, attended[:n_unpooled])
        stream = block.finish(stream, attended)
        if inside:
            stream = torch.cat([stream, *(c.spread(unpooled.leave(c)) for c in inside)])
            n_rows += sum(len(cohort.members) for cohort in inside)
    return stream[answers]


def new_positions(spans: Sequence[Span], variant: Variant) -> Sequence[int]:
    """The position of each vector that a run does not share with its prompt."""
    shared = n_unchanged(spans)
    if variant.broadcast:
        return range(shared, spans[-1][1])
    if variant.positions == "original":
        return [end - 1 for _, end in spans[shared:]]
    return range(shared, len(spans))


def _pack(
    packing: Packing, runs: Sequence[PooledRun], variant: Variant, device: torch.device
) -> dict[int, list[Cohort]]:
    """Add a row for each run, and gather the runs into cohorts by layer."""

    @cache  # most cohorts pool the same spans
    def pooler(members: tuple[tuple[Ids, tuple[Span, ...]], ...]) -> Pooler:
        groups = [path[a:b] for path, spans in members for a, b in spans[n_unchanged(spans) :]]
        return Pooler(groups, device)

    cohorts = defaultdict(list)
    for (layer, protocol), alike in groupby(runs, lambda run: (run.layer, run.protocol)):
        members = tuple((packing.rows[run.prompt].path, run.spans) for run in alike)
        for path, spans in members:
            packing.add(path[: n_unchanged(spans)], new_positions(spans, variant))
        cohorts[layer].append(Cohort(protocol, variant, members, pooler(members)))
    return cohorts
