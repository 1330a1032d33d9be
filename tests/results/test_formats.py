"""Results that a released version wrote. Their files must never be remade."""

import json
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

import cap_core
from cap_core.base.notices import CapWarning

FORMATS = Path(__file__).parent / "formats"


def test_a_first_format_sweep_gives_the_report_that_it_gave():
    expected = pd.read_csv(FORMATS / "sweep-1.csv")
    found = cap_core.report(FORMATS / "sweep-1")
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False)
    assert cap_core.read_result(FORMATS / "sweep-1")["tags"].isna().all()


@pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")
def test_an_unfinished_old_sweep_says_how_to_run_it_afresh(tmp_path, monkeypatch, cli):
    monkeypatch.chdir(shutil.copytree(FORMATS, tmp_path / "formats"))
    Path("sweep-1/pooled/00000.parquet").unlink()
    before = sorted(Path("sweep-1").rglob("*"))
    status, _, err = cli("sweep", "--items", "items.csv", "--layers", "0,11", "--out", "sweep-1")
    assert status == 1 and sorted(Path("sweep-1").rglob("*")) == before
    advice = err.partition("To run it afresh: ")[2].strip()
    assert advice in cli("report", "sweep-1")[2]
    assert advice in cli("controls", "sweep-1")[2]

    assert cli(*shlex.split(advice)[1:])[0] == 0
    old, new = (
        cap_core.read_result(path).sort_values(["item", "layer", "protocol"], ignore_index=True)
        for path in (FORMATS / "sweep-1", "sweep-1-again")
    )
    pd.testing.assert_frame_equal(old, new, rtol=1e-2, atol=1e-4)


def test_a_sweep_that_was_given_the_first_formats_joint_opens(tmp_path):
    """``controls`` used to print a command with it, for adding controls to such a sweep."""
    folder = shutil.copytree(FORMATS / "sweep-1", tmp_path / "sweep-1")
    stored = json.loads((folder / "manifest.json").read_text("utf-8"))
    stored["settings"]["joint"] = "0.1.0"
    (folder / "manifest.json").write_text(json.dumps(stored))
    pd.testing.assert_frame_equal(cap_core.report(folder), cap_core.report(FORMATS / "sweep-1"))


def test_the_finished_shards_of_an_old_sweep_stay_readable(stored_home):
    folder = stored_home / "results" / "own-items"
    whole, lost = cap_core.read_result(folder), pd.read_parquet(folder / "items" / "00001.parquet")
    (folder / "items" / "00001.parquet").unlink()
    with pytest.warns(CapWarning, match="unfinished.*no fair sample.*afresh"):
        rows = cap_core.read_result(folder)
    kept = whole[~whole["item"].isin(lost["item"])].reset_index(drop=True)
    pd.testing.assert_frame_equal(rows, kept)
    assert 0 < len(rows) < len(whole)
