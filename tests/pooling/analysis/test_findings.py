"""A finding gives its estimate first, and says when the sample cannot settle a question."""

import pandas as pd
import pytest
from cap_core.pooling.analysis.findings import _deleted, _layers
from scipy import stats


def survival(n, *broken):
    """``n`` answers, of which so many break at each layer."""
    return pd.DataFrame({layer: [0.0] * k + [1.0] * (n - k) for layer, k in enumerate(broken)})


def test_a_share_whose_interval_spans_a_tenth_is_given_and_left_open():
    low, high = stats.binomtest(5, 27).proportion_ci(method="wilson")
    table = survival(27, 3, 5, 0)
    for said in _layers(table, table):
        estimate = f"19% ({100 * low:.0f} to {100 * high:.0f}) of the 27 answers at layer 1"
        assert said.startswith(f"Pooling breaks {estimate}, its worst")
        assert "This sample cannot settle" in said and "clearly" not in said


def test_each_layer_is_put_on_its_side_of_a_tenth():
    table = survival(200, 100, 22, 2)
    text = _layers(table, table).text
    assert "separate tokens at layer 0," in text
    assert "clearly breaks less than 10% at layer 2." in text
    assert text.endswith("cannot settle whether it breaks more or less than 10% at layer 1.")


@pytest.mark.parametrize(
    ("n", "broken", "verdict"),
    [(27, 5, "cannot settle"), (27, 20, "do depend"), (200, 1, "few answers depend")],
)
def test_too_few_items_are_not_taken_to_show_that_spans_do_not_matter(n, broken, verdict):
    assert verdict in _deleted(survival(n, broken)).text


def test_deleting_spans_late_says_nothing_of_the_layers_before():
    late = survival(200, 1).rename(columns={0: 11})
    assert all(said.endswith(" from layer 11 on.") for said in _deleted(late))
    assert _deleted(survival(200, 1)).text.endswith("few answers depend on them at all.")
