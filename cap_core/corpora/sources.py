"""The two ways to download a resource. Each fills a scratch folder and returns the copy in it."""

import logging
import os
import shutil
import subprocess
import time
import zipfile
from pathlib import Path

from cap_core.base.progress import Progress
from cap_core.corpora.resources import Resource

CONNECT_SECONDS = 5
STALL_SECONDS = 10


class SourceError(Exception):
    """This source failed. Another may work."""


def from_makers(resource: Resource, scratch: Path, progress: Progress) -> Path:
    """Fetch the file that NLTK's or spaCy's downloader would, checked against a pinned hash.

    Those downloaders are not called: NLTK's is slow to give up on a dead connection, and
    spaCy's runs pip on the user's environment.
    """
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    downloader = pooch.HTTPDownloader(
        progressbar=_Bar(f"Downloading {resource.title}", progress),
        chunk_size=1 << 16,
        timeout=(CONNECT_SECONDS, STALL_SECONDS),
    )
    try:
        for name, sha256 in resource.files or [("", resource.sha256)]:
            pooch.retrieve(
                resource.url + name,
                f"sha256:{sha256}",
                name or "archive",
                scratch / resource.folder if name else scratch,
                downloader=downloader,
            )
    except ValueError:
        raise SourceError("the file that arrived has the wrong hash") from None
    except OSError as error:
        raise SourceError(f"the download failed ({type(error).__name__})") from None
    if not resource.files:
        _unzip(scratch / "archive", scratch)
    return _find(resource, scratch)


def from_conda(resource: Resource, scratch: Path, progress: Progress) -> Path:
    """Unpack conda-forge's package in a cache of our own. Nothing is installed."""
    tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if tool is None:
        raise SourceError("none of micromamba, mamba and conda is on the PATH")
    command = [tool, "create", "--yes", "--download-only", "--no-deps", "--prefix"]
    command += [str(scratch / "env"), "--override-channels", "--channel", "conda-forge"]
    environment = os.environ | {"CONDA_PKGS_DIRS": str(scratch / "packages")}
    for prefix in ("CONDA", "MAMBA"):
        environment[f"{prefix}_REMOTE_CONNECT_TIMEOUT_SECS"] = str(CONNECT_SECONDS)
        environment[f"{prefix}_REMOTE_MAX_RETRIES"] = "0"
        environment[f"{prefix}_REGISTER_ENVS"] = "false"

    log = scratch / "log.txt"
    with (
        log.open("wb") as output,
        subprocess.Popen(
            [*command, resource.conda_package],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            env=environment,
        ) as process,
    ):
        try:
            while process.poll() is None:
                what = f"Fetching {resource.title} from conda-forge ({resource.conda_size})"
                progress(what, 0, None)
                time.sleep(0.25)
        finally:
            process.kill()
    if process.returncode:
        lines = log.read_text(encoding="utf-8", errors="replace").strip().splitlines() or [""]
        raise SourceError(f"{Path(tool).stem} failed ({lines[-1].strip()})")
    return from_package(resource, scratch)


def from_package(resource: Resource, scratch: Path) -> Path:
    """Out of the conda package that is already unpacked in ``scratch``."""
    for archive in list(scratch.rglob(f"{resource.folder}.zip")):
        _unzip(archive, scratch)
    return _find(resource, scratch)


def _unzip(archive: Path, scratch: Path) -> None:
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(scratch / "unpacked")


def _find(resource: Resource, scratch: Path) -> Path:
    for marker in scratch.rglob(f"{resource.folder}/{resource.marker}"):
        return marker.parents[resource.marker.count("/")]
    raise SourceError(f"the download holds no {resource.folder} folder")


class _Bar:
    """The progress bar that pooch expects."""

    def __init__(self, what: str, progress: Progress) -> None:
        self._what, self._progress = what, progress
        self._done = self.total = 0

    def update(self, amount: int) -> None:
        self._done = min(self._done + amount, self.total)
        self._progress(self._what, self._done, self.total or None)

    def reset(self) -> None:
        self._done = 0

    def close(self) -> None:
        self._progress(self._what, self.total, self.total or None)
