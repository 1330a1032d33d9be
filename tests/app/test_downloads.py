"""The app's real tables, as LaTeX, compile and fit a page."""

import pages
import pytest
from typesetting import faults

from app.parts import downloads
from cap_core.results.catalog import SHIPPED

VIEWS = [
    ("curves", {}),
    ("controls", {}),
    ("controls", {"view": "Token reduction"}),
    ("replication", {}),
    ("replication", {"paper": "composition"}),
    ("probes", {"measure": "cosine"}),
    ("people", {}),
]


@pytest.fixture
def files(monkeypatch):
    """What each download button of the pages that were run would give."""
    builds = {}
    monkeypatch.setattr(
        downloads, "file_button", lambda _, build, file, kind: builds.update({file: build})
    )
    return builds


def test_the_pages_and_commands_tables_fit_a_page(files, chip, cli, tmp_path):
    tables = []
    for path, query in VIEWS:
        files.clear()
        assert not pages.errors(pages.run_page(path, **query))
        found = [build() for file, build in files.items() if file.endswith(".tex")]
        assert found, path
        assert all(r"\caption{" in table for table in found)
        tables += found
    assert "Max drop (ours) & Max drop (paper)" in tables[0]
    assert r"& 6.73\% " in tables[0]
    tables += [cli("report", SHIPPED / name, "--latex")[1] for name in ("gpt2-sp", "bert-probes")]
    assert faults(tables, tmp_path) == []
