"""The Parquet tables of every kind of result. See docs/formats.md."""

from typing import Any

import numpy as np
import pyarrow as pa

_TEXT, _INT, _FLOAT, _DOUBLE = pa.string(), pa.int32(), pa.float32(), pa.float64()
_ANSWER = {
    "prediction_id": _INT,
    "prediction": _TEXT,
    "correct": pa.bool_(),
    "target_probability": _FLOAT,
    "target_rank": _INT,
}
_ODDS = {"log_probability": _FLOAT, "margin": _FLOAT}
_FATE = {"correct": pa.bool_(), **_ODDS}
_PROBE = {"representation": _TEXT, "layer": _INT, "probe": _TEXT}
_WORDS = dict.fromkeys(("item", "condition", "first", "last"), _TEXT)
_MATCHED = {**_WORDS, "matched": pa.bool_(), "pair": _INT}
_COLUMNS = {
    "items": {
        **dict.fromkeys(("item", "synset", "word", "prompt", "target"), _TEXT),
        "target_id": _INT,
        "target_in_prompt": pa.bool_(),
        "n_tokens": _INT,
        **_ANSWER,
        "tags": pa.list_(_TEXT),
        "foil": _TEXT,
        **_ODDS,
        "extras": pa.list_(_TEXT),
        "spans": _TEXT,
    },
    "pooled": {
        **dict.fromkeys(("item", "level", "protocol"), _TEXT),
        "layer": _INT,
        **_ANSWER,
        "kl": _FLOAT,
        "length_before": _INT,
        "length_after": _INT,
        "span_sizes": _TEXT,
        **_ODDS,
    },
    "controls": {
        **dict.fromkeys(("item", "level", "control"), _TEXT),
        "start_token": pa.bool_(),
        "draw": _INT,
        "protocol": _TEXT,
        "layer": _INT,
        **_FATE,
        **{f"clean_{name}": kind for name, kind in _FATE.items()},
    },
    "left_out": dict.fromkeys(("item", "prompt", "target", "reason"), _TEXT),
    "lens": {"item": _TEXT, "layer": _INT, "entropy": _FLOAT, "gain": _FLOAT},
    "redundancy": {"item": _TEXT, "level": _TEXT, "layer": _INT, "redundancy": _FLOAT},
    "windows": {
        "window": _INT,
        **dict.fromkeys(("start", "end"), pa.int64()),
        **dict.fromkeys(("level", "protocol"), _TEXT),
        **dict.fromkeys(("layer", "n_tokens", "n_groups", "n_predictions"), _INT),
        **dict.fromkeys(("clean_log_probability", "log_probability", "kl"), _DOUBLE),
    },
    "merge_layers": {**_MATCHED, "merge_layer": _INT},
    "span_costs": {**_MATCHED, "protocol": _TEXT, "layer": _INT, "kl": _FLOAT},
    "readings": {
        **_WORDS,
        "frame": _TEXT,
        "defined_by_first": pa.bool_(),
        "protocol": _TEXT,
        "layer": _INT,
        "own_log_probability": _FLOAT,
        "last_word_log_probability": _FLOAT,
    },
    "head_changes": {
        "item": _TEXT,
        "condition": _TEXT,
        "all_cut_change": _FLOAT,
        "layer": _INT,
        "head": _INT,
        "change": _FLOAT,
    },
    "phrases": {
        "file": _TEXT,
        **dict.fromkeys(("sentence", "start", "split", "end", "fold"), _INT),
        **dict.fromkeys(("rule", "tagged_rule", "parent", "entity", "left", "right"), _TEXT),
    },
    "pairs": {"phrase": _INT, "left": _TEXT, "right": _TEXT},
    "scores": {**_PROBE, "phrase": _INT, "distance": _FLOAT},
    "fits": {
        **_PROBE,
        "fold": _INT,
        "train_share": _DOUBLE,
        "n_train": _INT,
        "n_test": _INT,
        **dict.fromkeys(("distance", "control_distance", "left_weight", "right_weight"), _DOUBLE),
        "parameters": pa.list_(_FLOAT),
        "table_error": _DOUBLE,
    },
}
SCHEMAS = {table: pa.schema(columns) for table, columns in _COLUMNS.items()}

_ADDED_IN_FORMAT_2 = {"items": ("tags", "foil", *_ODDS, "extras"), "pooled": tuple(_ODDS)}
_OPTIONAL = {"items": ("spans",)}
_ENCODINGS = {
    "scores": {"phrase": "DELTA_BINARY_PACKED"},
    "pooled": {"target_rank": "BYTE_STREAM_SPLIT"},
    "items": {
        **dict.fromkeys(("item", "synset", "word", "target", "prediction"), "PLAIN"),
        **dict.fromkeys(("target_id", "prediction_id", "target_rank"), "BYTE_STREAM_SPLIT"),
    },
}


def may_lack(table: str, format_version: int) -> tuple[str, ...]:
    """The columns that a stored table need not have."""
    older = _ADDED_IN_FORMAT_2.get(table, ()) if format_version == 1 else ()
    return (*older, *_OPTIONAL.get(table, ()))


def added_column(rows: pa.Table, name: str) -> pa.Array:
    """A column that the rows lack. It is empty, unless it is the log of a stored probability."""
    if name != "log_probability":
        return pa.nulls(len(rows))
    probabilities = rows["target_probability"].to_numpy()
    return pa.array(np.log(np.where(probabilities > 0, probabilities, np.nan)), from_pandas=True)


def encodings(table: str) -> dict[str, Any]:
    """Options for Parquet's writer that make a table much smaller than its defaults do."""
    special = dict(_ENCODINGS.get(table, {}))
    for field in SCHEMAS[table]:
        if field.type == _FLOAT and "clean" not in field.name:  # clean values repeat
            special[field.name] = "BYTE_STREAM_SPLIT"
    return {
        "use_dictionary": [name for name in SCHEMAS[table].names if name not in special],
        "column_encoding": special,
        "compression": "zstd",
        "compression_level": 12,
        "write_statistics": False,
        "store_schema": False,
    }
