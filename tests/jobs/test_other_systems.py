"""What Windows and macOS do differently with files, imitated on any system."""

import os
import shutil
import sqlite3
import unicodedata
import zipfile
from contextlib import closing
from pathlib import Path

import psutil
import pytest
import torch
from safetensors.torch import save_file

import cap_core
from cap_core import CapError
from cap_core.base import writing
from cap_core.base.writing import write_atomically
from cap_core.composition import vectors
from cap_core.models import training
from cap_core.parsers.evaluation import run_parser_scores
from cap_core.parsers.evaluation_record import ParserScoreSettings
from cap_core.recipes.recipe import read_recipe
from cap_core.study.storage.database import open_database

TREE = "(S (NP (N cats)) (VP (V left)))"


@pytest.fixture
def odd_home(tmp_path, monkeypatch):
    folder = tmp_path / "Zoë’s 100%25 #1 [研究]"
    folder.mkdir()
    monkeypatch.setenv("CAP_HOME", str(folder))
    monkeypatch.setenv("CAP_DATA_SOURCE", "disk")
    return folder


@pytest.fixture
def moved_while_open(monkeypatch):
    """The files that were deleted or renamed while open or mapped, which Windows refuses."""
    found = []

    def watch(module, name):
        original = getattr(module, name)

        def watched(*paths, **options):
            for file in (Path(each.path) for each in psutil.Process().open_files()):
                is_lock = file.name.startswith((".lock", ".writing"))
                if not is_lock and any(file.is_relative_to(Path(p).resolve()) for p in paths):
                    found.append(file)
            return original(*paths, **options)

        monkeypatch.setattr(module, name, watched)

    for module, name in ((Path, "unlink"), (Path, "replace"), (Path, "rename"), (shutil, "rmtree")):
        watch(module, name)
    return found


def test_sweeps_and_probes_in_an_odd_home(
    odd_home, moved_while_open, tiny_folders, items_file, trees_file, cli, monkeypatch
):
    monkeypatch.setattr(vectors, "MEMORY_BYTES", 0)  # so that the matrix is mapped
    model = ["--model", shutil.copytree(tiny_folders["gpt2"], odd_home / "modèle")]
    assert cli("sweep", *model, "--items", items_file, "--layers", 0)[0] == 0
    flags = ["--probes", "add", "--representations", "avg", "--no-curves", "--limit", 5]
    assert cli("probe", *model, "--treebank", trees_file, *flags)[0] == 0
    results = odd_home / "results"
    for folder in list(results.iterdir()):  # as a zip made on a Mac unpacks elsewhere
        (results / "__MACOSX" / folder.name).mkdir(parents=True)
        (results / "__MACOSX" / folder.name / "._manifest.json").write_bytes(b"\0\5\26\7")
        for file in list(folder.rglob("*.parquet")):
            for name in (f"._{file.name}", ".DS_Store"):
                file.with_name(name).write_bytes(b"\0\5\26\7")
    assert cap_core.report(results)["result"].nunique() == 2
    assert moved_while_open == []


def test_backups_in_an_odd_home(odd_home, moved_while_open, cli, monkeypatch):
    backup, newer, damaged = (odd_home / name for name in ("backup", "newer", "damaged"))
    assert cli("study", "create", "pilot")[0] == 0
    assert cli("ratings", "backup", backup)[0] == 0
    assert (odd_home / "ratings.sqlite").exists()
    monkeypatch.setenv("CAP_HOME", str(odd_home / "empty"))
    assert "'pilot'" in cli("ratings", "restore", backup)[2]
    with closing(sqlite3.connect(shutil.copyfile(backup, newer))) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '99'")
    assert "format 99" in cli("ratings", "restore", newer)[2]
    damaged.write_bytes(b"SQLite format 3" + b"x" * 1000)
    assert "damaged or cut short" in cli("ratings", "restore", damaged)[2]
    open_database().engine.dispose()
    assert moved_while_open == []


def test_a_rename_waits_for_a_reader_but_not_for_ever(tmp_path, monkeypatch):
    in_use = PermissionError(13, "Access is denied")
    in_use.winerror = 5
    refusals = [in_use] * 2

    def replace(source, target):
        if refusals:
            raise refusals.pop()
        os.replace(source, target)  # noqa: PTH105

    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(writing.time, "sleep", lambda seconds: None)
    write_atomically(tmp_path / "file", b"first")
    refusals += [in_use] * 100
    with pytest.raises(PermissionError):
        write_atomically(tmp_path / "file", b"second")
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"first"]


def test_a_checkpoint_with_windows_line_ends_is_whole(tmp_path):
    for step, state in ((5, b'{\r\n  "a": {}\r\n}\r\n'), (10, b'{\r\n  "a": {\r\n  }\r\n')):
        folder = training.checkpoints(tmp_path) / f"checkpoint-{step}"
        folder.mkdir(parents=True)
        (folder / "trainer_state.json").write_bytes(state)
        save_file({"weight": torch.ones(1)}, folder / "model.safetensors")
        for name in ("optimizer.pt", "scheduler.pt", "rng_state.pth"):
            torch.save({}, folder / name)
    assert training._last_checkpoint(tmp_path) == str(folder.with_name("checkpoint-5"))


@pytest.mark.parametrize(
    ("stored", "pattern"),
    [
        (unicodedata.normalize("NFD", "café.mrg"), "café*"),
        ("wsj\\01\\a.mrg", "a*"),
        ("wsj/01/a.mrg", "wsj\\01\\*"),
    ],
)
def test_files_are_chosen_however_their_names_are_spelled(tmp_path, stored, pattern):
    with zipfile.ZipFile(tmp_path / "bank.zip", "w") as archive:
        for name in (stored, "other.mrg"):
            archive.writestr(name, TREE)
    (tmp_path / "trees").write_text(TREE, encoding="utf-8")
    settings = ParserScoreSettings(
        parser=f"trees:{tmp_path / 'trees'}", treebank=str(tmp_path / "bank.zip"), files=(pattern,)
    )
    assert run_parser_scores(settings).n == 1


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["aux"], "cannot name a folder"),
        (["COM1.old"], "cannot name a folder"),
        (["last."], "cannot name a folder"),
        (["Small", "small"], "two entries are called"),
    ],
)
def test_a_recipe_names_only_folders_that_every_system_can_make(tmp_path, names, message):
    def read(names):
        tables = "".join(f'[sweeps."{name}"]\ntask = "hp"\n' for name in names)
        (tmp_path / "recipe.toml").write_text(tables, encoding="utf-8")
        return read_recipe(tmp_path / "recipe.toml")

    assert read(["auxiliary", "qwen2.5", "con-1"]).names
    with pytest.raises(CapError, match=message):
        read(names)
