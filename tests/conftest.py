"""Shared fixtures. The tests never touch the user's CAP_HOME."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
import tiny
from hypothesis import settings

import cap_core
from cap_core.base.collector import collect_less_often
from cap_core.base.settings import DEFAULT_MODEL, DEFAULT_PROBED_MODEL
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import BLIMP, CHIP, SPACY_MODEL, TREEBANK, WORDNET
from cap_core.corpora.wordnet import read_wordnet
from cap_core.ratings.chip import chip_folder, read_chip

ROOT = Path(__file__).parents[1]

collect_less_often()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker runs all the browser's tests, as they share servers. Other files go whole."""
    for item in items:
        group = "browser" if item.path.parent.name == "browser" else item.path.stem
        item.add_marker(pytest.mark.xdist_group(group))


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """A fresh CAP_HOME with the real corpora and parser, which are kept between runs."""
    with pytest.MonkeyPatch.context() as patch:
        for name in (
            "CAP_PUBLIC",
            "CAP_SHARE_RESULTS",
            "CAP_MODELS",
            "CAP_MODEL_MEMORY",
            "CAP_QUEUE_LIMIT",
            "CAP_DATABASE_URL",
            "CAP_ADMIN_PASSWORD",
            "CAP_STUDY_ONLY",
        ):
            patch.delenv(name, raising=False)
        patch.setenv("CAP_HOME", str(ROOT / ".test-data"))
        for resource in (SPACY_MODEL, WORDNET, TREEBANK):
            fetch(resource)
        for resource in (CHIP, BLIMP):
            with suppress(cap_core.CapError):
                fetch(resource)
        folder = tmp_path_factory.mktemp("home")
        if (ROOT / ".test-data").exists():
            shutil.copytree(ROOT / ".test-data", folder, dirs_exist_ok=True)
        patch.setenv("CAP_HOME", str(folder))
        patch.delenv("CAP_DATA_SOURCE", raising=False)
        patch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
        yield folder


@pytest.fixture
def stored_home(request, home, tmp_path, monkeypatch):
    """A copy of a CAP_HOME that a released version wrote, with results and ratings."""
    release = getattr(request, "param", ROOT / "tests" / "released" / "0.1.0")
    copy = shutil.copytree(release, tmp_path / "release") / "home"
    (copy / "downloads").symlink_to(home / "downloads")
    monkeypatch.setenv("CAP_HOME", str(copy))
    return copy


@pytest.fixture(scope="session")
def gpt2():
    return cap_core.load_model(DEFAULT_MODEL, device="cpu")


@pytest.fixture(scope="session")
def wordnet():
    return read_wordnet(fetch(WORDNET).path)


@pytest.fixture(scope="session")
def parser():
    from cap_core.parsers.spacy_parser import default_parser

    return default_parser()


@pytest.fixture(scope="session")
def tiny_folders(tmp_path_factory):
    return {family: tiny.save(family, tmp_path_factory.mktemp(family)) for family in tiny.FAMILIES}


@pytest.fixture(scope="session", params=tiny.FAMILIES)
def tiny_model(request, tiny_folders):
    return cap_core.load_model(tiny_folders[request.param], device="cpu")


@pytest.fixture(scope="session")
def tiny_encoders(tmp_path_factory):
    return {name: tiny.save_encoder(name, tmp_path_factory.mktemp(name)) for name in tiny.ENCODERS}


@pytest.fixture(scope="session")
def bert():
    from cap_core.models.encoder import load_encoder

    return load_encoder(DEFAULT_PROBED_MODEL, device="cpu")


@pytest.fixture(scope="session")
def chip():
    if chip_folder() is None:
        pytest.skip("CHIP could not be fetched: set CAP_CHIP_DIR to a folder with its files")
    return read_chip(chip_folder())


@pytest.fixture
def trees_file(tmp_path):
    return tiny.write_trees(tmp_path / "trees.mrg")


@pytest.fixture
def items_file(tmp_path):
    return tiny.write_items(tmp_path / "items.csv")


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run the command line in this process. Returns its exit status, stdout and stderr."""
    from precompute.cli import main

    def run(*arguments):
        capsys.readouterr()
        monkeypatch.setattr("sys.argv", ["cap-explorer", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        out, err = capsys.readouterr()
        code = stopped.value.code
        return (1, out, err + code) if isinstance(code, str) else (code or 0, out, err)

    return run


def pytest_make_parametrize_id(val, argname):
    """A packed file holds the time of its making, and all workers must name a test alike."""
    return argname if isinstance(val, bytes) else None
