"""The owner's results hold the text of their items, so visitors see them only if shared."""

import re

import pages
import pytest

from app.data import sweeps
from app.runtime.access import sees_own_results
from cap_core.base.errors import CapError

PRIVATE = re.compile(r"secret\.csv|ft\.csv|trees\.mrg|my/|hypernyms is unfinished")
LINKS = {
    "curves": {"models": "my/own-items", "tasks": "secret.csv", "point": "true"},
    "controls": {"model": "my/own-items", "task": "secret.csv"},
    "information": {"model": "my/own-items"},
    "probes": {"models": "my/own-trees"},
    "types": {"model": "my/own-trees"},
    "people": {"model": "my/own-trees"},
    "try": {"model": "my/own-trees"},
    "items": {"sweep": "my/own-items"},
    "replication": {"mine": "true"},
}


def everything_sent(page):
    """The texts, options and charts that a browser would get."""
    return "\n".join(str(part.proto) for part in page.main if hasattr(part, "proto"))


def test_a_visitor_sees_none_of_the_owners_results_even_once_they_are_cached(stored_home):
    manifest = stored_home / "results" / "own-items" / "manifest.json"
    manifest.write_text(manifest.read_text("utf-8").replace("items.csv", "secret.csv"), "utf-8")
    (stored_home / "results" / "hypernyms" / "manifest.json").write_text("{")
    for path, link in LINKS.items():
        if path not in ("items", "replication", "try"):  # sharing adds nothing to these
            assert PRIVATE.search(everything_sent(pages.run_link(path, **link))), path
        page = pages.run_link(path, shared=False, **link)
        assert page.title, path
        assert not pages.errors(page), path
        assert not PRIVATE.search(everything_sent(page)), path


@pytest.mark.parametrize(("setting", "n_own"), [("", 0), ("0", 0), ("1", 3)])
def test_only_the_setting_one_shares_them(stored_home, monkeypatch, setting, n_own):
    monkeypatch.setenv("CAP_SHARE_RESULTS", setting)
    assert sum(not sweep.entry.shipped for sweep in sweeps.sweeps()[0]) == n_own


def test_an_unclear_setting_is_refused(monkeypatch):
    monkeypatch.setenv("CAP_SHARE_RESULTS", "no")
    with pytest.raises(CapError, match="Set it to 1"):
        sees_own_results()
