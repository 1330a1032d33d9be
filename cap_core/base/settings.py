"""Folders and environment settings, read afresh on every call."""

import os
from importlib import metadata
from pathlib import Path

import platformdirs

from cap_core.base.errors import check_choice

DEFAULT_MODEL = "openai-community/gpt2"
DEFAULT_PROBED_MODEL = "google-bert/bert-base-uncased"
SOURCES = ("auto", "disk", "makers", "conda")

_PACKAGE = Path(__file__).resolve().parents[1]
_INSTALLED = (_PACKAGE / "assets").is_dir()

ASSETS = _PACKAGE / "assets" if _INSTALLED else _PACKAGE.parent / "assets"
PROGRAM = "cap-explorer" if _INSTALLED else "python -m precompute"
"""How the command line is spelled here, for messages that say what to run."""


def home() -> Path:
    """Where users' results and downloads go."""
    chosen = os.environ.get("CAP_HOME", "").strip()
    if chosen:
        return Path(chosen).expanduser()
    return platformdirs.user_data_path("cap-explorer", appauthor=False)


def results_folder() -> Path:
    """Where results go by default, and where the app looks for them."""
    return home() / "results"


def models_folder() -> Path:
    """Where fine-tuned models go by default. One that lies here is known by its name alone."""
    return home() / "models"


def data_source() -> str:
    """Where missing corpora, parsers and models may come from."""
    source = os.environ.get("CAP_DATA_SOURCE", "").strip().lower() or "auto"
    check_choice("CAP_DATA_SOURCE", source, SOURCES)
    return source


def library_versions() -> dict[str, str]:
    """Versions of the libraries that a result's numbers depend on."""
    return {n: metadata.version(n) for n in ("torch", "transformers", "tokenizers", "spacy")}
