"""A table that was computed from a result, kept beside it for as long as the result is the same."""

import hashlib
import json
from collections.abc import Callable, Collection
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cap_core.base.writing import write_atomically, writing
from cap_core.results.folder import MANIFEST, ResultFolder
from cap_core.results.manifest import Manifest

SUMMARY = "summary.parquet"
_SEAL, _FACTS = b"cap_explorer.seal", b"cap_explorer.facts"


class Summary(NamedTuple):
    rows: pd.DataFrame
    facts: dict[str, Any]
    """Whatever else is wanted without reading the tables, as JSON."""


class Basis(NamedTuple):
    """What a summary is computed from."""

    tables: Collection[str]
    method: int
    """The version of the computation."""


def read_summary(folder: ResultFolder[Manifest], basis: Basis) -> Summary | None:
    """None if it is missing, damaged, or not of this manifest, these tables and this method."""
    try:
        opened = pq.ParquetFile(pa.BufferReader((folder.path / SUMMARY).read_bytes()))
        rows, stored = opened.read(use_threads=False), opened.metadata.metadata or {}
        if stored[_SEAL] != _seal(_inputs(folder, basis), rows, stored[_FACTS]):
            return None
    except (OSError, KeyError, ValueError, pa.ArrowException):
        return None
    return Summary(rows.to_pandas(), json.loads(stored[_FACTS]))


def keep_summary(
    folder: ResultFolder[Manifest], basis: Basis, compute: Callable[[], Summary]
) -> None:
    """Store what ``compute`` gives, unless the finished result has a sound summary already."""
    if read_summary(folder, basis):
        return
    inputs, summary = _inputs(folder, basis), compute()
    rows = pa.Table.from_pandas(summary.rows, preserve_index=False)
    facts = json.dumps(summary.facts).encode()
    as_read = pq.ParquetFile(pa.BufferReader(_encode(rows, {}))).read(use_threads=False)
    data = _encode(rows, {_SEAL: _seal(inputs, as_read, facts), _FACTS: facts})
    with writing(folder.path):
        write_atomically(folder.path / SUMMARY, data)


def _encode(rows: pa.Table, metadata: dict[bytes, bytes]) -> bytes:
    buffer = pa.BufferOutputStream()
    with pq.ParquetWriter(
        buffer, rows.schema, compression="zstd", write_statistics=False, store_schema=False
    ) as writer:
        writer.write_table(rows)
        writer.add_key_value_metadata(metadata)
    return bytes(buffer.getvalue())


def _inputs(folder: ResultFolder[Manifest], basis: Basis) -> bytes:
    """A hash of all that the summary is computed from. It costs far less than the summary."""
    digest = hashlib.sha256(str(basis.method).encode())
    for file in (folder.path / MANIFEST, *folder.files_of(basis.tables)):
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.digest()


def _seal(inputs: bytes, rows: pa.Table, facts: bytes) -> bytes:
    """A hash of the inputs and of the summary itself, which Parquet's checksums cover in part."""
    digest = hashlib.sha256(inputs + facts)
    for name, column in zip(rows.column_names, rows.columns, strict=True):
        digest.update(json.dumps([name, _plain(column)]).encode())
    return digest.hexdigest().encode()


def _plain(column: pa.ChunkedArray) -> Any:
    if pa.types.is_floating(column.type):  # spelling each of these out would be slow
        return column.fill_null(float("inf")).to_numpy().astype("<f8").tobytes().hex()
    return column.to_pylist()
