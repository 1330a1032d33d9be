"""The corpora and parser models that are fetched at run time, and where each may be found."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path


@dataclass(frozen=True)
class Resource:
    title: str
    folder: str
    """The name of its folder, in the makers' archive, in the conda package and on our disk."""
    marker: str
    """A file in that folder."""
    url: str
    """The file that the makers' own downloader fetches."""
    sha256: str
    conda_package: str
    conda_size: str
    installed: Callable[[], list[Path]]
    """Where other tools would have put it."""


def _nltk_corpus(corpus: str) -> list[Path]:
    """NLTK's search path, without the second or two that importing NLTK takes."""
    chosen = os.environ.get("NLTK_DATA", "").split(os.pathsep)
    bases = [Path.home(), Path(sys.prefix), Path(sys.prefix, "share"), Path(sys.prefix, "lib")]
    if sys.platform == "win32":
        bases += [Path(os.environ.get("APPDATA", "C:/")), Path("C:/")]
    else:
        bases += [Path(p) for p in ("/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib")]
    roots = [Path(p).expanduser() for p in chosen if p] + [base / "nltk_data" for base in bases]
    return [root / "corpora" / name for root in roots for name in (corpus, f"{corpus}.zip")]


def _spacy_packages() -> list[Path]:
    spec = find_spec("en_core_web_sm")
    return [Path(spec.origin).parent / SPACY_MODEL.folder] if spec and spec.origin else []


WORDNET = Resource(
    title="WordNet 3.0",
    folder="wordnet",
    marker="data.noun",
    url="https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/wordnet.zip",
    sha256="cbda5ea6eef7f36a97a43d4a75f85e07fccbb4f23657d27b4ccbc93e2646ab59",
    conda_package="nltk_data",
    conda_size="500 MB, a few minutes",
    installed=lambda: _nltk_corpus("wordnet"),
)

TREEBANK = Resource(
    title="NLTK's Penn Treebank sample",
    folder="treebank",
    marker="combined/wsj_0001.mrg",
    url="https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/treebank.zip",
    sha256="9da92d76c3666cfb6cddeaed0f7e86b344cce0f0928a286d439e555f19c37399",
    conda_package="nltk_data",
    conda_size="500 MB, a few minutes",
    installed=lambda: _nltk_corpus("treebank"),
)

SPACY_MODEL = Resource(
    title="spaCy's English parser",
    folder="en_core_web_sm-3.8.0",
    marker="config.cfg",
    url="https://github.com/explosion/spacy-models/releases/download/"
    "en_core_web_sm-3.8.0/en_core_web_sm-3.8.0-py3-none-any.whl",
    sha256="1932429db727d4bff3deed6b34cfc05df17794f4a52eeb26cf8928f7c1a0fb85",
    conda_package="spacy-model-en_core_web_sm=3.8.0",
    conda_size="12 MB",
    installed=_spacy_packages,
)
