"""Embeddings on disk, by text, so that each is computed once whatever asks for it."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from cap_core.base.arrays import Floats
from cap_core.base.errors import CapError
from cap_core.base.settings import home
from cap_core.composition.vectors import VectorMatrix
from cap_core.models.layers import View

_SCHEMA = """
PRAGMA page_size = 16384;
CREATE TABLE IF NOT EXISTS vectors (
    text TEXT, representation TEXT, layer INTEGER, vector BLOB NOT NULL,
    PRIMARY KEY (text, representation, layer)
);
"""
_WHERE = "FROM vectors WHERE text = ? AND representation = ? AND layer = ?"


class EmbeddingCache:
    """One SQLite file for each model revision and dtype. Each batch is a transaction."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def missing(self, texts: Sequence[str], views: Sequence[View]) -> list[str]:
        def has(text: str, view: View) -> bool:
            return self._db.execute(f"SELECT 1 {_WHERE}", (text, *view)).fetchone() is not None

        return [text for text in texts if not all(has(text, view) for view in views)]

    def add(self, texts: Sequence[str], vectors: Mapping[View, Floats]) -> None:
        rows = (
            (text, *view, vector.astype("<f4").tobytes())
            for view, matrix in vectors.items()
            for text, vector in zip(texts, matrix, strict=True)
        )
        with self._db:
            self._db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?, ?)", rows)

    @contextmanager
    def matrix(self, texts: Sequence[str], view: View, scratch: Path) -> Iterator[VectorMatrix]:
        """The texts' vectors in their order, kept in the file ``scratch`` while in use."""
        try:
            with scratch.open("wb") as stream:
                for text in texts:
                    [vector] = self._db.execute(f"SELECT vector {_WHERE}", (text, *view)).fetchone()
                    stream.write(vector)
            yield VectorMatrix.from_file(scratch, len(texts), len(np.frombuffer(vector, "<f4")))
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def open_cache(revision: str, dtype: str) -> Iterator[EmbeddingCache]:
    file = home() / "embeddings" / f"{revision.removeprefix('sha256:')[:40]}-{dtype}.sqlite"
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(file, timeout=600)) as connection:
            connection.executescript(_SCHEMA)
            yield EmbeddingCache(connection)
    except sqlite3.DatabaseError as error:
        raise CapError(
            f"The embedding cache {file} failed ({error}). Free some disk space; if that is not "
            "the cause, delete the file, and the embeddings will be computed again."
        ) from None
