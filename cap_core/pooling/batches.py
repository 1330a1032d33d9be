"""Answer many prompts, unpooled or pooled at every setting, in bounded batches, and score them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import torch
from torch import Tensor

from cap_core.models.batching import TOKENS_A_HEAD_ROW, consecutive_batches
from cap_core.models.language_model import LanguageModel
from cap_core.models.layout import Ids
from cap_core.pooling.engines import final_states
from cap_core.pooling.packed import new_positions
from cap_core.pooling.runs import PooledRun, Prompt
from cap_core.spec.pooling import PLAIN, Variant
from cap_core.text.tokens import Span


class Grouping(NamedTuple):
    ids: Ids
    spans: tuple[Span, ...]


@dataclass(frozen=True)
class Answers:
    groupings: Sequence[Grouping]
    unpooled: Tensor
    """Logits, ``[grouping, vocabulary]``."""
    pooled: Tensor
    """Logits, ``[grouping, setting, vocabulary]``. Settings go by layer, then by protocol.

    Where nothing was pooled there is one setting, which stands for all.
    """


@torch.inference_mode()
def unpooled_logits(model: LanguageModel, prompts: Sequence[Ids]) -> Iterator[tuple[range, Tensor]]:
    """The prompts' indices, in order, and their logits ``[prompt, vocabulary]``."""
    sizes = [max(len(ids), TOKENS_A_HEAD_ROW) for ids in prompts]
    for batch in consecutive_batches(sizes, model.batches.tokens):
        yield batch, model.logits(final_states(model, [Prompt(prompts[i]) for i in batch], []))


@torch.inference_mode()
def pooled_logits(
    model: LanguageModel,
    groupings: Sequence[Grouping],
    layers: Sequence[int],
    protocols: Sequence[str],
    variant: Variant = PLAIN,
) -> Iterator[Answers]:
    """Pool each grouping at every one of the ascending layers, by every protocol.

    A grouping with nothing to pool gets its unpooled logits, and costs only the unpooled pass.
    """
    settings = list(product(layers, protocols))
    sizes = [len(g.ids) + len(settings) * len(new_positions(g.spans, variant)) for g in groupings]
    for batch in consecutive_batches(sizes, model.batches.tokens):
        part = [groupings[index] for index in batch]
        prompts = {ids: row for row, ids in enumerate(dict.fromkeys(g.ids for g in part))}
        pooled = [g for g in part if len(g.spans) < len(g.ids)]
        # One long prompt's runs can overfill a batch by themselves.
        step = max(4, len(settings) * model.batches.tokens // sum(sizes[i] for i in batch))
        states = []
        for start in range(0, len(settings), step):
            chosen = settings[start : start + step]
            runs = [PooledRun(*s, prompts[g.ids], g.spans) for s in chosen for g in pooled]
            found = final_states(model, list(map(Prompt, prompts)), runs, variant)
            states.append(found[len(prompts) :])
        by_grouping = torch.cat(states).view(len(settings), -1, found.shape[1]).transpose(0, 1)

        per_call = max(1, model.batches.tokens // TOKENS_A_HEAD_ROW // (len(settings) + 1))
        for start in range(0, len(pooled), per_call):
            some = pooled[start : start + per_call]
            unpooled = found[[prompts[g.ids] for g in some]]
            logits = model.logits(torch.cat([unpooled[:, None], by_grouping[start:][:per_call]], 1))
            yield Answers(some, logits[:, 0], logits[:, 1:])
        if whole := [g for g in part if len(g.spans) == len(g.ids)]:
            logits = model.logits(found[[prompts[g.ids] for g in whole]])
            yield Answers(whole, logits, logits[:, None])


@dataclass(frozen=True)
class Scores:
    """For one target, with an entry for each setting."""

    prediction: list[int]
    target_probability: list[float]
    target_rank: list[int]
    """1 for the most likely token."""
    kl: list[float]
    """KL(unpooled ‖ this), in nats."""


@torch.inference_mode()
def score(
    logits: Tensor, unpooled: Tensor | None, targets: Sequence[tuple[int, int]]
) -> list[Scores]:
    """Score ``[row, setting, vocabulary]`` logits for each ``(row, token id)`` in ``targets``.

    ``unpooled`` is ``[row, vocabulary]``, or None if these are the unpooled ones.
    """
    rows, ids = torch.tensor(targets, device=logits.device).T
    best, top = logits.max(-1)
    own = logits[rows, :, ids]
    ranks = torch.stack(
        [(logits[row] > own[i, :, None]).sum(-1) for i, (row, _) in enumerate(targets)]
    )
    log_p = logits.log_softmax(-1)
    probabilities = log_p[rows, :, ids].exp()
    kl = torch.zeros_like(best)
    if unpooled is not None:
        log_unpooled = unpooled.log_softmax(-1)[:, None]
        # Rounding can leave a divergence a hair below zero.
        kl = log_p.sub_(log_unpooled).mul_(log_unpooled.exp()).sum(-1).neg().clamp(min=0).abs()
    columns = top[rows], probabilities, ranks + 1, kl[rows]
    return [Scores(*found) for found in zip(*(column.tolist() for column in columns), strict=True)]
