"""Get a resource from the disk, else from its makers, else from conda-forge."""

import logging
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from cap_core.base import settings
from cap_core.base.errors import CapError
from cap_core.base.progress import Progress, silent
from cap_core.base.writing import move_into_place
from cap_core.corpora.resources import GUTENBERG, TREEBANK, WORDNET, Resource

CONNECT_SECONDS = 5
STALL_SECONDS = 10
_ORIGIN_FILE = "ORIGIN.txt"
_PREINSTALLED = Path(sys.prefix, "share", "cap-explorer", "downloads")
"""Where the Docker image keeps its parser, as a volume would hide one in ``CAP_HOME``."""


@dataclass(frozen=True)
class Located:
    path: Path
    origin: str


def locate(resource: Resource) -> Located | None:
    """The resource if it is on disk. Never uses the network."""
    for path in resource.installed():
        if (path if path.suffix == ".zip" else path / resource.marker).is_file():
            return Located(path, "already on disk")
    for ours in (_downloads() / resource.folder, _PREINSTALLED / resource.folder):
        if (ours / resource.marker).is_file():
            note = ours / _ORIGIN_FILE
            return Located(ours, note.read_text(encoding="utf-8") if note.exists() else "copied in")
    return None


def fetch(resource: Resource, progress: Progress = silent) -> Located:
    """The resource, downloaded into ``CAP_HOME`` first if it is missing."""
    source = settings.data_source()
    if found := locate(resource):
        return found
    _downloads().mkdir(parents=True, exist_ok=True)
    lock = FileLock(_downloads() / f"{resource.conda_package or resource.folder}.lock", timeout=1)
    while True:
        try:
            with lock:
                return locate(resource) or _download(resource, source, progress)
        except Timeout:
            progress(f"Waiting for another download of {resource.title}", 0, None)


def _download(resource: Resource, source: str, progress: Progress) -> Located:
    """Work in a scratch folder and move the finished copy into place, so no part is ever kept."""
    target = _downloads() / resource.folder
    scratch = target.with_name(f"{target.name}.partial")
    failures = []
    sources = {"makers": ("its makers", _from_makers)}
    if resource.conda_package:
        sources["conda"] = ("conda-forge", _from_conda)
    for name, (origin, download) in sources.items():
        if source not in ("auto", name):
            continue
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir()
        try:
            _keep(resource, download(resource, scratch, progress), origin)
            if name == "conda":
                _keep_others_in_package(resource.conda_package, scratch, origin)
            return Located(target, origin)
        except _SourceError as error:
            failures.append(f"From {origin}: {error}.")
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    if source != "auto":
        failures.append(f"CAP_DATA_SOURCE={source} rules out the other sources.")
    by_hand = f"unpack {resource.url} and copy its folder {resource.folder} to {target}"
    if resource.files:
        names = ", ".join(name for name, _ in resource.files)
        by_hand = f"copy {names} from {resource.url} to {target}"
    raise CapError(
        f"{resource.title} is not on disk and could not be fetched. {' '.join(failures)} "
        f"Try again when online, or {by_hand}."
    )


def _keep_others_in_package(package: str, scratch: Path, origin: str) -> None:
    """One large package holds all of NLTK's corpora, and is not worth fetching twice."""
    for other in (WORDNET, TREEBANK, GUTENBERG):
        if other.conda_package == package and not locate(other):
            with suppress(_SourceError):
                _keep(other, _from_package(other, scratch), origin)


def _keep(resource: Resource, folder: Path, origin: str) -> None:
    (folder / _ORIGIN_FILE).write_text(origin, encoding="utf-8")
    shutil.rmtree(_downloads() / resource.folder, ignore_errors=True)
    move_into_place(folder, _downloads() / resource.folder)


def _downloads() -> Path:
    return settings.home() / "downloads"


class _SourceError(Exception):
    """This source failed. Another may work."""


def _from_makers(resource: Resource, scratch: Path, progress: Progress) -> Path:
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
        raise _SourceError("the file that arrived has the wrong hash") from None
    except OSError as error:
        raise _SourceError(f"the download failed ({type(error).__name__})") from None
    if not resource.files:
        shutil.unpack_archive(scratch / "archive", scratch / "unpacked", "zip")
    return _find(resource, scratch)


def _from_conda(resource: Resource, scratch: Path, progress: Progress) -> Path:
    """Unpack conda-forge's package in a cache of our own. Nothing is installed."""
    tool = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if tool is None:
        raise _SourceError("none of micromamba, mamba and conda is on the PATH")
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
        raise _SourceError(f"{Path(tool).stem} failed ({lines[-1].strip()})")
    return _from_package(resource, scratch)


def _from_package(resource: Resource, scratch: Path) -> Path:
    """The resource's folder in the conda package that is already unpacked in ``scratch``."""
    for archive in list(scratch.rglob(f"{resource.folder}.zip")):
        shutil.unpack_archive(archive, scratch / "unpacked")
    return _find(resource, scratch)


def _find(resource: Resource, scratch: Path) -> Path:
    for marker in scratch.rglob(f"{resource.folder}/{resource.marker}"):
        return marker.parents[resource.marker.count("/")]
    raise _SourceError(f"the download holds no {resource.folder} folder")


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
