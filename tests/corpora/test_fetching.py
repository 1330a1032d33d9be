import hashlib
import io
import os
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from loopback import free_port, serve

from cap_core import CapError
from cap_core.corpora import fetching
from cap_core.corpora.fetching import fetch, locate
from cap_core.corpora.resources import Resource

_buffer = io.BytesIO()
with zipfile.ZipFile(_buffer, "w") as _archive:
    _archive.writestr("package/words/list.txt", "tea " * 50_000)
ARCHIVE = _buffer.getvalue()
SHA256 = hashlib.sha256(ARCHIVE).hexdigest()


def resource(address):
    return Resource("Words", "words", "list.txt", f"{address}/w.zip", SHA256, "words", "1 MB", list)


@pytest.fixture(autouse=True)
def bare_machine(tmp_path, monkeypatch):
    monkeypatch.setenv("CAP_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.fixture
def conda(tmp_path):
    """A stand-in for mamba that unpacks a package where the real one would."""
    if os.name == "nt":
        pytest.skip("the stand-in is a POSIX script")
    (tmp_path / "mamba").write_text(
        f"#!{sys.executable}\nimport os, pathlib, sys\n"
        "if sys.argv[-1] != 'words': sys.exit('nothing provides it')\n"
        "folder = pathlib.Path(os.environ['CONDA_PKGS_DIRS'], 'words-1.0', 'lib', 'words')\n"
        "folder.mkdir(parents=True)\n(folder / 'list.txt').write_text('from conda')\n"
    )
    (tmp_path / "mamba").chmod(0o755)


def test_a_download_reports_progress_and_happens_once():
    requests, updates = [], []
    with (
        serve(lambda path: requests.append(path) or (200, {}, ARCHIVE)) as address,
        ThreadPoolExecutor(3) as threads,
    ):
        found = set(
            threads.map(lambda _: fetch(resource(address), lambda *u: updates.append(u)), range(3))
        )
    assert requests == ["/w.zip"]
    assert found == {locate(resource(address))}
    assert (found.pop().path / "list.txt").read_text().startswith("tea")
    assert ("Downloading Words", len(ARCHIVE), len(ARCHIVE)) in updates


@pytest.mark.parametrize(
    ("response", "message"),
    [
        ((200, {"Content-Length": len(ARCHIVE)}, ARCHIVE[:999]), "download failed"),
        ((200, {}, ARCHIVE[::-1]), "wrong hash"),
        ((503, {}, b""), "download failed"),
    ],
    ids=["cut short", "wrong hash", "server error"],
)
def test_a_bad_download_is_not_kept_and_the_next_try_works(tmp_path, response, message):
    responses = [(200, {}, ARCHIVE), response]
    with serve(lambda path: responses.pop()) as address:
        with pytest.raises(CapError, match=message):
            fetch(resource(address))
        assert {file.suffix for file in (tmp_path / "home/downloads").iterdir()} <= {".lock"}
        assert fetch(resource(address)).origin == "its makers"


def test_a_silent_server_is_given_up_on(monkeypatch):
    monkeypatch.setattr(fetching, "STALL_SECONDS", 0.1)
    with (
        serve(lambda path: time.sleep(2) or (200, {}, b"")) as address,
        pytest.raises(CapError, match=r"ReadTimeout.*none of micromamba"),
    ):
        fetch(resource(address))


def test_conda_is_the_fallback(conda):
    unreachable = resource(f"http://127.0.0.1:{free_port()}")
    with pytest.raises(CapError, match=r"mamba failed \(nothing provides it\)"):
        fetch(replace(unreachable, conda_package="other"))
    found = fetch(unreachable)
    assert (found.origin, (found.path / "list.txt").read_text()) == ("conda-forge", "from conda")


def test_the_setting_picks_the_source(conda, monkeypatch):
    requests = []
    with serve(lambda path: requests.append(path) or (200, {}, ARCHIVE)) as address:
        for source, message in (("disk", "rules out"), ("ftp", "auto, disk, makers, conda")):
            monkeypatch.setenv("CAP_DATA_SOURCE", source)
            with pytest.raises(CapError, match=message):
                fetch(resource(address))
        monkeypatch.setenv("CAP_DATA_SOURCE", "conda")
        assert fetch(resource(address)).origin == "conda-forge"
    assert requests == []
