"""Paired comparisons, against statsmodels and against counting by hand."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.stats.contingency_tables import mcnemar

import cap_core
from cap_core.results.catalog import SHIPPED
from cap_core.stats.paired import paired_difference


@given(st.tuples(*[st.integers(0, 30)] * 4).filter(any))
def test_one_protocol_gives_mcnemars_test_and_agresti_and_mins_interval(counts):
    both, only_first, only_second, _ = counts
    first, second = (pd.Series(np.repeat(kinds, counts)) for kinds in ([1, 1, 0, 0], [1, 0, 1, 0]))
    found, p = paired_difference(first, second.sample(frac=1, random_state=0))
    assert p == pytest.approx(mcnemar([[both, only_first], [only_second, counts[3]]]).pvalue)
    n, b, c = sum(counts) + 2, only_first + 0.5, only_second + 0.5
    margin = 1.959964 * np.sqrt(b + c - (b - c) ** 2 / n) / n
    assert found.value == pytest.approx((only_first - only_second) / sum(counts))
    expected = np.clip([(b - c) / n - margin, (b - c) / n + margin], -1, 1)
    assert found.low == pytest.approx(min(expected[0], found.value), abs=1e-6)
    assert found.high == pytest.approx(max(expected[1], found.value), abs=1e-6)


def test_a_curve_is_paired_with_controls_from_another_result(cli):
    flags = ["--protocol", "mean", "--by", "position_0_pooled"]
    status, out, _ = cli("controls", SHIPPED / "gpt2-idm", *flags)
    table = pd.read_csv(io.StringIO(out)).set_index(["position_0_pooled", "series", "layer"])
    rows = cap_core.read_result(SHIPPED / "gpt2-idm-controls").query("layer == 0")
    rows = rows.set_index(["level", "protocol", "item"]).sort_index()
    alone = rows.loc["word", "mean"]["span_sizes"].str.startswith("1 ")
    for series, control in (("random spans", ("random", "mean")), ("last token", ("word", "last"))):
        theirs, ours = (rows.loc[s]["correct"][alone].mean() for s in (control, ("word", "mean")))
        row = table.loc[False, series, 0]
        assert (status, row["n"]) == (0, alone.sum())
        assert (row["survival"], row["difference"]) == pytest.approx((theirs, theirs - ours))
    assert (table["p_holm"].dropna() >= table["p"].dropna()).all()


def test_missing_controls_come_with_the_command_that_makes_them(cli):
    status, _, err = cli("controls", SHIPPED / "gpt2-hp-broadcast")
    assert status == 1
    assert "--level word " in err and "--controls" in err
    assert "--broadcast" in err
    out = cli("controls", SHIPPED / "gpt2-hp", "--against", SHIPPED / "gpt2-hp-broadcast")[1]
    right = cap_core.report(SHIPPED / "gpt2-hp-broadcast")["n_correct"][0]
    assert set(pd.read_csv(io.StringIO(out))["n"]) == {right}
    assert (
        "other items" in cli("controls", SHIPPED / "gpt2-hp", "--against", SHIPPED / "gpt2-sp")[2]
    )
    assert "holds a sweep" in cli("controls", SHIPPED / "bert-probes")[2]


def test_items_whose_shuffle_changed_nothing_can_be_set_apart(cli):
    out = cli("controls", SHIPPED / "gpt2-hp-controls", "--by", "spans_differ")[1]
    table = pd.read_csv(io.StringIO(out)).query("series == 'random spans'")
    rows = cap_core.read_result(SHIPPED / "gpt2-hp-controls")
    sizes = rows.groupby(["level", "item"])["span_sizes"].first()
    assert set(table["n"][table["spans_differ"]]) == {(sizes["word"] != sizes["random"]).sum()}
    assert set(table["difference"][~table["spans_differ"]]) == {0}


def test_unlike_curves_are_not_paired(cli, tiny_folders, items_file, tmp_path):
    runs = {"a": {}, "b": {"protocols": ["max"]}, "c": {"layers": [2]}}
    for name, options in runs.items():
        options = {"layers": [1], "limit": 5} | options
        cap_core.sweep(tiny_folders["gpt2"], items=items_file, out=tmp_path / name, **options)
    for first, second, reason in (
        (tmp_path / "a", tmp_path / "b", "averages over other protocols"),
        (tmp_path / "a", tmp_path / "c", "ran other layers"),
        (SHIPPED / "gpt2-hp", SHIPPED / "gpt2-medium-hp", "another number of layers"),
    ):
        assert reason in cli("controls", first, "--against", second)[2]
