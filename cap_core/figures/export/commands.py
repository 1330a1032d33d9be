"""The commands that made a result, for readers who should not learn where its files lie."""

import shlex
from functools import lru_cache
from itertools import pairwise
from pathlib import PureWindowsPath

from cap_core.results.folder import ResultFolder
from cap_core.results.manifest import Manifest

_PATH_FLAGS = {"--items", "--text", "--treebank", "--sentences", "--parser"}
_PARSER_KINDS = ("trees:", "benepar:", "spacy:")


def commands_of(manifest: Manifest) -> list[tuple[str, str]]:
    """A result's command, after that of any fine-tuning, each with its model's revision."""
    commands = [(manifest.command, manifest.model.revision)]
    if origin := manifest.model.tuned_from:
        commands.insert(0, (origin.command, origin.revision))
    return commands


def arguments_of(command: str, revision: str, hide_folders: bool = True) -> list[str]:
    """The words of a stored command after the program's name."""
    words = _words(command)
    names = _paths_in(words, revision) if hide_folders else {}
    return [names.get(word, word) for word in words[1:]]


def without_folders(text: str, manifest: Manifest) -> str:
    """The text, with each path that the result's commands hold cut down to its last part."""
    for command, revision in commands_of(manifest):
        for path, name in _paths_in(_words(command), revision).items():
            text = text.replace(path, name)
    return text


def shown_model(name: str, revision: str) -> str:
    """A hub name whole, and a local folder without its parents."""
    return _last_part(name) if _is_local(revision) else name


def named_folder(result: ResultFolder[Manifest]) -> str:
    """A result's folder as its command names it, though it may have been renamed since."""
    values = dict(pairwise(_words(result.manifest.command)))
    return values.get("--out", result.path.resolve().name)


@lru_cache(maxsize=512)
def _words(command: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(command))
    except ValueError:  # someone has edited the manifest
        return ()


def _paths_in(words: tuple[str, ...], revision: str) -> dict[str, str]:
    flags = _PATH_FLAGS | {"--model"} if _is_local(revision) else _PATH_FLAGS
    return {value: _last_part(value) for flag, value in pairwise(words) if flag in flags}


def _is_local(revision: str) -> bool:
    return revision.startswith("sha256:")


def _last_part(path: str) -> str:
    kind = next((kind for kind in _PARSER_KINDS if path.startswith(kind)), "")
    name = PureWindowsPath(path.removeprefix(kind)).name  # which knows both separators
    return kind + name if name else path
