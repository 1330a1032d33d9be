"""Read a sweep's items through the output head at every layer, and measure their spans."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor

from cap_core.base.progress import Tick
from cap_core.base.records import Row
from cap_core.engine import engines
from cap_core.engine.runs import Grouping
from cap_core.models.arithmetic import exact_inference
from cap_core.models.batching import TOKENS_A_HEAD_ROW, consecutive_batches
from cap_core.models.language_model import LanguageModel
from cap_core.models.layout import Ids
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
        layers = range(model.info.n_layers + 1)
        masses: list[list[Tensor]] = [[] for _ in layers]
        moments: list[list[Tensor]] = [[] for _ in layers]
        for _, paths, streams in self._passes([each.ids for each in panel]):
            # Position 0 is left out: in most models a few of its coordinates are enormous.
            places = [place for path in paths for place in path[1:] or path]
            for layer, stream in enumerate(streams):
                masses[layer].append(self._lens(stream, paths).logsumexp(0))
                vectors = stream[places].float()
                moments[layer].append(torch.stack([(vectors**n).sum(0) for n in range(3)]))
        self._mass = [torch.stack(parts).logsumexp(0) for parts in masses]
        count, total, squares = torch.stack([sum(parts) for parts in moments]).unbind(1)  # type: ignore[misc]
        self._mean = total / count
        self._spread = (squares / count - self._mean**2).clamp(min=1e-12).sqrt()

    @exact_inference()
    def lens_rows(self, encoded: Sequence[EncodedItem], tick: Tick) -> Iterator[Row]:
        for batch, paths, streams in self._passes([each.ids for each in encoded]):
            part = [encoded[index] for index in batch]
            targets = self._model.tensor([each.answer.target[0] for each in part])
            member = self._model.tensor([each.item.key in self._members for each in part])
            for layer, stream in enumerate(streams):
                log_p = self._lens(stream, paths)
                own, mass = log_p.gather(1, targets[:, None])[:, 0], self._mass[layer][targets]
                without_own = mass + torch.log1p(-(own - mass).exp().clamp(max=1))
                others = torch.where(member, without_own, mass)
                gain = information_gain(own, others, len(self._members) - member.float())
                found = zip(part, entropy(log_p).tolist(), gain.tolist(), strict=True)
                for each, bits, gained in found:
                    yield {
                        "item": each.item.key,
                        "layer": layer,
                        "entropy": bits,
                        "gain": gained,
                    }
            tick()

    @exact_inference()
    def redundancy_rows(self, uses: Uses) -> Iterator[Row]:
        """The mean over each grouping's neighbouring tokens that share a span."""
        groupings = list(filter(_joined, uses))
        for batch, paths, streams in self._passes([grouping.ids for grouping in groupings]):
            part = [groupings[index] for index in batch]
            pairs = [
                [path[at : at + 2] for at in _joined(g)]
                for g, path in zip(part, paths, strict=True)
            ]
            first, second = (
                self._model.tensor([p[i] for own in pairs for p in own]) for i in (0, 1)
            )
            for layer, stream in zip(range(self._model.info.n_layers), streams, strict=False):
                standard = (stream.float() - self._mean[layer]) / self._spread[layer]
                bits = redundancy(standard[first], standard[second]).cpu()
                for grouping, own in zip(part, bits.split(list(map(len, pairs))), strict=True):
                    for each, level in uses[grouping]:
                        where = {"item": each.item.key, "level": level, "layer": layer}
                        yield where | {"redundancy": float(own.mean())}

    def _passes(
        self, prompts: Sequence[Ids]
    ) -> Iterator[tuple[range, list[Ids], Iterable[Tensor]]]:
        sizes = [max(len(ids), TOKENS_A_HEAD_ROW) for ids in prompts]
        for batch in consecutive_batches(sizes, self._model.batches.tokens // 2):
            yield batch, *engines.streams(self._model, [prompts[index] for index in batch])

    def _lens(self, stream: Tensor, paths: Sequence[Ids]) -> Tensor:
        return self._model.logits(stream[[path[-1] for path in paths]]).log_softmax(-1)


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
