"""The names of models and files in stored results, which may come from another system."""

import re
from pathlib import Path, PureWindowsPath

_OWNERS = ("", "google-bert/", "FacebookAI/", "openai-community/")  # the hub also serves bare names


def full_names(given: str) -> list[str]:
    """The hub names that a name such as ``gpt2`` may stand for."""
    return [owner + given for owner in _OWNERS]


def same_model(given: str, full_name: str) -> bool:
    return full_name in full_names(given)


def split_revision(name: str) -> tuple[str, str | None]:
    """``NAME@REVISION`` as its two parts. No name on the hub has an @ of its own."""
    repository, at, revision = name.partition("@")
    return repository, revision if at else None


def is_commit(revision: str | None) -> bool:
    """Whether this is a whole commit of the hub, and not a branch, a tag or a folder's hash."""
    return re.fullmatch("[0-9a-f]{40}", revision or "") is not None


def model_name(name: str) -> str:
    """A model without its owner or parent folders, but with any revision: ``gpt2@refs/pr/1``."""
    if on_hub := re.fullmatch(r"\w[\w.-]*/([\w.-]+@.+)|([\w.-]+@.+)", name):
        return on_hub[1] or on_hub[2]
    return file_name(name)


def file_name(path: str) -> str:
    """The last part of a path, even of one that was stored on Windows and is read elsewhere."""
    return (PureWindowsPath(path) if "\\" in path else Path(path)).name
