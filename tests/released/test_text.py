"""A sweep over running text in format 3, and what was read from it. Never remake these files."""

import io
from pathlib import Path

import pandas as pd
import pytest

import cap_core

STORED = Path(__file__).parent / "text-3"


@pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")
def test_it_opens_whole(cli):
    report = pd.read_csv(io.StringIO(cli("report", STORED / "story")[1]))
    rows = cap_core.read_result(STORED / "story")
    for found, name in ((report, "report.csv"), (rows, "rows.csv")):
        expected = pd.read_csv(STORED / name)
        pd.testing.assert_frame_equal(found[expected.columns], expected, check_dtype=False)
