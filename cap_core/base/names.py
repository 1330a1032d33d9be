"""The names of models and files in stored results, which may come from another system."""

from pathlib import Path, PureWindowsPath

_OWNERS = ("", "google-bert/", "FacebookAI/", "openai-community/")  # the hub also serves bare names


def full_names(given: str) -> list[str]:
    """The hub names that a name such as ``gpt2`` may stand for."""
    return [owner + given for owner in _OWNERS]


def same_model(given: str, full_name: str) -> bool:
    return full_name in full_names(given)


def file_name(path: str) -> str:
    """The last part of a path, even of one that was stored on Windows and is read elsewhere."""
    return (PureWindowsPath(path) if "\\" in path else Path(path)).name
