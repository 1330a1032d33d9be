"""The Parquet tables of every kind of result. See docs/formats.md."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cap_core.base.records import Row
from cap_core.composition.probes import Affine, Probe, Tabulated
from cap_core.spec.probe import View

_ANSWER = [
    ("prediction_id", pa.int32()),
    ("prediction", pa.string()),
    ("correct", pa.bool_()),
    ("target_probability", pa.float32()),
    ("target_rank", pa.int32()),
]

_PROBE = [("representation", pa.string()), ("layer", pa.int32()), ("probe", pa.string())]

SCHEMAS = {
    "items": pa.schema(
        [
            ("item", pa.string()),
            ("synset", pa.string()),
            ("word", pa.string()),
            ("prompt", pa.string()),
            ("target", pa.string()),
            ("target_id", pa.int32()),
            ("target_in_prompt", pa.bool_()),
            ("n_tokens", pa.int32()),
            *_ANSWER,
            ("tags", pa.list_(pa.string())),
        ]
    ),
    "pooled": pa.schema(
        [
            ("item", pa.string()),
            ("level", pa.string()),
            ("protocol", pa.string()),
            ("layer", pa.int32()),
            *_ANSWER,
            ("kl", pa.float32()),
            ("length_before", pa.int32()),
            ("length_after", pa.int32()),
            ("span_sizes", pa.string()),
        ]
    ),
    "lens": pa.schema(
        [
            ("item", pa.string()),
            ("layer", pa.int32()),
            ("entropy", pa.float32()),
            ("gain", pa.float32()),
        ]
    ),
    "redundancy": pa.schema(
        [
            ("item", pa.string()),
            ("level", pa.string()),
            ("layer", pa.int32()),
            ("redundancy", pa.float32()),
        ]
    ),
    "phrases": pa.schema(
        [
            ("file", pa.string()),
            *((name, pa.int32()) for name in ("sentence", "start", "split", "end", "fold")),
            *((name, pa.string()) for name in ("rule", "tagged_rule", "parent", "entity")),
            ("left", pa.string()),
            ("right", pa.string()),
        ]
    ),
    "pairs": pa.schema([("phrase", pa.int32()), ("left", pa.string()), ("right", pa.string())]),
    "scores": pa.schema([*_PROBE, ("phrase", pa.int32()), ("distance", pa.float32())]),
    "fits": pa.schema(
        [
            *_PROBE,
            ("fold", pa.int32()),
            ("train_share", pa.float64()),
            ("n_train", pa.int32()),
            ("n_test", pa.int32()),
            ("distance", pa.float64()),
            ("control_distance", pa.float64()),
            ("left_weight", pa.float64()),
            ("right_weight", pa.float64()),
            ("parameters", pa.list_(pa.float32())),
            ("table_error", pa.float64()),
        ]
    ),
}

ADDED_COLUMNS = {"items": ("tags",)}
"""Those that a result may lack, as it is older than they are. They read as empty."""


def encodings(table: str) -> dict[str, Any]:
    """Options for Parquet's writer that make a table much smaller than its defaults do."""
    special = {f.name: "BYTE_STREAM_SPLIT" for f in SCHEMAS[table] if f.type == pa.float32()}
    special |= {
        "scores": {"phrase": "DELTA_BINARY_PACKED"},
        "pooled": {"target_rank": "BYTE_STREAM_SPLIT"},
        "items": dict.fromkeys(("item", "synset", "word", "target", "prediction"), "PLAIN")
        | dict.fromkeys(("target_id", "prediction_id", "target_rank"), "BYTE_STREAM_SPLIT"),
    }.get(table, {})
    return {
        "use_dictionary": [name for name in SCHEMAS[table].names if name not in special],
        "column_encoding": special,
        "compression": "zstd",
        "compression_level": 12,
        "write_statistics": False,
        "store_schema": False,
    }


def probe_columns(probe: Probe, fold: int, train_share: float) -> Row:
    """Every fit keeps its two weights. Only the first fold's full one keeps β or the table."""
    if isinstance(probe, Affine):
        row, parameters = {"left_weight": probe.left, "right_weight": probe.right}, probe.bias
    else:
        row, parameters = {"table_error": probe.error}, probe.values
    return {**row, "parameters": parameters if (fold, train_share) == (0, 1) else None}


def fitted_probes(fits: pd.DataFrame, view: View) -> dict[str, Probe]:
    """The first fold's probes, which are the ones that the paper scores new phrases with."""
    rows = fits[(fits["representation"] == view.representation) & (fits["layer"] == view.layer)]
    rows = rows[(rows["fold"] == 0) & (rows["train_share"] == 1)]
    return {row.probe: _probe(row) for row in rows.itertuples()}


def _probe(row: Any) -> Probe:
    if row.probe == "mlp":
        return Tabulated(np.asarray(row.parameters), row.table_error)
    return Affine(row.left_weight, row.right_weight, row.parameters)
