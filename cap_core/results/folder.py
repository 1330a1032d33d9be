"""A result on disk: a manifest, and shards that each appear whole or not at all."""

import json
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, partial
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
        present = cache(lambda table: {file.name for file in (self.path / table).glob("*")})
        joined = cache(self._joined)
        wanted = ((t, n) for t, n in self.manifest.files() if not joined(t))
        return sorted({n for t, n in wanted if shard_name(n) not in present(t)})

    def files_of(self, tables: Collection[str]) -> list[Path]:
        """Where these tables' rows are, in their order."""
        joined = {table: self._joined(table) for table in tables}
        wanted = ((t, n) for t, n in self.manifest.files() if t in tables)
        return list(dict.fromkeys(joined[t] or self._file(t, n) for t, n in wanted))

    def bad_files(self) -> dict[Path, str]:
        """Read every file that is present, and say what is wrong with each that is not sound."""
        found = {}
        for table, shard in self.manifest.files():
            file = (joined := self._joined(table)) or self._file(table, shard)
            try:
                if joined and shard == 0:
                    read_joined(self.path, self.manifest, table)
                elif not joined and file.exists():
                    read_shard(self.path, self.manifest, table, shard)
            except BadShard as error:
                found[file] = error.problem
        return found

    def write_shard(self, shard: int, **tables: list[Row] | pd.DataFrame) -> None:
        """If another run has finished this shard meanwhile, all its tables stay that run's."""
        tables = {table: rows for table, rows in tables.items() if not self._joined(table)}
        encoded = {t: encode_shard(self.manifest, t, shard, rows) for t, rows in tables.items()}
        with writing(self.path):
            own = (table for table, number in self.manifest.files() if number == shard)
            if not all(self._joined(table) or self._file(table, shard).exists() for table in own):
                for name, data in encoded.items():
                    write_atomically(self._file(name, shard), data)

    def compact(self) -> None:
        """Join each table of several shards into one file, which is read before the shards go."""
        self.check_finished()
        if bad := self.bad_files():
            raise BadShard(next(iter(bad.values())))
        for table in dict.fromkeys(table for table, _ in self.manifest.files()):
            if len(shards := self.files_of([table])) > 1:
                before, file = self.read(table), self.path / joined_name(table)
                with writing(self.path):
                    write_atomically(file, encode_joined(self.manifest, table, shards))
                if not self.read(table).equals(before):
                    file.unlink()
                    raise CapError(f"{file} would not hold the same rows, so the shards are kept.")
                shutil.rmtree(self.path / table)

    @property
    def is_resumable(self) -> bool:
        """An earlier version's sweep is not, as today's rules for its items are not the same."""
        return self.manifest.kind != "sweep" or self.manifest.format_version == FORMAT_VERSION

    def check_resumable(self) -> None:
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
        """An unfinished result is refused: a sweep's shards differ in prompt length."""
        self.check_finished()
        shards = (n for t, n in self.manifest.files() if t == table and only_shard in (None, n))
        read = partial(read_shard, self.path, self.manifest, trusted=ASSETS in self.path.parents)
        if self._joined(table):
            rows = read_joined(self.path, self.manifest, table, only_shard)
        else:
            rows = pa.concat_tables(read(table, shard) for shard in shards)
        expected = self.manifest.expected_rows().get(table, len(rows))
        if only_shard is None and len(rows) != expected:
            raise CapError(
                f"{self.path / MANIFEST} is damaged: it counts {expected:,} {table}, and the "
                f"shards that it names have {len(rows):,}. Restore it, or make the result afresh."
            )
        return rows.to_pandas()

    def repeat_warnings(self, *, with_name: bool = False) -> None:
        """Whoever reads a result hears what its run warned of."""
        for text in self.manifest.warnings:
            warn(f"{self.path.resolve().name}: {text}" if with_name else text)

    def _joined(self, table: str) -> Path | None:
        return file if (file := self.path / joined_name(table)).exists() else None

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
