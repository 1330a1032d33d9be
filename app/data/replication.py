"""The papers' claims, checked against the shipped results or against all that are stored."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from cap_core.base.errors import CapError
from cap_core.composition.manifests import ProbeManifest
from cap_core.inside.findings.manifest import FindingManifest
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.ratings.chip import read_chip
from cap_core.replication.record import Replication
from cap_core.replication.tables import read_replication
from cap_core.results.catalog import Entry, default_roots

from ..runtime.background import IMPORTING
from .cache import cached
from .catalog import visible_results


def checked_results() -> list[Entry[Any]]:
    """Those that a claim can rest on, the largest last."""
    kinds = (SweepManifest, ProbeManifest, FindingManifest)
    entries: list[Entry[Any]] = [entry for kind in kinds for entry in visible_results(kind)[0]]
    return sorted(entries, key=lambda entry: entry.folder.manifest.counts.scored)


@cached()
def shipped_claims() -> Replication:
    return read_replication()


@cached(2, "Checking every claim…")
def checked_claims(own: list[Entry[Any]], chip_folder: Path | None) -> Replication:
    """``own`` are the user's results, and only key the cache, so that a new one is counted."""
    with IMPORTING:
        from cap_core.replication.checking import replicate

    chip = None
    with suppress(CapError):
        chip = read_chip(chip_folder) if chip_folder else None
    return replicate(default_roots(), chip)
