"""A GPT-2 sweep beside a fair TransformerLens loop, and beside the machine's own speed.

    python -m benchmarks.sweep_speed [--items 200] [--device cuda]

All 12 layers, three protocols, words and phrases, on a seeded sample of the WordNet items that
GPT-2 answers correctly. Our time is the whole job's, from parsing to the stored tables. The loop
gets its spans free, uses the output head only at the last position, and finds only the top token.
It runs a level at a time, with our sweep before, between and after, and our times are averaged.
"""

import random
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import Tensor
from transformer_lens.model_bridge import TransformerBridge

from benchmarks.timing import arguments, timed
from cap_core.base.notices import listening
from cap_core.base.progress import Progress, silent
from cap_core.corpora.item_sources import items_for
from cap_core.corpora.items import Item
from cap_core.corpora.tasks import TASKS
from cap_core.models.hardware import MatrixTimer
from cap_core.models.language_model import LanguageModel
from cap_core.models.loading import load_model, load_without_weights
from cap_core.models.whole_blocks import WholeBlocks
from cap_core.parsers.by_name import get_parser
from cap_core.pooling.sweep.cost import pooled_operations, unpooled_operations
from cap_core.pooling.sweep.groupings import Grouping
from cap_core.pooling.sweep.item_rows import group, segmented
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.pooling.sweep.run import run_sweep
from cap_core.pooling.sweep.selection import select_items
from cap_core.reports.kinds import open_result
from cap_core.results.catalog import SHIPPED

SETTINGS = SweepSettings(
    items="sample", levels=("word", "phrase"), all_items=True, start_token="tokenizer"
)
KEY = ["item", "level", "layer", "protocol"]
_REDUCTIONS = {"max": "amax", "mean": "mean", "sum": "sum"}
_BATCH = 128


def right_items(n: int) -> list[Item]:
    found = []
    for task in TASKS:
        right = set(open_result(SHIPPED / f"gpt2-{task}").read("items").query("correct")["item"])
        found += [item for item in items_for(SweepSettings(task=task), silent) if item.key in right]
    return [replace(item, key=str(i)) for i, item in enumerate(random.Random(0).sample(found, n))]


def ours(model: LanguageModel, items: Sequence[Item], progress: Progress = silent) -> pd.Series:
    with tempfile.TemporaryDirectory() as folder, listening():
        result = run_sweep(
            SETTINGS, Path(folder) / "result", "auto", progress, model=model, items=items
        )
        return result.read("pooled").set_index(KEY)["prediction_id"].sort_index()


@torch.inference_mode()
def lens_loop(bridge: Any, groupings: Sequence[Grouping], layer: int, protocol: str) -> list[int]:
    """One setting: up to the layer and then on from it, each in batches of equal length."""
    pooled: dict[int, Tensor] = {}
    for batch in _equal([len(g.ids) for g in groupings]):
        ids = torch.tensor([groupings[i].ids for i in batch], device=bridge.cfg.device)
        for index, stream in zip(batch, bridge(ids, stop_at_layer=layer), strict=True):
            spans = groupings[index].spans
            owners = [n for n, (start, end) in enumerate(spans) for _ in range(start, end)]
            places = ids.new_tensor(owners)[:, None].expand_as(stream)
            pooled[index] = stream.new_empty(len(spans), stream.shape[1]).scatter_reduce_(
                0, places, stream, _REDUCTIONS[protocol], include_self=False
            )
    last: dict[int, Tensor] = {}
    for batch in _equal([len(g.spans) for g in groupings]):
        streams = torch.stack([pooled[i] for i in batch])
        final = bridge(streams, start_at_layer=layer, stop_at_layer=bridge.cfg.n_layers)
        last.update(zip(batch, final[:, -1], strict=True))
    states = torch.stack([last[i] for i in range(len(groupings))])[None]
    return list(bridge.unembed(bridge.ln_final(states))[0].argmax(-1).tolist())


def _equal(lengths: Sequence[int]) -> Iterator[list[int]]:
    by_length = defaultdict(list)
    for index, length in enumerate(lengths):
        by_length[length].append(index)
    for indices in by_length.values():
        yield from (indices[at : at + _BATCH] for at in range(0, len(indices), _BATCH))


def main() -> None:
    chosen = arguments(__doc__, items=200)
    items, model = right_items(chosen.items), load_model(device=chosen.device)
    questions = select_items(model.tokenizer, items, SETTINGS).encoded
    spans = segmented(questions, model.tokenizer, get_parser("spacy"), SETTINGS)
    asked = group(questions, spans, SETTINGS.levels)
    layers, shape = range(model.info.n_layers), load_without_weights(SETTINGS.model)[0]
    needed = unpooled_operations(shape, [question.grouped() for question in questions])
    needed += len(SETTINGS.protocols) * pooled_operations(shape, asked, layers)

    bridge = TransformerBridge.boot_transformers(SETTINGS.model, device=chosen.device)
    timer, expected, theirs = MatrixTimer(model.device), dict[tuple[object, ...], int](), 0.0
    # The product is timed between our batches, as a shared machine's speed drifts.
    our_sweep = partial(ours, model, items, lambda what, done, total: timer.run())
    ours(model, items[:4])
    total, found = timed(our_sweep)
    native, found_natively = timed(partial(ours, model.natively(), items))
    unlisted = model.natively()  # as a family with no entry in families.py is run
    unlisted._packed = WholeBlocks(model.native, model.tokenizer.max_tokens)
    whole, found_whole = timed(partial(ours, unlisted, items))
    for level in SETTINGS.levels:
        uses = [(q.item.key, g) for g in asked for q, own in asked[g] if own == level]
        for layer, protocol in product(layers, SETTINGS.protocols):
            took, tops = timed(partial(lens_loop, bridge, [g for _, g in uses], layer, protocol))
            keys = [(key, level, layer, protocol) for key, _ in uses]
            expected.update(zip(keys, tops, strict=True))
            theirs += took
        total += timed(our_sweep)[0]

    seconds = (total - sum(timer.seconds)) / (len(SETTINGS.levels) + 1)
    speed, peak = needed / seconds, timer.operations / statistics.mean(timer.seconds)
    print(f"TransformerLens: {theirs:.1f} s")
    print(f"packed: {speed / 1e9:.0f} of {peak / 1e9:.0f} GFLOP/s, {speed / peak:.0%}")
    for way, took, tops in (
        ("packed", seconds, found),
        ("whole blocks", whole, found_whole),
        ("native", native, found_natively),
    ):
        same = int((pd.Series(expected).sort_index().to_numpy() == tops.to_numpy()).sum())
        print(f"{way}: {took:.1f} s, {theirs / took:.2f}×, {same:,} of {len(tops):,} the same")
        if same < 0.999 * len(tops):  # a near tie may fall either way
            sys.exit("The predictions differ.")


if __name__ == "__main__":
    main()
