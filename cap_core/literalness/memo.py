"""Work on disk, by what it was asked, so that a stopped run goes on and nothing is done twice."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any, TypeVar

from cap_core.base.errors import CapError
from cap_core.base.progress import Progress
from cap_core.base.settings import home

T = TypeVar("T")


def remembered(
    what: str,
    settings: object,
    asked: Sequence[T],
    work: Callable[[list[T]], Iterable[Mapping[T, Any]]],
    progress: Progress,
) -> dict[T, Any]:
    """``work`` gets what is not stored yet, and yields it in batches. All must be fit for JSON."""
    file = home() / "phrase-scores.sqlite"
    file.parent.mkdir(parents=True, exist_ok=True)
    keys = {a: hashlib.sha256(json.dumps([what, settings, a]).encode()).digest() for a in asked}
    try:
        with closing(sqlite3.connect(file, timeout=600)) as stored:
            stored.execute("CREATE TABLE IF NOT EXISTS memo (key BLOB PRIMARY KEY, value TEXT)")
            select = "SELECT value FROM memo WHERE key = ?"
            found = {
                each: json.loads(value)
                for each, key in keys.items()
                for [value] in stored.execute(select, [key])
            }
            if missing := [each for each in keys if each not in found]:
                for batch in work(missing):
                    rows = [(keys[each], json.dumps(value)) for each, value in batch.items()]
                    with stored:
                        stored.executemany("INSERT OR IGNORE INTO memo VALUES (?, ?)", rows)
                    found |= batch
                    progress(what, len(found), len(keys))
            return found
    except sqlite3.DatabaseError as error:
        raise CapError(
            f"The cache {file} failed ({error}). Free some disk space; if that is not the cause, "
            "delete the file, and its work will be done again."
        ) from None
