"""Run many prompts, unpooled and pooled at every setting, in batches of bounded size."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, product
from typing import NamedTuple

import torch
from torch import Tensor

from cap_core.engine.engines import final_states
from cap_core.engine.runs import Grouping, PooledRun, Protocol, new_positions
from cap_core.engine.variants import PLAIN, Variant
from cap_core.models.arithmetic import exact_inference
from cap_core.models.batching import consecutive_batches
from cap_core.models.language_model import LanguageModel


class Reads(NamedTuple):
    groupings: Sequence[Grouping]
    states: Tensor
    """``[read, run, width]`` leaving the last block, with each grouping's reads in turn.

    Run 0 is unpooled. Unless nothing was pooled, the settings follow, by layer and then protocol.
    """


@exact_inference()
def read_states(
    model: LanguageModel,
    groupings: Sequence[Grouping],
    layers: Sequence[int] = (),
    protocols: Sequence[Protocol] = (),
    variant: Variant = PLAIN,
) -> Iterator[Reads]:
    """Pool each grouping at every one of the ascending layers, by every protocol."""
    settings, packed = list(product(layers, protocols)), model.packed is not None
    n_layers = model.info.n_layers  # once, as info looks through the whole model for hooks
    sizes = [_size(g, len(settings), variant, n_layers, packed) for g in groupings]
    for batch in consecutive_batches(sizes, model.batches.tokens):
        part = [groupings[index] for index in batch]
        prompts = list(dict.fromkeys(g.prompt for g in part))
        *starts, n_unpooled = accumulate((prompt.n_reads for prompt in prompts), initial=0)
        numbers = {prompt: number for number, prompt in enumerate(prompts)}
        pooled, whole = ([g for g in part if g.pools == pools] for pools in (True, False))

        # One long prompt's runs can overfill a packed batch by themselves.
        step = max(4, len(settings) * model.batches.tokens // sum(sizes[i] for i in batch))
        states = []
        for start in range(0, len(settings) if pooled else 1, step):
            chosen = settings[start : start + step]
            runs = [PooledRun(*s, numbers[g.prompt], g.spans) for s in chosen for g in pooled]
            found = final_states(model, prompts, runs, variant)
            states.append(found[n_unpooled:])
        for some, others in ((pooled, states), (whole, [])):
            own = [starts[numbers[g.prompt]] + n for g in some for n in range(g.prompt.n_reads)]
            if own:
                by_run = torch.cat([found[own], *others]).unflatten(0, (-1, len(own)))
                yield Reads(some, by_run.transpose(0, 1))


def _size(
    grouping: Grouping, n_settings: int, variant: Variant, n_layers: int, packed: bool
) -> int:
    """In tokens. Packed runs join their prompts' batch, and native ones leave only their reads."""
    n_reads, n_runs = grouping.prompt.n_reads, n_settings * grouping.pools
    if packed:
        a_run = len(new_positions(grouping.spans, variant)) + n_reads - 1
        return len(grouping.ids) + n_reads - 1 + n_runs * a_run
    n_rows = len(grouping.answer.tails) or 1
    return n_rows * len(grouping.ids) + n_reads - 1 + n_runs * n_reads // n_layers
