"""A result of 0.1.0 with its shards joined and its summary stored. Never remake these files."""

from pathlib import Path

import pandas as pd

import cap_core
from cap_core.pooling.analysis.stored_summary import _BASIS, stored_summary
from cap_core.reports.kinds import open_result

STORED = Path(__file__).parent / "compacted" / "own-items"
SHARDED = Path(__file__).parent / "0.1.0" / "home" / "results" / "own-items"


def test_it_opens_as_its_shards_do():
    for read in (cap_core.read_result, cap_core.report):
        pd.testing.assert_frame_equal(read(STORED), read(SHARDED), check_exact=True)


def test_its_summary_is_todays_or_is_passed_over():
    """If this fails because ``summarise`` has changed, raise the version in ``_BASIS``."""
    found = stored_summary(open_result(STORED))
    assert bool(found) == (_BASIS.method == 1)
    if not found:
        return
    summary = found.by_copying[None]
    pd.testing.assert_frame_equal(summary, cap_core.report(SHARDED)[summary.columns])
    assert len(cap_core.report(SHARDED).columns.difference(summary.columns)) == 4  # its names
