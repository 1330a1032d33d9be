"""The Parquet tables of every kind of result. See docs/results.md."""

from typing import Any

import pyarrow as pa

Row = dict[str, Any]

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

ENCODINGS: dict[str, dict[str, Any]] = {
    "scores": {  # half the size of the default encodings
        "use_dictionary": [name for name, _ in _PROBE],
        "column_encoding": {"phrase": "DELTA_BINARY_PACKED", "distance": "BYTE_STREAM_SPLIT"},
    }
}
