import io

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cap_core.pooling.analysis.loaded_sweep import items_at
from cap_core.pooling.analysis.summary import estimate_in, summarise
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.replication.paper_drops import paper_drops
from cap_core.reports.kinds import open_result
from cap_core.results.catalog import SHIPPED
from cap_core.stats.estimates import student_margin, wilson
from cap_core.tables.exports import to_csv

OUTCOMES = {"max": [1, 0, 0, 0, 1], "mean": [1, 1, 1, 0, 1], "last": [0, 0, 0, 0, 1]}
ITEMS = pd.DataFrame({"item": list("abcde"), "correct": [True] * 4 + [False]}).assign(
    synset=None, word=None, prompt="p", target="t", target_in_prompt=False, foil=None
)
POOLED = pd.DataFrame(
    {"item": item, "protocol": protocol, "correct": bool(kept), "length_after": after, "kl": after}
    for protocol, outcomes in OUTCOMES.items()
    for item, kept, after in zip("abcde", outcomes, [5, 6, 7, 8, 1], strict=True)
).assign(level="word", layer=2, length_before=10, prediction="x", span_sizes="11")
ITEMS = ITEMS.assign(log_probability=-1.0, margin=float("nan"))
POOLED = POOLED.assign(log_probability=-POOLED["length_after"] / 2, margin=float("nan"))


def summary(items=ITEMS, pooled=POOLED, all_items=False, **stored):
    settings = SweepSettings(task="hp", layers=[2], protocols=list(OUTCOMES), all_items=all_items)
    manifest = open_result(SHIPPED / "gpt2-sp").manifest
    manifest = manifest.model_copy(update={"settings": settings, **stored})
    if not all_items:
        pooled = pooled[pooled["item"].isin(items["item"][items["correct"]])]
    return summarise(manifest, items, pooled).set_index("protocol")


def test_shares_by_hand():
    table = summary()
    # The average leaves out the control.
    assert table["grouped_accuracy"].to_dict() == {
        "max": 0.25,
        "mean": 0.75,
        "last": 0,
        "average": 0.5,
    }
    row = table.loc["mean"]
    assert row.log_probability_change == 1 - 3.25
    assert (row.n_items, row.n_correct, row.baseline_accuracy, row["drop"]) == (5, 4, 0.8, 0.25)
    assert (row.token_reduction, row.mean_kl, row.n_measured) == pytest.approx((0.35, 6.5, 4))


def test_a_wrong_answer_that_was_pooled_counts_in_the_changes_but_not_in_survival():
    row = summary(all_items=True).loc["mean"]
    assert (row.grouped_accuracy, row.n_tested, row.all_items_accuracy) == (0.75, 4, 0.8)
    assert (row.log_probability_change, row.mean_kl) == pytest.approx((1 - 2.7, 5.4))
    assert (estimate_in(row, "log_probability_change").n, estimate_in(row, "drop").n) == (5, 4)


@pytest.mark.parametrize(("rule", "share", "n"), [("survives", 3 / 4, 4), ("apart", 2 / 3, 3)])
def test_the_share_among_those_pooled_is_given_under_either_rule(rule, share, n):
    idle = POOLED["span_sizes"].mask(POOLED["item"] == "a", " ".join("1" * 10))
    row = summary(pooled=POOLED.assign(span_sizes=idle), nothing_to_pool=rule).loc["mean"]
    assert (row.grouped_accuracy, row.n_tested, row.n_nothing_pooled) == (share, n, 1)
    interval = stats.binomtest(2, 3).proportion_ci(method="wilson")
    assert estimate_in(row, "pooled_survival") == pytest.approx((2 / 3, *interval, 3))


def test_intervals_against_scipy():
    row = summary().loc["mean"]
    low, high = stats.binomtest(3, 4).proportion_ci(method="wilson")
    assert (row.ci_low, row.ci_high) == pytest.approx((low, high))
    assert (row.drop_ci_low, row.drop_ci_high) == pytest.approx((1 - high, 1 - low))
    assert (row.baseline_ci_low, row.baseline_ci_high) == pytest.approx(
        stats.binomtest(4, 5).proportion_ci(method="wilson")
    )
    assert (row.token_reduction_ci_low, row.token_reduction_ci_high) == pytest.approx(
        stats.ttest_1samp([0.5, 0.4, 0.3, 0.2], 0).confidence_interval()
    )


@pytest.mark.parametrize("agreement", [0.0, 1.0])
def test_the_averages_interval_covers_however_protocols_agree(agreement):
    generator = np.random.default_rng(0)
    draws = generator.random((2000, 80, 3)) < 0.3
    draws = np.where(generator.random((2000, 80, 1)) < agreement, draws[..., :1], draws)
    low, high = wilson(pd.Series(draws.mean(axis=(1, 2))), 80)
    assert ((low <= 0.3) & (high >= 0.3)).mean() > 0.935


@pytest.mark.parametrize("items", [ITEMS.assign(correct=False), ITEMS[:0]])
def test_no_right_answer_is_undefined(items):
    table = summary(items)
    assert len(table) == 4
    assert table[["grouped_accuracy", "drop", "ci_low", "token_reduction"]].isna().all(axis=None)


def test_an_item_survives_the_average_only_under_every_protocol():
    table, protocols = items_at(ITEMS, POOLED, "word", "average", 2)
    assert protocols == ["max", "mean"]
    assert not table["nothing_pooled"].any()
    assert list(zip(table["item"], table["survived"], strict=True)) == [
        ("d", False),
        ("c", False),
        ("b", False),
        ("a", True),
    ]


def test_the_papers_cells_sit_at_the_right_layers():
    cells = paper_drops("openai-community/gpt2", 12).query("task == 'hp' and level == 'word'")
    drops = cells.set_index(["protocol", "layer"])["drop"]
    assert drops["max"].to_dict() == pytest.approx({0: 0.9975, 3: 0.9947, 8: 0.954, 11: 0.0812})
    assert drops["average", 11] == pytest.approx((8.12 + 6.39 + 6.39) / 300)
    assert paper_drops("/models/gpt2", 12).empty


def test_text_is_inert_in_a_spreadsheet_and_numbers_stay_numbers():
    table = pd.DataFrame({"text": ["=1+1", " @x", "'=a", "'tis"], "score": [-0.42, 1 / 3, 0, 1]})
    read = pd.read_csv(io.StringIO(to_csv(table)), keep_default_na=False)
    assert list(read["text"]) == ["'=1+1", "' @x", "''=a", "'tis"]
    assert list(read["score"]) == [-0.42, 1 / 3, 0, 1]


@pytest.mark.parametrize("n", [2, 7, 4389])
def test_the_intervals_are_scipys(n):
    counts = pd.Series([0, 1, n // 2, n])
    expected = [stats.binomtest(k, n).proportion_ci(method="wilson") for k in counts]
    assert np.column_stack(wilson(counts / n, n)) == pytest.approx(np.array(expected))
    margin = student_margin(pd.Series([0.1]), pd.Series([n]))[0]
    assert margin == pytest.approx(stats.t.interval(0.95, n - 1, scale=0.1)[1])
