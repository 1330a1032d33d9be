"""The two Parquet tables of a sweep. See docs/results.md."""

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
}
