"""A result of format 2, with pairs, a user's column and controls. Never remake these files."""

import io
from pathlib import Path

import pandas as pd
import pytest

import cap_core

STORED = Path(__file__).parent / "results-2"


@pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")
def test_it_opens_whole(cli):
    printed = {f"{name}.csv": cli(name, STORED / "pairs")[1] for name in ("report", "controls")}
    printed["rows.csv.gz"] = cap_core.read_result(STORED / "pairs").to_csv(index=False)
    for name, text in printed.items():
        found, expected = pd.read_csv(io.StringIO(text)), pd.read_csv(STORED / name)
        pd.testing.assert_frame_equal(found[expected.columns], expected, obj=name)
