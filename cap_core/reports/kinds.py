"""Open a stored result, whichever method made it."""

from pathlib import Path
from typing import Any

from cap_core.composition.manifests import ProbeManifest, ScoresManifest
from cap_core.inside.findings.manifest import FindingManifest
from cap_core.pooling.running_text.manifest import TextManifest
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.results.folder import ResultFolder, open_folder


def open_result(path: Path) -> ResultFolder[Any]:
    return open_folder(
        path, SweepManifest, TextManifest, ProbeManifest, ScoresManifest, FindingManifest
    )
