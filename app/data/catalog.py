"""Which results are stored, and the ids by which links name them."""

import os
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from cap_core.base.notices import note
from cap_core.base.settings import results_folder
from cap_core.results.catalog import Entry, list_results
from cap_core.results.folder import MANIFEST, M, find_results
from cap_core.results.manifest import Manifest

from ..runtime.access import is_owner
from .cache import cached


def listed(kind: type[M]) -> tuple[list[Entry[M]], dict[Path, str]]:
    """As ``list_results``, which is run again only when the user's results have changed."""
    entries, skipped = _listed(kind, results_state())
    return list(entries), dict(skipped)


@cached(8)
def _listed(kind: type[M], state: str) -> tuple[list[Entry[M]], dict[Path, str]]:
    return list_results(kind)


def results_state() -> str:
    """Changes when a manifest does, or a file comes or goes. The shipped results never change."""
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
    return path.name if entry.shipped else f"my/{path.relative_to(results_folder()).as_posix()}"


def name_skipped(skipped: Mapping[Path, str]) -> None:
    """Only the owner gets the reasons, which may name the server's paths."""
    for path, reason in skipped.items():
        vague = f"the result {path.name} is unfinished, damaged or from a newer version."
        note(f"Not shown: {reason if is_owner() else vague}")
