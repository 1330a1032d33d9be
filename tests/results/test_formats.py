"""Results that a released version wrote. Their files must never be remade."""

import shutil
from pathlib import Path

import pandas as pd

import cap_core
from cap_core.base.settings import DEFAULT_MODEL

FORMATS = Path(__file__).parent / "formats"


def test_a_first_format_sweep_gives_the_report_that_it_gave():
    expected = pd.read_csv(FORMATS / "sweep-1.csv")
    found = cap_core.report(FORMATS / "sweep-1")
    pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False)
    assert cap_core.read_result(FORMATS / "sweep-1")["tags"].isna().all()


def test_a_first_format_sweep_can_be_finished(tmp_path):
    folder = shutil.copytree(FORMATS / "sweep-1", tmp_path / "sweep-1")
    (folder / "pooled" / "00000.parquet").unlink()
    items = tmp_path / "items.csv"  # with a column that that version did not read
    pd.read_csv(FORMATS / "items.csv").assign(tags="fact").to_csv(items, index=False)
    cap_core.sweep(DEFAULT_MODEL, items=items, layers=[0, 11], out=folder, device="cpu")
    old, new = (
        cap_core.read_result(path).sort_values(["item", "layer", "protocol"], ignore_index=True)
        for path in (FORMATS / "sweep-1", folder)
    )
    pd.testing.assert_frame_equal(old, new, rtol=1e-2, atol=1e-4)
