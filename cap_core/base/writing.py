"""Write files so that a crash, a full disk or a second run harms nothing that is finished."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from cap_core.base.errors import CapError
from cap_core.base.renaming import move_into_place


@contextmanager
def exclusive(folder: Path, part: str = "") -> Iterator[None]:
    """Refuse a second run that would do the same work."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / f".lock{part}")  # the system releases it when its process dies
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise CapError(f"Another run is writing to {folder}. Wait for it, or stop it.") from None
    try:
        yield
    finally:
        lock.release()


def writing(folder: Path) -> FileLock:
    """Runs that share a folder take turns to write, for a moment each."""
    return FileLock(folder / ".writing")


def write_atomically(file: Path, data: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    partial = file.with_name(f".{file.name}.partial")
    try:
        with partial.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        move_into_place(partial, file)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(file)) from None
