"""Read a sweep's items through the output head at every layer, and measure their spans."""

import math
import random
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from cap_core.base.progress import Tick
from cap_core.base.records import Row
from cap_core.engine.reads import Ids, Vectors
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run
from cap_core.models.arithmetic import exact_inference
from cap_core.models.batching import TOKENS_A_HEAD_ROW, consecutive_batches
from cap_core.models.language_model import LanguageModel
from cap_core.pooling.sweep.groupings import Grouping
from cap_core.pooling.sweep.item_rows import EncodedItem, Uses

PANEL_SIZE = 256


def draw_panel(encoded: Sequence[EncodedItem], seed: int) -> list[EncodedItem]:
    return random.Random(seed).sample(encoded, min(PANEL_SIZE, len(encoded)))


class InformationMeter:
    """Measures against a panel: a seeded sample of the sweep's items, the same for every shard.

    The panel says how likely each token is as an answer to any prompt, and how each coordinate
    of the stream is spread.
    """

    @exact_inference()
    def __init__(self, model: LanguageModel, panel: Sequence[EncodedItem]) -> None:
        self._model = model
        self._members = {each.item.key for each in panel}
        self._layers = range(model.n_layers + 1)
        masses, counts, totals, squares = [], [], [], []
        for _, streams in self._batches([each.ids for each in panel]):
            masses.append([self._lens(streams, layer).logsumexp(0) for layer in self._layers])
            # Position 0 is left out: in most models a few of its coordinates are enormous.
            kept = [stream[:, 1:] if stream.shape[1] > 1 else stream for stream in streams]
            vectors = torch.cat(kept, dim=1).float()
            counts.append(vectors.shape[1])
            totals.append(vectors.sum(1))
            squares.append(vectors.square().sum(1))
        self._mass = [torch.stack(parts).logsumexp(0) for parts in zip(*masses, strict=True)]
        self._mean = torch.stack(totals).sum(0) / sum(counts)
        variance = torch.stack(squares).sum(0) / sum(counts) - self._mean**2
        self._spread = variance.clamp(min=1e-12).sqrt()

    @exact_inference()
    def lens_rows(self, encoded: Sequence[EncodedItem], tick: Tick) -> Iterator[Row]:
        for batch, streams in self._batches([each.ids for each in encoded]):
            part = [encoded[index] for index in batch]
            targets = self._model.tensor([each.answer.target[0] for each in part])
            member = self._model.tensor([each.item.key in self._members for each in part])
            for layer in self._layers:
                log_p = self._lens(streams, layer)
                own, mass = log_p.gather(1, targets[:, None])[:, 0], self._mass[layer][targets]
                without_own = mass + torch.log1p(-(own - mass).exp().clamp(max=1))
                others = torch.where(member, without_own, mass)
                gain = information_gain(own, others, len(self._members) - member.float())
                found = zip(part, entropy(log_p).tolist(), gain.tolist(), strict=True)
                for each, bits, gained in found:
                    yield {"item": each.item.key, "layer": layer, "entropy": bits, "gain": gained}
            tick()

    @exact_inference()
    def redundancy_rows(self, uses: Uses) -> Iterator[Row]:
        """The mean over each grouping's neighbouring tokens that share a span."""
        groupings = [grouping for grouping in uses if _joined(grouping)]
        for batch, streams in self._batches([grouping.ids for grouping in groupings]):
            for index, stream in zip(batch, streams, strict=True):
                standard = (stream.float() - self._mean[:, None]) / self._spread[:, None]
                firsts = self._model.tensor(_joined(groupings[index]))
                by_layer = redundancy(standard[:-1, firsts], standard[:-1, firsts + 1]).mean(1)
                for layer, bits in enumerate(by_layer.tolist()):
                    for each, level in uses[groupings[index]]:
                        where = {"item": each.item.key, "level": level, "layer": layer}
                        yield where | {"redundancy": bits}

    def _batches(self, prompts: Sequence[Ids]) -> Iterator[tuple[range, list[Tensor]]]:
        """Some prompts' numbers, and the stream of each as ``[layer, token, width]``."""
        engine = Engine(self._model)
        sizes = [max(len(ids), TOKENS_A_HEAD_ROW) for ids in prompts]
        for batch in consecutive_batches(sizes, self._model.batches.tokens // 2):
            runs = []
            for ids in prompts[batch.start : batch.stop]:
                reads = [Vectors(layer, tuple(range(len(ids)))) for layer in self._layers]
                runs.append(Run(ids, (), tuple(reads)))
            yield batch, [torch.stack(found) for part in engine.batches(runs) for found in part]

    def _lens(self, streams: Sequence[Tensor], layer: int) -> Tensor:
        last_tokens = torch.stack([stream[layer, -1] for stream in streams])
        return self._model.logits(last_tokens).log_softmax(-1)


def _joined(grouping: Grouping) -> list[int]:
    """The tokens that share a span with the next, but for position 0, which the panel omits."""
    return [at for start, end in grouping.spans for at in range(max(start, 1), end - 1)]


_NATS_IN_A_BIT = math.log(2)
_MOST_CORRELATION = 1 - 1e-6


def entropy(log_p: Tensor) -> Tensor:
    """Of each distribution in ``[..., outcome]`` log-probabilities."""
    nats: Tensor = torch.special.entr(log_p.exp()).sum(-1)
    return nats / _NATS_IN_A_BIT


def information_gain(own: Tensor, others: Tensor, n_others: Tensor | int) -> Tensor:
    """How much likelier each target is given its own prompt than given any prompt.

    The mean over items is the InfoNCE lower bound on the mutual information of target and prompt
    (van den Oord, Li and Vinyals 2018). It cannot pass log₂(n_others + 1).

    Args:
        own: The log-probability of each item's target, given its own prompt.
        others: The log of that target's probabilities summed over other prompts.
        n_others: How many other prompts.
    """
    average = torch.logaddexp(own, others) - torch.as_tensor(n_others + 1.0).log()
    return (own - average) / _NATS_IN_A_BIT


def redundancy(first: Tensor, second: Tensor) -> Tensor:
    """The mutual information of two standardised ``[..., width]`` vectors, for each coordinate.

    It takes their coordinates as draws from a pair of Gaussians, for which it is −½ log₂(1 − ρ²).
    """
    first, second = (vector - vector.mean(-1, keepdim=True) for vector in (first, second))
    squared = torch.cosine_similarity(first, second, dim=-1).square().clamp(max=_MOST_CORRELATION)
    return -0.5 * torch.log1p(-squared) / _NATS_IN_A_BIT
