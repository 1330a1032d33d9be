"""Read a model after prompts, pooled or not, while their continuations grow token by token."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn.functional import pad

from cap_core.engine import packed
from cap_core.engine.engines import final_states
from cap_core.engine.runs import PooledRun, Prompt, new_positions
from cap_core.engine.variants import RESIDUAL, Variant
from cap_core.models.block import Heads
from cap_core.models.language_model import LanguageModel
from cap_core.models.layout import Bucket, Ids, Layout, PackedRow, Packing
from cap_core.models.packed import Packed

Place = tuple[int, Ids]
"""A source, and the tokens that follow it. Sources count the prompts, and then the pooled runs."""


class Reader(Protocol):
    def __call__(self, places: Sequence[Place]) -> Tensor:
        """``[place, width]`` leaving the last block."""


def reader_for(
    model: LanguageModel, prompts: Sequence[Prompt], runs: Sequence[PooledRun], variant: Variant
) -> Reader:
    """The prompts have no tails, and the runs are in ascending order of layer."""
    if (fast := model.packed) and variant.site == RESIDUAL:
        return _Remembering(fast, prompts, runs, variant)
    return _Rerunning(model, prompts, runs, variant)


class _Rerunning:
    """Works for every model and site, by running each prompt afresh with its continuations."""

    def __init__(
        self,
        model: LanguageModel,
        prompts: Sequence[Prompt],
        runs: Sequence[PooledRun],
        variant: Variant,
    ) -> None:
        self._model, self._prompts, self._runs, self._variant = model, prompts, runs, variant
        self._owners = [*range(len(prompts)), *(run.prompt for run in runs)]
        self._states: dict[Place, Tensor] = {}

    def __call__(self, places: Sequence[Place]) -> Tensor:
        if missing := [place for place in places if place not in self._states]:
            self._run(missing)
        return torch.stack([self._states[place] for place in places])

    def _run(self, places: Sequence[Place]) -> None:
        tails: dict[int, dict[Ids, None]] = defaultdict(dict)
        for source, tail in places:
            tails[self._owners[source]][tail] = None
        asked = {}
        for owner, own in tails.items():
            passed = {(), *(tail[:n] for tail in own for n in range(len(tail)))}
            longest = tuple(tail for tail in own if tail not in passed)
            asked[owner] = self._prompts[owner]._replace(tails=longest)
        numbers, skip = {owner: n for n, owner in enumerate(asked)}, len(self._prompts)
        pooled = sorted({source for source, _ in places if source >= skip})
        runs = [self._runs[s - skip]._replace(prompt=numbers[self._owners[s]]) for s in pooled]
        found = iter(final_states(self._model, list(asked.values()), runs, self._variant))
        for source in (*asked, *pooled):
            self._states[source, ()] = next(found)
            for tail in asked[self._owners[source]].tails:
                self._states |= {(source, tail[: n + 1]): next(found) for n in range(len(tail))}


class _Node(NamedTuple):
    """A place. Each pair holds what is true before the layer of pooling, and from that layer on."""

    layer: int
    paths: tuple[Ids, Ids]
    next_positions: tuple[int, int]


class _Remembering:
    """Keeps every block's keys and values, so that a further token costs only its own vector."""

    def __init__(
        self,
        model: Packed,
        prompts: Sequence[Prompt],
        runs: Sequence[PooledRun],
        variant: Variant,
    ) -> None:
        memory = packed.Memory([], [])
        states = packed.final_states(model, prompts, runs, variant, memory)
        self._model, self._size = model, len(memory.heads[-1].keys)
        # A run has no vectors before its layer. Padding gives each vector one place at all layers.
        self._kept = [
            [pad(part, (0, 0, 0, 0, 0, self._size - len(part))) for part in (h.keys, h.values)]
            for h in memory.heads
        ]
        paths = [row.path for row in memory.rows]
        nodes = [_Node(0, (path, path), (len(path), len(path))) for path in paths[: len(prompts)]]
        for run, path in zip(runs, paths[len(prompts) :], strict=True):
            n = len(paths[run.prompt])
            [position] = new_positions((*run.spans, (n, n + 1)), variant, len(run.spans))
            nodes.append(_Node(run.layer, (paths[run.prompt], path), (n, position)))
        self._nodes: dict[Place, _Node] = {(n, ()): node for n, node in enumerate(nodes)}
        self._states = dict(zip(self._nodes, states, strict=True))

    def __call__(self, places: Sequence[Place]) -> Tensor:
        steps = ((source, tail[: n + 1]) for source, tail in places for n in range(len(tail)))
        if new := [place for place in dict.fromkeys(steps) if place not in self._nodes]:
            self._states |= zip(new, self._extend(new), strict=True)
        return torch.stack([self._states[place] for place in places])

    def _extend(self, new: Sequence[Place]) -> Tensor:
        """Each place is one token after a known place, or after an earlier one of these."""
        nodes, device = [], self._model.device
        for at, (source, tail) in enumerate(new, self._size):
            layer, (early, late), (a, b) = self._nodes[source, tail[:-1]]
            nodes.append(_Node(layer, ((*early, at), (*late, at)), (a + 1, b + 1)))
            self._nodes[source, tail] = nodes[-1]
        self._size += len(new)
        packing = Packing([])
        packing.ids = [tail[-1] for _, tail in new]
        packing.positions = [node.next_positions[side] - 1 for side in (0, 1) for node in nodes]
        stream, rotations = self._model.embed(packing)

        @cache
        def plan(sides: tuple[int, ...]) -> tuple[list[int], list[Bucket]]:
            rows = [PackedRow(node.paths[s], 1) for node, s in zip(nodes, sides, strict=True)]
            buckets = Layout(rows, device).buckets(len(rows))
            own = [side * len(nodes) + n for n, side in enumerate(sides)]
            return own, [bucket._replace(queries=bucket.outputs) for bucket in buckets]

        for layer, (block, kept) in enumerate(zip(self._model.blocks, self._kept, strict=True)):
            own, buckets = plan(tuple(int(layer >= node.layer) for node in nodes))
            heads = block.heads(stream, rotations and (rotations[0][own], rotations[1][own]))
            kept[:] = torch.cat([kept[0], heads.keys]), torch.cat([kept[1], heads.values])
            attended = block.attend(Heads(heads.queries, *kept), buckets, len(stream))
            stream = block.finish(stream, attended)
        return stream
