"""Which results are stored, and the ids by which links name them."""

from collections.abc import Mapping
from pathlib import Path

from cap_core.base.notices import note
from cap_core.base.settings import results_folder
from cap_core.results.catalog import Entry
from cap_core.results.manifest import Manifest

from ..runtime.access import is_owner


def result_id(entry: Entry[Manifest]) -> str:
    """Its folder, which stays when its label is reworded."""
    path = entry.folder.path
    return path.name if entry.shipped else f"my/{path.relative_to(results_folder()).as_posix()}"


def name_skipped(skipped: Mapping[Path, str]) -> None:
    """Only the owner gets the reasons, which may name the server's paths."""
    for path, reason in skipped.items():
        vague = f"the result {path.name} is unfinished, damaged or from a newer version."
        note(f"Not shown: {reason if is_owner() else vague}")
