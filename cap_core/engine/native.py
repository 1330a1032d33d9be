"""Pool in any model: run the prompts once, and then each pooled run from its layer on.

Sequences of equal length run together, so nothing is padded.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import groupby
from typing import NamedTuple

import torch
from torch import Tensor

from cap_core.engine.protocols import Pooler
from cap_core.engine.runs import PooledRun, Prompt, new_positions
from cap_core.engine.variants import PLAIN, Variant
from cap_core.models.arithmetic import exact_inference
from cap_core.models.language_model import LanguageModel
from cap_core.models.layout import Ids
from cap_core.text.tokens import Span


class _Row(NamedTuple):
    """One sequence that the model runs."""

    start: Tensor
    """Its ids, or its ``[token, width]`` stream."""
    reads: Sequence[int]
    decoder_ids: Ids = ()
    positions: Sequence[int] = ()


@exact_inference()
def final_states(
    model: LanguageModel,
    prompts: Sequence[Prompt],
    runs: Sequence[PooledRun],
    variant: Variant = PLAIN,
) -> Tensor:
    """As ``engines.final_states``."""
    rows: list[_Row] = []
    own_rows = []
    for prompt in prompts:
        singles = [(n, n + 1) for n in range(len(prompt.ids))]
        own_rows.append(range(len(rows), len(rows) + len(prompt.tails or [()])))
        for tail, reads, decoder_ids in _sequences(model, prompt, singles):
            rows.append(_Row(model.tensor(prompt.ids + tail), reads, decoder_ids))
    states, streams, paths = _run(model, rows, None, {run.layer for run in runs})

    @cache  # most layers and protocols pool the same spans
    def plan(members: tuple[tuple[int, tuple[Span, ...]], ...]) -> tuple[Pooler, list[_Row]]:
        groups, shells = [], []
        for index, spans in members:
            prompt, n = prompts[index], len(prompts[index].ids)
            kept = [(at, at + 1) for s in spans for at in range(*s)] if variant.broadcast else spans
            found = zip(own_rows[index], _sequences(model, prompt, kept), strict=True)
            for row, (tail, reads, decoder_ids) in found:
                whole = (*spans, *((at, at + 1) for at in range(n, n + len(tail))))
                groups += [paths[row][a:b] for a, b in whole]
                shells.append(_Row(states, reads, decoder_ids, new_positions(whole, variant, 0)))
        return Pooler(groups, model.device), shells

    found = [states]
    for layer, at_layer in groupby(runs, lambda run: run.layer):
        rows = []
        for protocol, alike in groupby(at_layer, lambda run: run.protocol):
            pooler, shells = plan(tuple((run.prompt, run.spans) for run in alike))
            pooled = pooler(streams[layer], protocol, variant)
            pooled = pooled[pooler.owners] if variant.broadcast else pooled
            parts = pooled.split([len(shell.positions) for shell in shells])
            rows += [shell._replace(start=part) for shell, part in zip(shells, parts, strict=True)]
        found.append(_run(model, rows, layer, (), variant.positions == "original")[0])
    return torch.cat(found)


@exact_inference()
def streams(model: LanguageModel, prompts: Sequence[Ids]) -> tuple[list[Ids], list[Tensor]]:
    """As ``engines.streams``."""
    rows = [_Row(model.tensor(ids), [0]) for ids in prompts]
    _, found, paths = _run(model, rows, None, range(model.info.n_layers + 1))
    return paths, [found[layer] for layer in sorted(found)]


@exact_inference()
def hidden_states(
    model: LanguageModel, ids: Ids, run: PooledRun, variant: Variant
) -> tuple[list[Tensor], list[Tensor]]:
    """``[token, width]`` entering each block and leaving the last: unpooled, and then pooled.

    Before its layer, the pooled run is the unpooled one.
    """
    _, unpooled = streams(model, [ids])
    pooler = Pooler([range(*span) for span in run.spans], model.device)
    pooled = pooler(unpooled[run.layer], run.protocol, variant)
    pooled = pooled[pooler.owners] if variant.broadcast else pooled
    row = _Row(pooled, [0], (), new_positions(run.spans, variant, 0))
    later = _run(model, [row], run.layer, range(len(unpooled)), variant.positions == "original")[1]
    return unpooled, [later.get(layer, stream) for layer, stream in enumerate(unpooled)]


def _sequences(
    model: LanguageModel, prompt: Prompt, spans: Sequence[Span]
) -> Iterator[tuple[Ids, range, Ids]]:
    """For each tail: what follows the spans, where the model is read, and what its decoder gets."""
    opening: Ids = ()
    if model.kind == "encoder-decoder":
        opening = model.tokenizer.answer_opening(prompt.ids)
        first = len(opening)
    elif prompt.mask is not None:
        first = spans.index((prompt.mask, prompt.mask + 1))
    else:
        first = len(spans) - 1
    for number, tail in enumerate(prompt.tails or [()]):
        reads = range(first + (number > 0), first + 1 + len(tail))
        yield (tail, reads, ()) if model.kind == "causal" else ((), reads, opening + tail)


def _run(
    model: LanguageModel,
    rows: Sequence[_Row],
    layer: int | None,
    keep: Collection[int],
    with_positions: bool = False,
) -> tuple[Tensor, dict[int, Tensor], list[Ids]]:
    """The rows' reads in order, the kept ``[vector, width]`` streams, and each row's places."""
    by_shape = defaultdict(list)
    for index, row in enumerate(rows):
        by_shape[len(row.start), len(row.decoder_ids)].append(index)
    native, n_vectors = model.native, 0
    states: dict[int, Tensor] = {}
    paths: dict[int, Ids] = {}
    kept = defaultdict(list)
    for (length, n_forced), indices in by_shape.items():
        size = max(1, model.batches.tokens // (length + n_forced))
        for at in range(0, len(indices), size):
            batch = [rows[index] for index in indices[at : at + size]]
            entering, final = native.run(
                torch.stack([row.start for row in batch]),
                layer,
                keep=keep,
                positions=model.tensor([r.positions for r in batch]) if with_positions else None,
                decoder_ids=model.tensor([r.decoder_ids for r in batch]) if n_forced else None,
            )
            for index, row, own in zip(indices[at : at + size], batch, final, strict=True):
                states[index] = own[row.reads[0] : row.reads[-1] + 1].clone()
                paths[index] = tuple(range(n_vectors, n_vectors := n_vectors + length))
            for number, stream in entering.items():
                kept[number].append(stream.flatten(0, 1))
    order = range(len(rows))
    joined = {number: torch.cat(kept.pop(number)) for number in list(kept)}
    return torch.cat([states[index] for index in order]), joined, [paths[index] for index in order]
