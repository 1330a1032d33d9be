"""The errors that users are meant to see."""

import os
from collections.abc import Collection
from pathlib import Path

from pydantic import ValidationError


class CapError(Exception):
    """Bad input or a missing resource. The message names the cause and the fix.

    The first sentence gives the cause, and names no flag. A fix that needs a flag gets a sentence
    of its own, because the app replaces that sentence with the name of a control, or leaves it out.
    """


class StorageError(CapError):
    """The database could not be read or written. The message may name its path."""


def check_choice(what: str, value: str, allowed: Collection[str]) -> None:
    if value not in allowed:
        raise CapError(f"Unknown {what} {value!r}. Choose from: {', '.join(allowed)}.")


def as_path(given: object, what: str) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise CapError(f"{what} must be one name or path, not a {type(given).__name__}.")
    return Path(given)


def is_out_of_memory(error: Exception) -> bool:
    """Whether this error says that a device ran out of memory.

    torch has a class for this on CUDA. On MPS and the CPU it raises a plain RuntimeError.
    """
    signs = ("MemoryError", "out of memory", "can't allocate memory", "Invalid buffer size")
    return any(sign in f"{type(error).__name__} {error}" for sign in signs)


def describe_invalid(error: ValidationError) -> str:
    """The first problem that pydantic found, as ``field: reason``."""
    problem = error.errors()[0]
    field = ".".join(str(part) for part in problem["loc"])
    return f"{field}: {problem['msg']}" if field else problem["msg"]
