"""Write an export into a folder, without harming the user's own files or edits there."""

import hashlib
import json
import os
from collections.abc import Mapping
from pathlib import Path

from cap_core.base.errors import CapError, as_path
from cap_core.base.notices import note
from cap_core.base.writing import write_atomically
from cap_core.figures.export.contents import ExportChoices
from cap_core.figures.export.files import FILES, export_files
from cap_core.pooling.analysis.wording import listed

_RECORD = ".export.json"
"""The hash of each file that the last export wrote, by which an edited one is known."""


def export(
    folder: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    by: str | None = None,
    paired_by: str | None = None,
    level: str | None = None,
    protocol: str | None = None,
    measure: str | None = None,
    with_text: bool = False,
) -> list[Path]:
    """Write a result's page, figure, table, methods and references, and return their paths.

    Args:
        folder: A result, or a folder of results.
        out: Where to write. An earlier export there is replaced, unless it has been edited.
        by: The column of a sweep's table that holds the groups to compare.
        paired_by: The column that says which items of the groups belong together.
        level: The level of a sweep's spans. By default your own spans, or else the first.
        protocol: A sweep's protocol. By default the average of max, mean and sum.
        measure: What figure.svg and figure.pdf show, as for ``figure``. The page shows them all.
        with_text: Also list a corpus's prompts or phrases, which its licence may not allow.
    """
    out = as_path(out, "out")
    if out.exists() and not out.is_dir():
        raise CapError(f"{out} is a file. Give a folder to export into.")
    _earlier_files(out)  # refuses before the work is done
    choices = ExportChoices(by, paired_by, level, protocol, measure, with_text)
    files = export_files(as_path(folder, "folder"), choices)
    _replace(out, files)
    return [out / name for name in files]


def _replace(out: Path, files: Mapping[str, bytes]) -> None:
    earlier = _earlier_files(out)
    # The record knows both exports meanwhile, so that one that is cut short can be run again.
    hashes = {name: _hash(data) for name, data in files.items()}
    _record(out, [*earlier.values(), *hashes.values()])
    for name in earlier.keys() - files.keys():  # an old figure would not match the new table
        (out / name).unlink()
    for name, data in files.items():
        write_atomically(out / name, data)
    _record(out, list(hashes.values()))
    if earlier:
        note(f"Replaced the earlier export in {out}, which had not been edited.")


def _earlier_files(out: Path) -> dict[str, str]:
    """The hashes of the files that would be replaced. Each must be as an export left it."""
    found = {name: _hash((out / name).read_bytes()) for name in FILES if (out / name).exists()}
    try:
        ours = set(json.loads((out / _RECORD).read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        ours = set()
    if theirs := [name for name, found_hash in found.items() if found_hash not in ours]:
        raise CapError(
            f"Nothing was written, as {out} holds your own or edited {listed(theirs)}. "
            "Move that away, or export into another folder."
        )
    return found


def _record(out: Path, hashes: list[str]) -> None:
    write_atomically(out / _RECORD, json.dumps(hashes, indent=1).encode())


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
