"""One pass through the model that carries prompts and all their pooled runs together.

The batch starts with the unpooled prompts, and grows at each layer by the runs that are pooled
there. A run shares the tokens before its first pooled span with its prompt, and a tail shares all
of its prompt or run. The last block is finished only where an answer is read.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor

from cap_core.engine.protocols import Pooler
from cap_core.engine.runs import PooledRun, Prompt, n_unchanged, new_positions
from cap_core.engine.sites import BlockActivations, Cohort, Member
from cap_core.engine.variants import PLAIN, RESIDUAL, Variant
from cap_core.models.arithmetic import exact_inference
from cap_core.models.block import Heads
from cap_core.models.layout import Ids, Layout, PackedRow, Packing
from cap_core.models.packed import Packed


class Memory(NamedTuple):
    """What a pass leaves behind, for a caller that will add tokens to its rows."""

    rows: list[PackedRow]
    heads: list[Heads]
    """By layer."""


@exact_inference()
def final_states(
    model: Packed,
    prompts: Sequence[Prompt],
    runs: Sequence[PooledRun],
    variant: Variant = PLAIN,
    memory: Memory | None = None,
) -> Tensor:
    """As ``engines.final_states``. It fills ``memory``, if given one."""
    packing = Packing([p.ids + tail for p in prompts for tail in ((), *p.tails)])
    rows, n_rows, n_unpooled = packing.rows, len(packing.rows), len(packing.ids)
    unpooled_rows = iter(rows)
    paths = [[next(unpooled_rows).path for _ in range(1 + len(p.tails))] for p in prompts]
    cohorts = _pack(packing, paths, runs, variant, model.device)
    asked = (*prompts, *(prompts[run.prompt] for run in runs))
    n_reads = (n for prompt in asked for n in (1, *map(len, prompt.tails)))
    reads = [PackedRow(row.path, n) for row, n in zip(rows, n_reads, strict=True)]
    layout = Layout(rows, model.device)
    answers = torch.tensor([at for path, n in reads for at in path[-n:]], device=model.device)
    stream, rotation = model.embed(packing)
    if memory:
        memory.rows.extend(rows)

    for layer, block in enumerate(model.blocks):
        joining, inside = (cohorts[layer], []) if variant.site == RESIDUAL else ([], cohorts[layer])
        if joining:
            stream = torch.cat([stream, *(c.spread(c.pool(stream)) for c in joining)])
            n_rows += sum(len(cohort.members) for cohort in joining)
        heads = block.heads(stream, rotation)
        if memory:
            memory.heads.append(heads)
        if block is model.blocks[-1] and not inside:
            buckets = Layout(reads, model.device).buckets(n_rows)
            return block.finish(stream[answers], block.attend(heads, buckets, len(answers)))
        attended = block.attend(heads, layout.buckets(n_rows), len(stream))
        unpooled = BlockActivations(block, stream[:n_unpooled], heads, attended[:n_unpooled])
        stream = block.finish(stream, attended)
        if inside:
            stream = torch.cat([stream, *(c.spread(unpooled.leave(c)) for c in inside)])
            n_rows += sum(len(cohort.members) for cohort in inside)
    return stream[answers]


def _pack(
    packing: Packing,
    paths: Sequence[Sequence[Ids]],
    runs: Sequence[PooledRun],
    variant: Variant,
    device: torch.device,
) -> dict[int, list[Cohort]]:
    """Add a row for each run and each of its tails, and gather them into cohorts by layer."""

    @cache  # most cohorts pool the same spans
    def pooler(members: tuple[Member, ...]) -> Pooler:
        return Pooler([m.path[a:b] for m in members for a, b in m.spans[m.n_shared :]], device)

    cohorts = defaultdict(list)
    for (layer, protocol), alike in groupby(runs, lambda run: (run.layer, run.protocol)):
        members = []
        for _, _, prompt, spans in alike:
            path, *with_tails = paths[prompt]
            shared = n_unchanged(spans)
            members.append(Member(path, spans, shared))
            packing.add(path[:shared], new_positions(spans, variant, shared))
            pooled = packing.rows[-1].path
            for longer in with_tails:
                more = (*spans, *((n, n + 1) for n in range(len(path), len(longer))))
                members.append(Member(longer, more, len(spans)))
                packing.add(pooled, new_positions(more, variant, len(spans)))
        cohorts[layer].append(Cohort(protocol, variant, members, pooler(tuple(members))))
    return cohorts
