"""A result on disk: a manifest, and shards that each appear whole or not at all."""

import json
import shutil
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

import pandas as pd
import pyarrow as pa
from pydantic import ValidationError

from cap_core.base.errors import CapError, check_choice, describe_invalid
from cap_core.base.notices import warn
from cap_core.base.records import Row
from cap_core.base.settings import ASSETS
from cap_core.base.writing import write_atomically, writing
from cap_core.results.manifest import FORMAT_VERSION, KINDS, Manifest
from cap_core.results.shards import (
    BadShard,
    encode_joined,
    encode_shard,
    joined_name,
    read_joined,
    read_shard,
    shard_name,
)
from cap_core.results.tables import SCHEMAS

MANIFEST = "manifest.json"

M = TypeVar("M", bound=Manifest, covariant=True)
N = TypeVar("N", bound=Manifest)


class OtherKind(CapError):
    """The folder holds a result, but not of the kind that is wanted."""


@dataclass(frozen=True)
class ResultFolder(Generic[M]):
    path: Path
    manifest: M

    def missing_shards(self) -> list[int]:
        """Goes by the files' names alone. What they hold is checked when they are read."""
        missing: set[int] = set()
        for table, shards in self._shards_by_table().items():
            if not self._joined(table):
                present = {file.name for file in (self.path / table).glob("*")}
                missing.update(shard for shard in shards if shard_name(shard) not in present)
        return sorted(missing)

    def files_of(self, tables: Collection[str]) -> list[Path]:
        """The files that hold these tables' rows, in the manifest's order."""
        joined = {table: self._joined(table) for table in tables}
        files = (
            joined[table] or self._file(table, shard)
            for table, shard in self.manifest.files()
            if table in tables
        )
        return list(dict.fromkeys(files))

    def bad_files(self) -> dict[Path, str]:
        """Read every file that is present, and say what is wrong with each that is not sound."""
        found = {}
        for table, shard in self.manifest.files():
            joined = self._joined(table)
            file = joined or self._file(table, shard)
            try:
                if joined and shard == 0:
                    read_joined(self.path, self.manifest, table)
                elif not joined and file.exists():
                    read_shard(self.path, self.manifest, table, shard)
            except BadShard as error:
                found[file] = error.problem
        return found

    def write_shard(self, shard: int, **tables: list[Row] | pd.DataFrame) -> None:
        """Write one shard of each table, unless another run has finished that shard meanwhile."""
        encoded = {
            table: encode_shard(self.manifest, table, shard, rows)
            for table, rows in tables.items()
            if not self._joined(table)
        }
        with writing(self.path):
            if not self._has_shard(shard):
                for table, data in encoded.items():
                    write_atomically(self._file(table, shard), data)

    def compact(self) -> None:
        """Join each table's shards into one file. They are deleted once it has been read back."""
        self.check_finished()
        if problems := list(self.bad_files().values()):
            raise BadShard(problems[0])
        for table in self._shards_by_table():
            shards = self.files_of([table])
            if len(shards) == 1:
                continue
            before, file = self.read(table), self.path / joined_name(table)
            with writing(self.path):
                write_atomically(file, encode_joined(self.manifest, table, shards))
            if not self.read(table).equals(before):
                file.unlink()
                raise CapError(f"{file} would not hold the same rows, so the shards are kept.")
            shutil.rmtree(self.path / table)

    @property
    def is_resumable(self) -> bool:
        """False for a sweep of an earlier format, whose items were chosen by other rules."""
        return self.manifest.kind != "sweep" or self.manifest.format_version == FORMAT_VERSION

    def check_resumable(self) -> None:
        """Refuse a result that has work left to do and cannot be resumed."""
        if not self.is_resumable:
            self.check_finished()
            if problems := list(self.bad_files().values()):
                raise CapError(f"{problems[0]} {self.how_to_finish()}")

    def check_finished(self) -> None:
        if missing := self.missing_shards():
            total = self.manifest.n_shards
            readable = "" if self.is_resumable else ", which cap_core.read_result can read"
            raise CapError(
                f"{self.path} is unfinished: it has {total - len(missing)} of {total} shards"
                f"{readable}. {self.how_to_finish()}"
            )

    def how_to_finish(self) -> str:
        if self.is_resumable:
            return "Rerun the command that made it, to finish it."
        command = self.manifest.settings.command(Path(f"{self.path.resolve()}-again"))
        return f"This version does not resume an earlier one’s sweep. To run it afresh: {command}"

    def read_unfinished(self, table: str) -> pd.DataFrame:
        """The rows of the shards that are done. They are no fair sample of the rest."""
        missing = set(self.missing_shards())
        done = [shard for shard in range(self.manifest.n_shards) if shard not in missing]
        parts = [read_shard(self.path, self.manifest, table, shard) for shard in done]
        return pa.concat_tables([SCHEMAS[table].empty_table(), *parts]).to_pandas()

    def read(self, table: str, only_shard: int | None = None) -> pd.DataFrame:
        """A table's rows. An unfinished result is refused, as its shards are no fair sample."""
        self.check_finished()
        if self._joined(table):
            rows = read_joined(self.path, self.manifest, table, only_shard)
        else:
            shards = self._shards_by_table()[table] if only_shard is None else [only_shard]
            is_shipped = ASSETS in self.path.parents
            rows = pa.concat_tables(
                read_shard(self.path, self.manifest, table, shard, trusted=is_shipped)
                for shard in shards
            )
        expected = self.manifest.expected_rows().get(table, len(rows))
        if only_shard is None and len(rows) != expected:
            raise CapError(
                f"{self.path / MANIFEST} is damaged: it counts {expected:,} {table}, and the "
                f"shards that it names have {len(rows):,}. Restore it, or make the result afresh."
            )
        return rows.to_pandas()

    def repeat_warnings(self, *, with_name: bool = False) -> None:
        """Warn again of all that the run warned of."""
        for text in self.manifest.warnings:
            warn(f"{self.path.resolve().name}: {text}" if with_name else text)

    def _shards_by_table(self) -> dict[str, list[int]]:
        shards = defaultdict(list)
        for table, shard in self.manifest.files():
            shards[table].append(shard)
        return shards

    def _has_shard(self, shard: int) -> bool:
        tables = (table for table, number in self.manifest.files() if number == shard)
        return all(self._joined(table) or self._file(table, shard).exists() for table in tables)

    def _joined(self, table: str) -> Path | None:
        """The one file of a table whose shards have been joined."""
        file = self.path / joined_name(table)
        return file if file.exists() else None

    def _file(self, table: str, shard: int) -> Path:
        return self.path / table / shard_name(shard)


def open_folder(path: Path, *wanted: type[N]) -> ResultFolder[N]:
    """Open a result whose manifest is of one of the wanted classes."""
    file = path / MANIFEST
    try:
        stored = json.loads(file.read_text(encoding="utf-8-sig"))
        version = int(stored["format_version"])
    except (FileNotFoundError, NotADirectoryError):
        raise CapError(f"{path} has no {MANIFEST}. Give a folder that holds a result.") from None
    except OSError as error:
        raise CapError(
            f"{file} cannot be read ({error.strerror}). Check its permissions."
        ) from None
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        raise CapError(f"{file} is damaged. Restore it, or make the result afresh.") from None
    if version > FORMAT_VERSION:
        raise CapError(
            f"{path} is in format {version}, and this version reads up to {FORMAT_VERSION}. "
            "Update CAP Explorer."
        )
    classes = {each.model_fields["kind"].default: each for each in wanted}
    kind = str(stored.get("kind"))
    if kind in KINDS and kind not in classes:
        needed = " or ".join(KINDS[name] for name in classes)
        raise OtherKind(f"{path} holds {KINDS[kind]}. Give a folder that holds {needed}.")
    try:
        check_choice("kind", kind, KINDS)
        return ResultFolder(path, classes[kind].model_validate(stored))
    except (ValidationError, CapError) as error:
        reason = describe_invalid(error) if isinstance(error, ValidationError) else str(error)
        raise CapError(
            f"{file} is damaged or from a newer version ({reason}). "
            "Update CAP Explorer, or make the result afresh."
        ) from None


def find_results(root: Path) -> list[Path]:
    """``root`` if it is a result, else the results up to two folders below it."""
    if (root / MANIFEST).exists():
        return [root]
    found = (file.parent for depth in ("*", "*/*") for file in root.glob(f"{depth}/{MANIFEST}"))
    return sorted(found, key=lambda path: path.parts)  # Windows would ignore case
