"""A finding gives its estimate first, and says when the sample cannot settle a question."""

import numpy as np
import pytest
from planted import matched_items, planted_sweep
from scipy import stats

import cap_core


@pytest.fixture
def said(tmp_path):
    """The findings of ``n`` answers, of which so many break at the layers 0, 4 and 8."""

    def findings(n, pooled, deleted=0):
        def costs(broken):
            return 5 * (np.arange(n)[:, None] < np.array(broken))

        items = matched_items(n, kinds=["name"])
        out = planted_sweep(tmp_path / "s", items, costs(pooled), costs([deleted] * 3), (), noise=0)
        return " ".join(cap_core.controls(out).attrs["findings"])

    return findings


def test_a_share_whose_interval_spans_a_tenth_is_given_and_left_open(said):
    low, high = stats.binomtest(5, 27).proportion_ci(method="wilson")
    text = said(27, [3, 5, 0])
    assert f"19% ({100 * low:.0f} to {100 * high:.0f}) of the 27 answers at layer 4, its" in text
    assert "cannot settle whether it breaks" in text and "clearly" not in text


def test_each_layer_is_put_on_its_side_of_a_tenth(said):
    text = said(200, [100, 22, 2])
    assert "separate tokens at layer 0," in text
    assert "clearly breaks less than 10% at layer 8." in text
    assert "cannot settle whether it breaks more or less than 10% at layer 4." in text


@pytest.mark.parametrize(
    ("n", "broken", "verdict"),
    [
        (27, 5, "most answers survive without them. This sample cannot settle whether over 10%"),
        (27, 10, "some answers do depend"),
        (27, 20, "most answers do depend"),
        (200, 1, "few answers depend on them at all"),
    ],
)
def test_too_few_items_are_not_taken_to_show_that_spans_do_not_matter(said, n, broken, verdict):
    assert verdict in said(n, [0, 0, 0], broken)


def test_deleting_spans_late_says_nothing_of_the_layers_before(said, monkeypatch):
    monkeypatch.setattr("planted.LAYERS", (9, 10, 11))
    assert "few answers depend on them from layer 9 on." in said(200, [0, 0, 0], 1)


@pytest.mark.parametrize(
    ("cost", "survival", "change"),
    [(0, "More answers survive in the other", "falls less"), (3, "cannot settle in", "alike")],
)
def test_two_sweeps_are_compared_in_sentences(tmp_path, cost, survival, change):
    items = matched_items()
    own = planted_sweep(tmp_path / "own", items, 3)
    other = planted_sweep(tmp_path / "other", items, cost)
    text = " ".join(cap_core.controls(own, against=other).attrs["findings"])
    assert survival in text and change in text
