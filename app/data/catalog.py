"""Which results are stored, and the ids by which links name them."""

import os
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from cap_core.base.notices import note
from cap_core.base.settings import results_folder
from cap_core.results.catalog import SHIPPED, Entry, default_roots, list_results
from cap_core.results.folder import MANIFEST, M, find_results
from cap_core.results.manifest import Manifest

from ..runtime.access import is_owner, sees_own_results
from .cache import cached

OWN = "my/"
"""How the id of a result that is not shipped begins."""


def visible_results(kind: type[M]) -> tuple[list[Entry[M]], dict[Path, str]]:
    """The results that this visitor may see, as ``list_results`` gives them.

    Every page finds its results here. They are listed again only when they have changed.
    """
    entries, skipped = _listed(kind, results_state())
    return list(entries), dict(skipped)


@cached(8)
def _listed(kind: type[M], state: str | None) -> tuple[list[Entry[M]], dict[Path, str]]:
    return list_results(kind, default_roots() if state else [SHIPPED])


def results_state() -> str | None:
    """The key for anything cached that depends on the list of results.

    It changes when one of the owner's manifests does, or a file comes or goes. It is None for a
    visitor who sees only the shipped results, which never change.
    """
    if not sees_own_results():
        return None
    state: list[object] = [root := results_folder()]
    for path in find_results(root):
        with suppress(OSError):  # the listing says what is wrong
            about = (path / MANIFEST).stat()
            state.append((path, about.st_mtime_ns, about.st_ctime_ns, about.st_size))
            state += [sorted(files) for _, _, files in os.walk(path)]
    return sha256(ascii(state).encode()).hexdigest()


def result_id(entry: Entry[Manifest]) -> str:
    """Its folder, which stays when its label is reworded."""
    path = entry.folder.path
    return path.name if entry.shipped else OWN + path.relative_to(results_folder()).as_posix()


def name_skipped(skipped: Mapping[Path, str]) -> None:
    """Only the owner gets the reasons, which may name the server's paths."""
    for path, reason in skipped.items():
        vague = f"the result {path.name} is unfinished, damaged or from a newer version."
        note(f"Not shown: {reason if is_owner() else vague}")
