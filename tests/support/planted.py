"""Stored sweeps with made-up outcomes, so that a test knows what is true of them."""

import json

import numpy as np
import pandas as pd

from cap_core.base.settings import ASSETS
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.results.folder import ResultFolder

LAYERS = (0, 4, 8)


def matched_items(n_pairs=24, n_templates=None, kinds=("idiom", "literal")):
    """Each pair in each of so many templates, or else each pair in a template of its own."""
    rows = []
    for pair in range(n_pairs):
        for template in range(n_templates) if n_templates else [pair]:
            for kind in kinds:
                phrase = f"{kind} {pair}"
                prompt = f"So {phrase} in frame {template} is"
                rows.append((prompt, f"3:{3 + len(phrase)}", kind, str(pair), template))
    return pd.DataFrame(rows, columns=["prompt", "spans", "kind", "pair", "frame"])


def planted_sweep(folder, items, pooled, deleted=None, kept=("kind", "pair"), noise=0.5):
    """``pooled`` and ``deleted`` are what these cost in nats, for each item or each and layer.

    An answer survives a cost of under 2 nats. With no ``deleted``, the sweep has no controls.
    ``items`` may have the columns ``correct`` and ``span_sizes``.
    """
    generator = np.random.default_rng(0)
    items = pd.DataFrame({"correct": True, "span_sizes": "1 2 1 1"}, items.index).assign(**items)
    items = items.assign(item=[str(n) for n in range(len(items))], log_probability=-1.0)
    items = items.assign(target="x", target_in_prompt=False)
    items["extras"] = items[list(kept)].astype(str).to_numpy().tolist() if kept else None

    def rows(cost, **more):
        shape = len(items), len(LAYERS)
        cost = np.asarray(cost, float)
        cost = cost if cost.ndim == 2 else cost.reshape(-1, 1)
        cost = cost + noise * generator.normal(size=shape)
        return [
            {"item": item.item, "level": "given", "protocol": "mean", "layer": layer, **more}
            | {"correct": bool(nats < 2), "log_probability": -1 - nats, "kl": 0.0}
            | {"span_sizes": item.span_sizes, "length_after": 4}
            | {"length_before": sum(map(int, item.span_sizes.split()))}
            | {"clean_correct": True, "clean_log_probability": -1.0, "start_token": False}
            for item, own in zip(items.itertuples(), cost, strict=True)
            for layer, nats in zip(LAYERS, own, strict=True)
            if item.correct
        ]

    tables = {"items": items.to_dict("records"), "pooled": rows(pooled), "left_out": []}
    if deleted is not None:
        tables["controls"] = rows(deleted, control="deleted") + rows(0, control="random")
    stored = json.loads((ASSETS / "idioms-sweep" / "manifest.json").read_text())
    stored["settings"] |= {"layers": LAYERS, "controls": deleted is not None}
    stored["counts"] |= {"candidates": len(items), "scored": len(items)}
    stored |= {"answers": "token", "extras": kept}
    folder.mkdir(parents=True)
    (folder / "manifest.json").write_text(json.dumps(stored))
    ResultFolder(folder, SweepManifest.model_validate(stored)).write_shard(0, **tables)
    return folder
