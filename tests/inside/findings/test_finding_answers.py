"""An effect that is planted in a finding's rows is found, and one that is not is not."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cap_core.inside.findings.summary import summarise
from cap_core.replication import findings
from cap_core.replication.findings import Finding, points_of

N_LAYERS = 11  # so that a depth of 30% is layer 3


def finding(question, rows):
    points = points_of(summarise(question, pd.DataFrame(rows), N_LAYERS))
    return Finding(
        question=question, model="m", n_layers=N_LAYERS, command="", warnings=(), points=points
    )


@pytest.mark.parametrize(("later", "answer"), [(1, "yes"), (0, "unclear"), (-1, "no")])
def test_brackets_are_judged_by_the_matched_pairs_alone(later, answer):
    chance = np.random.default_rng(0)
    level = chance.normal(5, 20, 40)  # it would hide the effect if the pairs were ignored
    layers = {
        (True, "bracket"): level + later + chance.normal(size=40),
        (True, "no bracket"): level + chance.normal(size=40),
        (False, "bracket"): chance.normal(9, size=40),
        (False, "no bracket"): chance.normal(2, size=40),
    }
    rows = [
        {"matched": matched, "condition": condition, "pair": pair, "merge_layer": layer}
        for (matched, condition), own in layers.items()
        for pair, layer in enumerate(own)
    ]
    found = finding("brackets", rows)
    assert findings.FOLLOWS_BRACKETS.answer(found) == answer
    [point] = found.select("layers_later", group="matched")
    expected = stats.ttest_rel(layers[True, "bracket"], layers[True, "no bracket"])
    assert (point.low, point.high) == pytest.approx(tuple(expected.confidence_interval()))


def test_a_cost_ratio_counts_each_pair_once_however_many_layers_it_has():
    noise = np.random.default_rng(0).normal(0, 0.5, 30)
    ratios = {"last": 0.25 * np.exp(noise), "mean": np.exp(noise - noise.mean())}
    rows = [
        {"matched": True, "pair": pair, "protocol": protocol, "layer": layer}
        | {"condition": condition, "kl": ratios[protocol][pair] if is_whole else 1}
        for protocol, pair, layer in product(ratios, range(30), (1, 3, 5, 7))
        for condition, is_whole in (("constituent", True), ("crossing", False))
    ]
    found = finding("constituents", rows)
    assert findings.CHEAPER_BY_LAST.answer(found) == "yes"
    assert findings.CHEAPER_BY_MEAN.answer(found) == "unclear"
    [point] = found.select("cost_ratio", protocol="last", layer=None)
    ends = np.exp(stats.ttest_1samp(np.log(ratios["last"]), 0).confidence_interval())
    assert [point.value, point.low, point.high] == pytest.approx(
        [stats.gmean(ratios["last"]), *ends]
    )
    assert point.n == 30


def test_a_reading_that_the_control_shares_is_no_gain():
    chance, rows = np.random.default_rng(0), []
    layers = (0, 1, 2, 3, 4, 6, 8)
    for item, condition, protocol, layer in product(
        range(30), ("entry", "swapped"), ("last", "mean"), layers
    ):
        is_built = layer >= 2 and (protocol == "mean" or condition == "entry")
        rows.append(
            {"item": item, "condition": condition, "protocol": protocol, "layer": layer}
            | {"frame": "colon", "defined_by_first": item % 3 == 0}
            | {"own_log_probability": -25 + 8 * is_built + chance.normal()}
            | {"last_word_log_probability": -20}
        )
    found = finding("entries", rows)
    assert findings.LAST_HOLDS_MEANING.answer(found) == "yes"
    assert findings.MEAN_HOLDS_MEANING.answer(found) == "unclear"
    assert findings.LAST_BEATS_MEAN.answer(found) == "yes"
    assert findings.first_preferring(found, "last") == 2
    [figure] = findings.GAINS_WITHOUT_COPYING.figures(found)
    assert (figure.value, figure.n) == (pytest.approx(8, abs=0.5), 20)


def heads(working):
    """``working`` gives the heads, of 100, that join a span."""
    chance = np.random.default_rng(0)
    rows = [
        {"condition": kind, "item": item, "layer": head // 10, "head": head % 10}
        | {"change": chance.normal(0, 0.02) - (head in working(place, item))}
        for place, kind in enumerate(("name", "word", "idiom"))
        for item, head in product(range(8), range(100))
    ]
    return finding("heads", rows)


def answers(found):
    return [statement.answer(found) for statement in findings.SHARES_HEADS.values()]


def test_heads_are_the_same_only_if_they_serve_other_kinds():
    shared = heads(lambda kind, item: range(5))
    assert answers(shared) == ["yes", "yes", "yes"]
    assert {(p.layer, p.head) for p in shared.select("head_cost")} == {(0, n) for n in range(5)}
    assert answers(heads(lambda kind, item: range(kind, 15, 3))) == ["no", "no", "no"]


def test_a_span_has_no_say_in_the_heads_that_it_is_tested_on():
    each_its_own = heads(lambda kind, item: [8 * kind + item])
    assert all(point.value < 0.05 for point in each_its_own.select("share_of_own_heads"))
