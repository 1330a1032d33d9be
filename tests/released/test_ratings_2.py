"""A ratings database of format 2, and its export. Never remake them. Its raters are simulated."""

import shutil
from pathlib import Path

from cap_core.study import steps
from cap_core.study.storage.database import open_database
from cap_core.study.studies import get_study

FOLDER = Path(__file__).parent / "ratings-2"


def test_it_opens_whole_and_its_rater_goes_on(cli, tmp_path, monkeypatch):
    monkeypatch.setenv(
        "CAP_DATABASE_URL", f"sqlite:///{shutil.copy(FOLDER / 'ratings.sqlite', tmp_path)}"
    )
    expected = (FOLDER / "export.csv").read_text(encoding="utf-8").splitlines()
    found = cli("ratings", "export")[1].splitlines()
    assert all(new.startswith(old) for new, old in zip(found, expected, strict=True))
    study = get_study(open_database(), None)
    assert (study.design.words.next, study.design.writing) == ("Suivant", "ltr")
    progress = steps.progress_of(open_database(), study, "simulated-halfway")
    assert (progress.done, len(progress.current.slots) > 0) == (2, True)
