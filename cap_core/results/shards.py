"""One Parquet file of a result, which is read only if it is whole and belongs where it lies."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cap_core.base.errors import CapError
from cap_core.base.records import Row
from cap_core.results.manifest import Manifest
from cap_core.results.tables import SCHEMAS, added_column, encodings, may_lack

_STAMP = b"cap_explorer.shard"


class BadShard(CapError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"{problem} Rerun the command that made this result, to mend it.")
        self.problem = problem


def shard_name(shard: int) -> str:
    return f"{shard:05}.parquet"


def encode_shard(
    manifest: Manifest, table: str, shard: int, rows: list[Row] | pd.DataFrame
) -> bytes:
    build = pa.Table.from_pylist if isinstance(rows, list) else pa.Table.from_pandas
    return _encode(table, [build(rows, SCHEMAS[table])], _stamp(manifest, table, shard, len(rows)))


def joined_name(table: str) -> str:
    return f"{table}.parquet"


def encode_joined(manifest: Manifest, table: str, shards: Sequence[Path]) -> bytes:
    """All of a table in one file. Probes are read a shard at a time, so each stays a row group."""
    parts = [_conformed(file, manifest, table, _parse(file)[0]) for file in shards]
    stamp = _joined_stamp(manifest, table, sum(map(len, parts)))
    return _encode(table, parts if manifest.kind == "probe" else [pa.concat_tables(parts)], stamp)


def _encode(table: str, groups: Sequence[pa.Table], stamp: bytes | None) -> bytes:
    buffer, schema = pa.BufferOutputStream(), groups[0].schema
    with pq.ParquetWriter(buffer, schema, write_page_checksum=True, **encodings(table)) as writer:
        for rows in groups:
            writer.write_table(rows, row_group_size=len(rows) or None)
        if stamp:
            writer.add_key_value_metadata({_STAMP: stamp})
    return bytes(buffer.getvalue())


def read_joined(folder: Path, manifest: Manifest, table: str, shard: int | None = None) -> pa.Table:
    """``shard`` is for probes alone."""
    file = folder / joined_name(table)
    rows, stamp, n_rows = _parse(file, group=shard)
    if stamp != _joined_stamp(manifest, table, n_rows):
        raise BadShard(f"{file} is foreign: it was made for another result, or another table.")
    return _conformed(file, manifest, table, rows)


def read_shard(
    folder: Path, manifest: Manifest, table: str, shard: int, trusted: bool = False
) -> pa.Table:
    """``trusted`` spares a shard of 0.1.0 the comparison with its manifest and its neighbours."""
    file = folder / table / shard_name(shard)
    rows, stamp, _ = _parse(file)
    if stamp != _stamp(manifest, table, shard, len(rows)):
        raise BadShard(f"{file} is foreign: it was made for another result, or another shard.")
    rows = _conformed(file, manifest, table, rows)
    if stamp is None and not trusted:
        _check_unstamped(folder, manifest, table, shard, rows)
    return rows


def _conformed(file: Path, manifest: Manifest, table: str, rows: pa.Table) -> pa.Table:
    schema = SCHEMAS[table]
    try:
        for column in may_lack(table, manifest.format_version):
            if column not in rows.column_names:
                rows = rows.append_column(column, added_column(rows, column))
        return rows if rows.schema == schema else rows.select(schema.names).cast(schema)
    except (KeyError, ValueError, pa.ArrowException):
        raise BadShard(f"{file} is damaged or foreign: it has the wrong columns.") from None


def _stamp(manifest: Manifest, table: str, shard: int, n_rows: int) -> bytes | None:
    return f"{manifest.stamp} {table} {shard} {n_rows}".encode() if manifest.stamp else None


def _joined_stamp(manifest: Manifest, table: str, n_rows: int) -> bytes:
    """A result of 0.1.0 has no stamp, but the microsecond of its making sets it apart as well."""
    return f"{manifest.stamp or manifest.created} {table} joined {n_rows}".encode()


def _parse(
    file: Path, columns: list[str] | None = None, group: int | None = None
) -> tuple[pa.Table, bytes | None, int]:
    """The wanted rows, the file's stamp, and the number of all its rows."""
    try:
        data = file.read_bytes()
    except OSError as error:  # no fault of its content, so a rerun must not remove it
        raise CapError(
            f"{file} cannot be read ({error.strerror}). Check its permissions."
        ) from None
    try:
        opened = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
        read = opened.read if group is None else partial(opened.read_row_group, group)
        rows = read(columns, use_threads=False)
        stamp = (opened.metadata.metadata or {}).get(_STAMP)
        return rows.select(columns) if columns else rows, stamp, opened.metadata.num_rows
    except (OSError, LookupError, ValueError, pa.ArrowException):
        raise BadShard(f"{file} is damaged.") from None


def _check_unstamped(folder: Path, manifest: Any, table: str, shard: int, rows: pa.Table) -> None:
    """0.1.0 stamped nothing, so all that can be asked is that the rows are the expected ones."""
    settings, scored = manifest.settings, manifest.counts.scored
    n_rows, witness, agrees = len(rows), "the manifest", True
    values: dict[str, Any] = {}
    if table == "items":
        n_rows = min(settings.shard_size, scored - shard * settings.shard_size)
    elif table in ("phrases", "pairs"):
        n_rows = scored
    elif manifest.kind == "probe":
        values = {name: [value] for name, value in manifest.views[shard]._asdict().items()}
        values["probe"] = settings.probes
        if table == "scores" and (beside := folder / "fits" / shard_name(shard)).exists():
            n_rows, witness = scored * len(settings.probes), f"{beside} or the manifest"
            fits = _parse(beside, ["train_share", "n_test", "distance"])[0]
            share, n_test, mean = (column.to_numpy() for column in fits.columns)
            total = rows["distance"].to_numpy().sum(dtype=float)
            agrees = not abs((n_test * mean)[share == 1].sum() - total) > 1e-6 * n_rows
    elif manifest.kind == "scores":
        values = {"phrase": range(scored)}
    elif (beside := folder / "items" / shard_name(shard)).exists():
        items, witness = _parse(beside, ["item", "correct"])[0], f"{beside} or the manifest"
        if table != "lens" and not settings.all_items:
            items = items.filter(items["correct"])
        values = {"item": items["item"].to_pylist()}
        if table == "redundancy":  # an item with nothing to pool has no row
            values["item"] = set(values["item"]) & set(rows["item"].to_pylist())
        if table == "pooled" and len(items):
            values |= {"level": settings.levels, "protocol": settings.protocols}
            values["layer"] = manifest.layers
    agrees &= all(set(rows[name].unique().to_pylist()) == set(values[name]) for name in values)
    if len(rows) != n_rows or not agrees:
        file = folder / table / shard_name(shard)
        raise BadShard(f"{file} does not agree with {witness}, so one of them is foreign.")
