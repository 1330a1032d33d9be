"""From the states at which a model is read to how its answers fared."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import torch
from torch import Tensor

from cap_core.base.progress import Tick
from cap_core.engine.batches import Reads, read_states
from cap_core.engine.runs import Answer, Grouping, Protocol
from cap_core.engine.variants import PLAIN, Variant
from cap_core.models.arithmetic import exact_inference
from cap_core.models.batching import TOKENS_A_HEAD_ROW
from cap_core.models.language_model import LanguageModel
from cap_core.models.layout import Ids


class Score(NamedTuple):
    """Of one answer in one run."""

    prediction: Ids
    """The likelier of a pair, or else the greedy tokens as far as the first wrong one."""
    correct: bool
    log_probability: float
    """Of the target, summed over its tokens."""
    rank: int
    """The worst among the target's tokens. The likeliest token has rank 1."""
    margin: float | None
    """The target's log-probability less the foil's."""
    kl: float
    """KL(unpooled ‖ this run) for the answer's first token, in nats."""


class _Read(NamedTuple):
    """One position in one run."""

    top: int
    log_probabilities: Sequence[float]
    rank: int
    kl: float


def score_all(
    model: LanguageModel,
    groupings: Sequence[Grouping],
    layers: Sequence[int] = (),
    protocols: Sequence[Protocol] = (),
    variant: Variant = PLAIN,
    tick: Tick = lambda: None,
) -> Iterator[tuple[Grouping, list[Score]]]:
    """Each distinct grouping with a score for each run of ``Reads``. A batch ends with a tick."""
    for reads in read_states(model, list(dict.fromkeys(groupings)), layers, protocols, variant):
        yield from score(model, reads)
        tick()


@exact_inference()
def score(
    model: LanguageModel, reads: Reads, first: Tensor | None = None
) -> Iterator[tuple[Grouping, list[Score]]]:
    """Each grouping with a score for each run. Only a few rows of logits exist at a time.

    ``first`` holds the logits of the first reads, if the caller has them.
    """
    wanted = model.tensor([pair for g in reads.groupings for pair in _wanted(g.answer)])
    size = max(1, model.batches.tokens // TOKENS_A_HEAD_ROW // reads.states.shape[1])
    known = 0 if first is None else len(first)
    parts = [] if first is None else [measure(first, wanted[:known])]
    for at in range(known, len(wanted), size):
        parts.append(measure(model.logits(reads.states[at : at + size]), wanted[at : at + size]))
    by_read = zip(*(torch.cat(column).tolist() for column in zip(*parts, strict=True)), strict=True)
    for grouping in reads.groupings:
        own = [map(_Read, *columns) for columns in islice(by_read, grouping.prompt.n_reads)]
        yield grouping, [_score(grouping.answer, run) for run in zip(*own, strict=True)]


@exact_inference()
def measure(logits: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The fields of ``_Read``, from ``[read, run, vocabulary]`` and ``[read, 2]`` token ids.

    Run 0 is the unpooled one, from which each run's divergence is measured.
    """
    own = logits.gather(2, wanted[:, None].expand(-1, logits.shape[1], -1))
    peak, top = logits.max(-1, keepdim=True)  # of tied tokens, the first
    # On a CPU, a comparison is many times faster into floats than into booleans.
    scratch = torch.empty_like(logits)
    rank = torch.gt(logits, own[..., :1], out=scratch).sum(-1).long() + 1

    shifted = torch.sub(logits, peak, out=scratch)
    expected = (shifted[:, :1].softmax(-1) @ shifted.mT)[:, 0]
    log_total = shifted.exp_().sum(-1).log()
    cross_entropy = log_total - expected
    # Rounding can leave a divergence a hair below zero.
    kl = (cross_entropy - cross_entropy[:, :1]).clamp(min=0)
    return top[..., 0], own - peak - log_total[..., None], rank, kl


def _wanted(answer: Answer) -> list[tuple[int, int]]:
    """The tokens that each read scores. The first read serves both the target and the foil."""
    target, foil = answer
    return [(target[0], (foil or target)[0]), *((token, token) for token in target[1:] + foil[1:])]


def _score(answer: Answer, reads: Sequence[_Read]) -> Score:
    target, foil = answer
    own, first = reads[: len(target)], reads[0]
    total, rank = sum(r.log_probabilities[0] for r in own), max(r.rank for r in own)
    if foil:
        margin = total - sum(r.log_probabilities[1] for r in (first, *reads[len(target) :]))
        return Score(target if margin > 0 else foil, margin > 0, total, rank, margin, first.kl)
    greedy = tuple(read.top for read in own)
    departs = next((n for n, token in enumerate(greedy) if token != target[n]), len(target))
    return Score(greedy[: departs + 1], greedy == target, total, rank, None, first.kl)
