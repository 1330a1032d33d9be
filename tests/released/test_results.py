"""Sweeps of formats 2 and 3, with controls, and what was read from them. Never remake these files.

The first has pairs and a user's column. The second has a start token, an inner site, wrong answers
that were pooled, and items with nothing to pool.
"""

import io
from pathlib import Path

import pandas as pd
import pytest

import cap_core


@pytest.mark.parametrize("sweep", ["results-2/pairs", "results-3/own"])
@pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")
def test_it_opens_whole(cli, sweep):
    folder = Path(__file__).parent / sweep
    printed = {f"{name}.csv": cli(name, folder)[1] for name in ("report", "controls")}
    printed["rows.csv.gz"] = cap_core.read_result(folder).to_csv(index=False)
    for name, text in printed.items():
        found, expected = pd.read_csv(io.StringIO(text)), pd.read_csv(folder.parent / name)
        pd.testing.assert_frame_equal(found[expected.columns], expected, obj=name)
