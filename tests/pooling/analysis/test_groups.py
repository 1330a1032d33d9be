"""Groups of items: what is planted is found, and nothing else is."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from planted import matched_items, planted_sweep
from scipy import stats

import cap_core
from cap_core.base.settings import ASSETS
from cap_core.pooling.analysis.contrasts import contrasts_of, overall_tests
from cap_core.pooling.analysis.control_report import analyse

ITEMS = matched_items()
LITERAL = (ITEMS["kind"] == "literal").to_numpy()
CHEAPER = "Pooling costs “idiom” less than “literal” in "


@pytest.fixture
def sweep(tmp_path):
    return lambda *args, **named: planted_sweep(tmp_path / "sweep", *args, **named)


def said(folder, **options):
    return "\n".join(cap_core.controls(folder, **options).attrs["findings"])


def pooled_change(folder, **options):
    """The groups' difference in what pooling does to the log-probability."""
    tests = pd.DataFrame(cap_core.controls(folder, **options).attrs["contrasts"])
    return tests.query("series == 'curve' and measure != 'survival'").iloc[0]


@pytest.mark.parametrize("options", [{}, {"by": "kind"}, {"by": "Kind", "paired_by": "pair"}])
@pytest.mark.parametrize(
    ("deleted", "verdict"),
    [(5, "beyond what deleting explains."), (3 * LITERAL, "but deleting exp")],
)
def test_a_difference_is_found_and_set_against_deleting(sweep, deleted, verdict, options):
    text = said(sweep(ITEMS, 3 * LITERAL, deleted), **options)
    assert f"{CHEAPER}survival, {verdict}" in text
    assert f"{CHEAPER}log-probability, {verdict}" in text
    assert "24 complete pairs" in text and "also differ" not in text
    assert "\nPooling breaks" not in text and "\nDeleting the spans" not in text
    assert "“literal”: Deleting the spans at layer 0" in text


def test_a_group_that_survives_deleting_too_is_not_said_to_be_held_in_one_vector(sweep):
    text = said(sweep(ITEMS, 4 * LITERAL, 1.5 * LITERAL))
    assert "deleting explains only part of that. Deleting “idiom” is not clearly worse" in text


def test_a_cost_that_breaks_no_answer_is_found_in_log_probability(sweep):
    text = said(sweep(ITEMS, 0.8 * LITERAL, 5, noise=0.2))
    assert "cannot settle whether pooling costs “idiom” and “literal” differently in surv" in text
    assert f"{CHEAPER}log-probability, beyond" in text


def test_groups_are_merged_only_if_they_differ_in_neither_pooling_nor_deleting(tmp_path):
    alike = said(planted_sweep(tmp_path / "alike", ITEMS, 0, 5))
    assert "all the items together" in alike and "\nDeleting the spans" in alike
    unlike = said(planted_sweep(tmp_path / "unlike", ITEMS, 0, 5 * LITERAL))
    assert "“idiom”: Deleting" in unlike and "\nDeleting the spans" not in unlike


def test_the_column_that_differs_is_found_among_several_and_pays_for_the_search(sweep):
    items = ITEMS.assign(tense=np.where(ITEMS["pair"].astype(int) % 2, "past", "present"))
    out = sweep(items, 0.6 * LITERAL, 5, kept=("tense", "kind", "pair"))
    assert pooled_change(out)["p_holm"] == 2 * pooled_change(out, by="kind")["p_holm"] < 0.05
    assert "can also be split by tense" in said(out)


def test_longer_spans_in_one_group_are_named_as_a_possible_cause(sweep):
    items = ITEMS.assign(span_sizes=np.where(LITERAL, "1 4 1 1", "1 2 1 1"))
    assert "also differ in how many tokens are pooled" in said(sweep(items, 3 * LITERAL, 5))


def test_pairs_get_the_paired_t_test_of_the_stored_rows():
    rows = cap_core.read_result(ASSETS / "idioms-sweep")
    analysis = analyse(ASSETS / "idioms-sweep")
    rows = rows[rows["item"].isin(analysis.comparison.right.index)]
    rows = rows.assign(change=rows["margin"] - rows["clean_margin"])
    by_pair = rows.pivot_table("change", "pair", "kind").dropna()
    expected = stats.ttest_rel(by_pair["idiom"], by_pair["literal"])
    found = pooled_change(ASSETS / "idioms-sweep")
    assert (found["p"], found["n"]) == pytest.approx((expected.pvalue, 2 * len(by_pair)), rel=1e-4)
    ends = found["difference_ci_low"], found["difference_ci_high"]
    assert ends == pytest.approx(tuple(expected.confidence_interval()), rel=1e-4)


def test_hard_pairs_that_lose_one_item_make_no_difference_without_any_flag(sweep):
    """The model misses the hard pairs' idioms, so the idioms that are left look cheap to pool."""
    is_hard = (ITEMS["pair"].astype(int) < 12).to_numpy()
    items = ITEMS.assign(correct=LITERAL | ~is_hard, set=ITEMS["pair"])
    out = sweep(items, 4 * is_hard, 5, kept=("kind", "set"))
    by_kind = cap_core.report(out, by="kind").groupby("kind")["grouped_accuracy"].mean()
    assert by_kind["idiom"] > by_kind["literal"] + 0.4
    assert CHEAPER not in said(out) and "12 complete pairs" in said(out)


def test_copies_of_items_do_not_narrow_an_interval(tmp_path):
    items = matched_items(10)
    costs = np.random.default_rng(1).normal(2, 1, len(items))
    copied = pd.concat([items] * 5, ignore_index=True)
    once = planted_sweep(tmp_path / "once", items, costs, 5, ("kind",), noise=0)
    often = planted_sweep(tmp_path / "often", copied, np.tile(costs, 5), 5, ("kind",), noise=0)
    assert pooled_change(often)["p"] == pytest.approx(pooled_change(once)["p"])
    first, second = (cap_core.controls(out).iloc[0] for out in (once, often))
    assert second["survival_ci_low"] <= first["survival_ci_low"] + 0.01


def test_three_templates_count_as_three_though_no_column_names_them(sweep):
    items = matched_items(12, n_templates=3)
    costs = (items["kind"] == "literal") * items["frame"].map({0: 3, 1: 1, 2: -0.5})
    text = said(sweep(items, costs, 5))
    assert CHEAPER not in text and "a template (3 in all)" in text
    assert "only if no template but these 3 is of interest" in text


def test_report_and_figures_have_the_intervals_of_controls_where_items_share_templates(sweep):
    items = matched_items(12, n_templates=3)
    folder = sweep(items, items["frame"].map({0: 3, 1: 2, 2: 0}), 5)
    changes = ["log_probability_change_ci_low", "log_probability_change_ci_high"]
    for by in (None, "kind"):
        tested = cap_core.controls(folder, by=by).query("series == 'curve'")
        reported = cap_core.report(folder, by=by).query("protocol == 'mean'")
        np.testing.assert_allclose(
            reported[["ci_low", "ci_high", *changes]],
            tested[["survival_ci_low", "survival_ci_high", *changes]],
        )
        assert (reported["ci_high"] - reported["ci_low"] > 0.6).all()  # as of 3 items, not 72


def test_a_sweep_with_controls_and_no_right_answer_is_not_said_to_lack_controls(sweep):
    assert "not deleted" not in said(sweep(ITEMS.assign(correct=False), 0, 5))


def test_a_group_of_one_is_described_with_no_verdict(sweep):
    items = ITEMS.assign(kind=["lonely", *ITEMS["kind"][1:]])
    [text] = [t for t in said(sweep(items, 0, 5), by="kind").split("\n") if "“lonely”:" in t]
    assert "of 1 right answer survive" in text


def test_a_difference_that_all_three_templates_show_is_found(sweep):
    items = matched_items(12, n_templates=3)
    text = said(sweep(items, 3 * (items["kind"] == "literal"), 5))
    assert f"{CHEAPER}survival, beyond" in text and f"{CHEAPER}log-probability, beyond" in text


def test_groups_with_a_template_each_are_said_to_differ_in_that(sweep):
    items = ITEMS.assign(prompt=ITEMS["prompt"].str.replace(r"frame \d+", "frame", regex=True))
    items["prompt"] += np.where(LITERAL, " a", " the")
    assert "also differ in their template" in said(sweep(items, 3 * LITERAL, 5))


def test_false_verdicts_are_as_rare_as_stated(sweep):
    """Pairs and templates each favour a group by chance, and a fifth of the answers are wrong."""
    generator, items = np.random.default_rng(0), matched_items(10, n_templates=3)
    items["correct"] = generator.random(len(items)) > 0.2
    analysis = analyse(sweep(items, 0, 0))
    comparison, right = analysis.comparison, items[items["correct"]]
    pair, frame = right["pair"].astype(int), right["frame"]
    kind = (right["kind"] == "idiom").astype(int)
    ours, naive = [], []
    for _ in range(120):
        cost = (
            generator.normal(size=(10, 2))[pair, kind] + generator.normal(size=(3, 2))[frame, kind]
        )
        cost = pd.DataFrame(2 + cost[:, None] + generator.normal(size=(len(right), 3)))
        cost.index = right.index.astype(str)
        tables = {
            key: 1.0 * (cost < 2) if key[1] == "survival" else -cost for key in comparison.tables
        }
        redrawn = replace(comparison, tables=tables)
        tests = overall_tests(contrasts_of(redrawn, analysis.groups, comparison.dependence))
        ours.append(tests.query("series == 'curve'")["p_holm"].min() < 0.05)
        means = cost.mean(axis=1).to_numpy()
        naive.append(stats.ttest_ind(means[kind == 0], means[kind == 1]).pvalue < 0.05)
    assert np.mean(ours) <= 0.075 and np.mean(naive) > 0.3


def test_each_layer_is_tested_and_corrected_for_the_others(sweep, cli):
    out = sweep(ITEMS, np.outer(LITERAL, [0, 3, 0]), 5)
    status, printed, err = cli("controls", out, "--by", "kind", "--paired-by", "pair")
    table = (
        pd.read_csv(io.StringIO(printed)).query("series == 'curve'").set_index(["kind", "layer"])
    )
    idiom, literal = table.loc["idiom"], table.loc["literal"]
    assert status == 0 and set(idiom["group_against"]) == {"literal"}
    gaps = idiom["log_probability_change"] - literal["log_probability_change"]
    assert list(idiom["group_change_difference"]) == pytest.approx(list(gaps))
    assert list(idiom["group_change_p_holm"] < 0.05) == [False, True, False]
    assert idiom["group_change_p_holm"][4] >= 5 * idiom["group_change_p"][4]
    assert "pooling differs at layer 4." in err


def test_of_several_groups_only_the_odd_one_differs(sweep):
    items = matched_items(kinds=["a", "b", "c", ""])
    text = said(sweep(items, 3 * (items["kind"] == "c"), 5), by="kind")
    for other in ("a", "b", "(empty)"):
        assert f"Pooling costs “{other}” less than “c” in survival" in text
    assert "For 3 of the 6 comparisons" in text


def test_groups_without_controls_get_no_verdict(sweep, cli):
    out = sweep(ITEMS, 3 * LITERAL)
    analysis = analyse(out)
    text = " ".join(finding.text for finding in analysis.findings)
    assert analysis.by == "kind" and analysis.contrasts.empty
    assert "described and not compared" in text and "“idiom”: Over all layers, 100%" in text
    assert not any(word in text for word in ("less than", "needs", "p ="))
    assert "do not show that the groups differ" in cli("report", out, "--by", "kind")[2]


@pytest.mark.parametrize("n_right", [0, 1])
def test_a_group_with_next_to_no_right_answers_is_not_compared(sweep, n_right):
    items = ITEMS.assign(correct=~LITERAL | (ITEMS["pair"].astype(int) < n_right))
    text = said(sweep(items, 3 * LITERAL, 5), by="kind")
    assert CHEAPER not in text and f"{n_right} of 24 for “literal”" in text
    assert "nan" not in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "knid"}, "no column 'knid'. Give --by one of: kind, pair, prompt_id"),
        ({"by": "pair"}, "has 24 values.* --paired-by"),
        ({"by": "kind", "paired_by": "kind"}, "cannot name both"),
        ({"by": "kind", "paired_by": "prompt_id"}, "No two items share a value of prompt_id"),
    ],
)
def test_a_wrong_column_is_refused(sweep, options, message):
    out = sweep(ITEMS.assign(prompt_id=ITEMS.index), 0, 0, kept=("kind", "pair", "prompt_id"))
    with pytest.raises(cap_core.CapError, match=message):
        cap_core.controls(out, **options)


def test_a_column_with_one_of_our_names_keeps_apart(sweep):
    table = cap_core.controls(sweep(ITEMS.assign(layer=ITEMS["kind"]), 0, 0, ["layer"]), by="layer")
    assert set(table["item_layer"]) == {"idiom", "literal"} and set(table["layer"]) == {0, 4, 8}
