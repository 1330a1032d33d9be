"""A ratings database of format 3, and its exports. Never remake them. Its raters are simulated."""

import shutil
from pathlib import Path

import pytest

from cap_core.study import steps
from cap_core.study.drafts import read_draft
from cap_core.study.storage.database import open_database
from cap_core.study.studies import get_study

FOLDER = Path(__file__).parent / "ratings-3"


@pytest.fixture(autouse=True)
def copy(tmp_path, monkeypatch):
    file = shutil.copy(FOLDER / "ratings.sqlite", tmp_path)
    monkeypatch.setenv("CAP_DATABASE_URL", f"sqlite:///{file}")


@pytest.mark.parametrize("name", ["own", "imported"])
def test_it_exports_whole(cli, name):
    expected = (FOLDER / f"{name}.csv").read_text(encoding="utf-8").splitlines()
    found = cli("ratings", "export", "--study", name)[1].splitlines()
    assert all(new.startswith(old) for new, old in zip(found, expected, strict=True))


def test_its_rater_goes_on_and_its_draft_is_there():
    study = get_study(open_database(), "own")
    assert steps.progress_of(open_database(), study, "simulated-halfway").done == 2
    assert read_draft(open_database(), study) == {"consent": "An unsaved edit."}


def test_its_last_import_can_be_undone(cli):
    assert cli("ratings", "undo-import", "--yes")[0] == 0
    rows = cli("ratings", "export", "--study", "imported")[1].splitlines()[1:]
    assert [row.split(",")[:3] for row in rows] == [
        ["simulated-a", "red herring", "1"],
        ["simulated-a", "red car", "3"],
    ]
    assert get_study(open_database(), "imported").design.main.level == "ordinal"
