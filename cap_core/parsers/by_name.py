"""Choose a parser by name. Each one's libraries are imported only once it is chosen."""

from functools import lru_cache
from pathlib import Path

from cap_core.base.errors import CapError
from cap_core.base.progress import Progress, silent
from cap_core.parsers.given import GivenParser
from cap_core.text.tree import DEFAULT_PARSER, Parser

PARSER_NAMES = "spacy, spacy:NAME_OR_FOLDER, benepar, benepar:NAME_OR_FOLDER or trees:FILE"


def get_parser(name: str = DEFAULT_PARSER, progress: Progress = silent) -> Parser:
    """The shared parser of that name. It is loaded again if its files have changed."""
    kind, _, source = name.partition(":")
    if name == "spacy":
        from cap_core.parsers.spacy_parser import default_parser

        return default_parser(progress)
    if kind == "spacy" and source:
        from cap_core.parsers.spacy_parser import pipeline_parser

        return pipeline_parser(source)
    if kind == "trees" and source:
        path = _path(source)
        return _given(path, _stamp(path))
    if name == "benepar" or (kind == "benepar" and source):
        return _get_benepar(source or "benepar_en3", progress)
    raise CapError(f"Unknown parser {name!r}. Choose from: {PARSER_NAMES}.")


def _get_benepar(model: str, progress: Progress) -> Parser:
    progress("Loading benepar", 0, None)
    try:
        from cap_core.parsers.benepar_parser import find_model
    except ImportError as error:
        raise CapError(
            f"benepar is an optional extra, and cannot be imported ({error}). "
            "Install it with: pip install benepar==0.2.0"
        ) from None
    folder = find_model(model)
    get_parser("spacy", progress)  # fetched here, where progress can be shown
    return _benepar(folder, frozenset(map(_stamp, folder.iterdir())))


@lru_cache(maxsize=1)
def _benepar(folder: Path, stamps: object) -> Parser:
    from cap_core.parsers.benepar_parser import BeneparParser

    return BeneparParser(folder, get_parser("spacy"))


@lru_cache(maxsize=4)
def _given(path: Path, stamp: object) -> Parser:
    return GivenParser(path)


def _path(source: str) -> Path:
    try:
        return Path(source).expanduser().resolve()
    except (OSError, RuntimeError, ValueError):  # ~nobody, a loop of links, a null character
        raise CapError(f"Cannot read {source!r} as a path. Check the parser's name.") from None


def _stamp(path: Path) -> tuple[int, int] | None:
    """A value that changes when the file is written, or None if the file cannot be read."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
