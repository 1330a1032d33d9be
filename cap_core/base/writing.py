"""Write files so that a crash, a full disk or a second run harms nothing that is finished."""

import hashlib
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from cap_core.base.errors import CapError
from cap_core.base.settings import home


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


_IN_USE = (5, 32)
"""Windows' codes for "access is denied" and "used by another process"."""
_PAUSES = (0.05, 0.1, 0.25, 0.5, 1, 2)


def move_into_place(source: Path, target: Path) -> None:
    """Rename a file over another.

    Windows refuses while a reader or a virus scanner has either open, so it is asked again.
    """
    for pause in (*_PAUSES, None):
        try:
            source.replace(target)
            return
        except PermissionError as error:
            if pause is None or getattr(error, "winerror", None) not in _IN_USE:
                raise
            time.sleep(pause)


def keep_input(name: str, data: bytes, folder: Path | None = None) -> str:
    """Store input that came without a path, by its content, so that a command can name it."""
    forbidden = r'[\0-\x1f<>:"/\\|?*]' if os.name == "nt" else r"[\0/\\]"
    name = re.sub(forbidden, "-", name)[-50:].lstrip(".") or "items"
    path = (folder or home().resolve() / "inputs") / hashlib.sha256(data).hexdigest()[:12] / name
    write_atomically(path, data)
    return str(path)
