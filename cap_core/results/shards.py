"""One Parquet file of a result, which is read only if it is whole and belongs where it lies."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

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


class _Parsed(NamedTuple):
    rows: pa.Table
    """Those that were asked for."""
    stamp: bytes | None
    n_rows: int
    """In the whole file."""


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
    parts = [_conformed(file, manifest, table, _parse(file).rows) for file in shards]
    stamp = _joined_stamp(manifest, table, sum(map(len, parts)))
    row_groups = parts if manifest.kind == "probe" else [pa.concat_tables(parts)]
    return _encode(table, row_groups, stamp)


def _encode(table: str, groups: Sequence[pa.Table], stamp: bytes | None) -> bytes:
    buffer, schema = pa.BufferOutputStream(), groups[0].schema
    with pq.ParquetWriter(buffer, schema, write_page_checksum=True, **encodings(table)) as writer:
        for rows in groups:
            writer.write_table(rows, row_group_size=len(rows) or None)
        if stamp:
            writer.add_key_value_metadata({_STAMP: stamp})
    return bytes(buffer.getvalue())


def read_joined(folder: Path, manifest: Manifest, table: str, shard: int | None = None) -> pa.Table:
    """All of a joined table. Only in a probe's can one ``shard`` be read alone."""
    file = folder / joined_name(table)
    rows, stamp, n_rows = _parse(file, group=shard)
    if stamp != _joined_stamp(manifest, table, n_rows):
        raise BadShard(f"{file} is foreign: it was made for another result, or another table.")
    return _conformed(file, manifest, table, rows)


def read_shard(
    folder: Path, manifest: Manifest, table: str, shard: int, trusted: bool = False
) -> pa.Table:
    """One shard. One of version 0.1.0 is also compared with its manifest, unless ``trusted``."""
    file = folder / table / shard_name(shard)
    rows, stamp, _ = _parse(file)
    if stamp != _stamp(manifest, table, shard, len(rows)):
        raise BadShard(f"{file} is foreign: it was made for another result, or another shard.")
    rows = _conformed(file, manifest, table, rows)
    if stamp is None and not trusted:
        _check_unstamped(folder, manifest, table, shard, rows)
    return rows


def _conformed(file: Path, manifest: Manifest, table: str, rows: pa.Table) -> pa.Table:
    """The rows with today's columns and types."""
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
    """A result of version 0.1.0 has no stamp, so the time of its making stands in."""
    return f"{manifest.stamp or manifest.created} {table} joined {n_rows}".encode()


def _parse(file: Path, columns: list[str] | None = None, group: int | None = None) -> _Parsed:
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
        return _Parsed(rows.select(columns) if columns else rows, stamp, opened.metadata.num_rows)
    except (OSError, LookupError, ValueError, pa.ArrowException):
        raise BadShard(f"{file} is damaged.") from None


def _check_unstamped(folder: Path, manifest: Any, table: str, shard: int, rows: pa.Table) -> None:
    """Version 0.1.0 stamped nothing, so its shards are compared with what they should hold."""
    settings, n_scored = manifest.settings, manifest.counts.scored
    witness = "the manifest"
    if table == "items":
        agrees = len(rows) == min(settings.shard_size, n_scored - shard * settings.shard_size)
    elif table in ("phrases", "pairs"):
        agrees = len(rows) == n_scored
    elif manifest.kind == "scores":
        agrees = _values(rows, "phrase") == set(range(n_scored))
    elif manifest.kind == "probe":
        view = manifest.views[shard]._asdict()
        agrees = all(_values(rows, name) == {value} for name, value in view.items())
        agrees = agrees and _values(rows, "probe") == set(settings.probes)
        fits = folder / "fits" / shard_name(shard)
        if table == "scores" and fits.exists():
            witness = f"{fits} or the manifest"
            agrees = _matches_fits(rows, fits, n_scored * len(settings.probes)) and agrees
    else:
        items = folder / "items" / shard_name(shard)
        witness = f"{items} or the manifest"
        agrees = not items.exists() or _matches_items(rows, items, manifest, table)
    if not agrees:
        file = folder / table / shard_name(shard)
        raise BadShard(f"{file} does not agree with {witness}, so one of them is foreign.")


def _matches_fits(scores: pa.Table, file: Path, n_rows: int) -> bool:
    """The phrases' distances must add up to what the folds' means say."""
    fits = _parse(file, ["train_share", "n_test", "distance"]).rows
    share, n_test, mean = (column.to_numpy() for column in fits.columns)
    gap = (n_test * mean)[share == 1].sum() - scores["distance"].to_numpy().sum(dtype=float)
    is_far = abs(gap) > 1e-6 * n_rows  # false for an undefined distance
    return len(scores) == n_rows and not is_far


def _matches_items(rows: pa.Table, file: Path, manifest: Any, table: str) -> bool:
    """A sweep's rows must be those of the shard's items, at the manifest's settings."""
    items, settings = _parse(file, ["item", "correct"]).rows, manifest.settings
    if table != "lens" and not settings.all_items:
        items = items.filter(items["correct"])
    if table == "redundancy":  # an item with nothing to pool has no row
        return _values(rows, "item") <= _values(items, "item")
    expected = {"item": _values(items, "item")}
    if table == "pooled" and len(items):
        expected["level"] = set(settings.levels)
        expected["protocol"] = set(settings.protocols)
        expected["layer"] = set(manifest.layers)
    return all(_values(rows, name) == values for name, values in expected.items())


def _values(rows: pa.Table, column: str) -> set[Any]:
    return set(rows[column].unique().to_pylist())
