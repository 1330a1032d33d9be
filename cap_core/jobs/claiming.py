"""Take hold of a result's folder, to start a run in it or to resume one."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cap_core.base.errors import CapError
from cap_core.base.notices import warn
from cap_core.base.writing import exclusive, write_atomically, writing
from cap_core.jobs.parts import Part
from cap_core.results.folder import MANIFEST, N, ResultFolder, open_folder
from cap_core.results.manifest import Manifest

_CLUTTER = (".", "Thumbs.db", "desktop.ini")


@contextmanager
def claim(path: Path, manifest: N, part: Part | None = None) -> Iterator[ResultFolder[N]]:
    """Hold a folder, or a part of it: a new result, or an earlier one with the same settings.

    Its damaged and foreign shards are removed, so that the run makes them again.
    """
    check_destination(path)
    with exclusive(path, f"-{part.number}-of-{part.count}" if part else ""):
        with writing(path):
            if not (path / MANIFEST).exists():
                _write_manifest(path, manifest)
            folder = open_folder(path, type(manifest))
            bad = folder.bad_files()
            old, new = folder.manifest.identity(), manifest.identity()
            if bad or folder.missing_shards():  # devices round differently, so one makes it all
                old["device"], new["device"] = folder.manifest.device, manifest.device
            check_same_settings(path, "a result", old, new)
            for file in bad:
                file.unlink()
        for problem in dict.fromkeys(bad.values()):
            warn(f"{problem} That shard will be made again.")
        yield folder


def _write_manifest(path: Path, manifest: Manifest) -> None:
    """With the stamp that every shard repeats, so that a foreign shard can be told."""
    identity = json.dumps([manifest.identity(), manifest.device], sort_keys=True)
    stamp = hashlib.sha256(identity.encode()).hexdigest()[:32]
    text = manifest.model_copy(update={"stamp": stamp}).model_dump_json(indent=2)
    write_atomically(path / MANIFEST, f"{text}\n".encode())


def check_destination(path: Path, marker: str = MANIFEST, what: str = "a result") -> None:
    if not path.exists():
        return
    is_empty = path.is_dir() and all(entry.name.startswith(_CLUTTER) for entry in path.iterdir())
    # The marker is looked for last, as another run may be writing it just now.
    if not is_empty and not (path / marker).exists():
        raise CapError(f"{path} exists and is not {what}. Choose a new or empty folder.")


def check_same_settings(path: Path, what: str, old: dict[str, Any], new: dict[str, Any]) -> None:
    for key in new:
        if old[key] != new[key]:
            stored, wanted = ("empty" if each[key] == "" else each[key] for each in (old, new))
            raise CapError(
                f"{path} holds {what} with other settings: its {key} is {stored}, "
                f"not {wanted}. Choose another folder, or delete that one."
            )
