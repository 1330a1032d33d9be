"""A CAP_HOME that each released version wrote, and what that version read from it.

Never remake these files. Their ratings are random numbers from simulated raters.
"""

import io
from pathlib import Path

import pages
import pandas as pd
import pytest
from rating import rate

import cap_core
from cap_core.models.provenance import read_tuning
from cap_core.study.storage.database import open_database
from cap_core.study.studies import get_study

RELEASES = sorted(folder.parent for folder in Path(__file__).parent.glob("*/home"))
pytestmark = pytest.mark.parametrize("stored_home", RELEASES, indirect=True, ids=lambda p: p.name)


def assert_holds(csv, expected_file):
    """Later versions may add columns."""
    found, expected = (
        pd.read_csv(f, keep_default_na=False, na_values=[""])
        for f in (io.StringIO(csv), expected_file)
    )
    pd.testing.assert_frame_equal(found[expected.columns], expected, obj=expected_file.name)


def test_results_open_whole(stored_home, cli):
    expected = stored_home.parent / "expected"
    for folder in (*stored_home.glob("results/*"), *stored_home.glob("scores/*")):
        assert_holds(cli("report", folder)[1], expected / f"{folder.name}.report.csv")
        rows = cap_core.read_result(folder).to_csv(index=False)
        assert_holds(rows, expected / f"{folder.name}.rows.csv.gz")
    [tuning] = map(read_tuning, stored_home.glob("models/*"))
    assert len(tuning.seen) == tuning.n_train + tuning.n_validation


def test_ratings_open_whole_and_the_study_goes_on(stored_home, cli):
    expected = stored_home.parent / "expected"
    for study in ("simulated", "imported"):
        assert_holds(cli("ratings", "export", "--study", study)[1], expected / f"{study}.csv")
    assert_holds(cli("ratings", "export", "--try-it")[1], expected / "tried.csv")
    database = open_database()
    assert len(rate(database, get_study(database, "simulated"), "simulated-halfway")) == 5


def test_the_app_shows_them(stored_home):
    page = pages.run_page("curves", tasks=["items.csv", "ft.csv"], models=["gpt2-hp", "my/tuned"])
    [chart] = page.get("plotly_chart")
    assert all(task in chart.proto.spec for task in ("items.csv", "ft.csv"))
    assert "Not shown" not in pages.text(page)
    assert (
        "bert-base-uncased · trees.mrg" in pages.run_page("types").selectbox("model--types").options
    )
