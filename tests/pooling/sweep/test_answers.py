"""Sweeps of sequences and pairs, the user's other columns, and the items left out."""

import json

import oracle
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import cap_core
from cap_core import CapError
from cap_core.corpora.blimp import read_blimp
from cap_core.corpora.fetching import locate
from cap_core.corpora.items import sentence_pair
from cap_core.corpora.resources import BLIMP
from cap_core.text.tokens import tile

pytestmark = pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")
PAIRS = [
    ("The xylophones near the door are loud.", "The xylophones near the door is loud."),
    ("Katherine's aunts admired themselves.", "Katherine's aunts admired himself."),
    ("The dogs bark at night.", "The dogs barks at night."),
    ("These dogs bark.", "This dogs bark."),
    ("Nothing differs.", "Nothing differs."),
]


def sweep(model, tmp_path, items, **settings):
    settings = {"layers": [1], "protocols": ["mean"], **settings}
    return cap_core.sweep(model, items=items, out=tmp_path / "out", **settings)


def log_probability(model, prompt, ending, sizes=None):
    start, rest = model.tokenizer.encode(prompt).ids, model.tokenizer.encode(prompt + ending).ids
    ends = torch.tensor([int(n) for n in (sizes or "1").split()]).cumsum(0).tolist()
    spans = tile(zip([0, *ends], ends, strict=False), len(rest))
    answer = list(rest[len(start) :])
    logits = oracle.with_two_hooks(model.module, rest, spans, 1, "mean")[-len(answer) - 1 : -1]
    return float(logits.log_softmax(-1)[range(len(answer)), answer].sum())


def test_two_sentences_against_two_hooks(gpt2, tmp_path):
    pairs = pd.DataFrame(PAIRS, columns=["good", "bad"])
    out = sweep(gpt2, tmp_path, pairs, all_items=True, start_token="tokenizer")
    rows = cap_core.read_result(out).set_index("item")
    assert list(rows.loc[list("1234"), "prompt"]) == [
        *("The xylophones near the door", "Katherine's aunts admired", "The dogs", "")
    ]
    for row in rows.loc[list("123")].itertuples():
        for sizes, found in ((None, row.clean_margin), (row.span_sizes, row.margin)):
            good, bad = (
                log_probability(gpt2, row.prompt, f" {end}", sizes)
                for end in (row.target, row.foil)
            )
            assert found == pytest.approx(good - bad, abs=2e-3)
        assert (row.correct, row.clean_correct) == (row.margin > 0, row.clean_margin > 0)

    [row] = cap_core.report(out).query("protocol == 'mean'").itertuples()
    assert (row.n_correct, row.n_nothing_pooled, row.n_tested) == (4, 2, 2)
    tested = rows.loc[list("12")]
    assert row.grouped_accuracy == tested["correct"].mean()
    change = stats.ttest_1samp(tested["margin"].astype(float) - tested["clean_margin"], 0)
    assert row.margin_change == pytest.approx((tested["margin"] - tested["clean_margin"]).mean())
    interval = row.margin_change_ci_low, row.margin_change_ci_high
    assert interval == pytest.approx(tuple(change.confidence_interval()))
    [left_out] = cap_core.report(out, by="left_out").itertuples()
    assert (left_out.item, left_out.reason) == ("5", "the two answers are the same tokens")


def test_a_foil_gives_what_the_two_sentences_give(gpt2, tmp_path):
    triples = [("The xylophones near the door", "are loud.", "is loud.")]
    one = cap_core.read_result(sweep(gpt2, tmp_path / "a", triples))
    other = sweep(gpt2, tmp_path / "b", [dict(zip(("good", "bad"), PAIRS[0], strict=True))])
    pd.testing.assert_frame_equal(one, cap_core.read_result(other))


def test_targets_of_any_length_and_a_users_columns(gpt2, cli, tmp_path):
    file = tmp_path / "items.csv"
    file.write_text(
        "prompt,target,layer,Field\n"
        "The Statue of Liberty is in the city of,New York,10,places\n"
        "The Statue of Liberty is in the city of,New Orleans,9,places\n"
        "The Eiffel Tower stands in the city of,Paris,9,=1+1\n"
    )
    short = "--targets", "single-token", "--out", tmp_path / "short"
    _, _, err = cli("sweep", "--items", file, "--layers", 1, *short)
    assert "only those were asked for: 1 ('New York'), 2 ('New Orleans')." in err
    assert "Kept, to slice by: 'layer', 'Field'" in err

    out = sweep(gpt2, tmp_path, file)
    rows = cap_core.read_result(out).set_index("item").sort_index()
    assert list(rows["clean_correct"]) == [True, False, True]
    assert list(rows["clean_prediction"]) == [" New York", " New York", " Paris"]
    expected = log_probability(gpt2, rows["prompt"]["2"], " New Orleans")
    assert rows["clean_log_probability"]["2"] == pytest.approx(expected, abs=1e-3)
    assert list(rows["item_layer"]) == ["10", "9", "9"]
    by_layer = cap_core.report(out, by="layer").query("protocol == 'mean'")
    assert by_layer[["layer", "item_layer", "n_items"]].to_numpy().tolist() == [
        *([1, "9", 2], [1, "10", 1])
    ]
    assert ",'=1+1," in cli("report", out, "--by", "Field")[1]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("prompt,target,foil\na,b,c\nd,e,\n", {}, "row 3: The foil is empty"),
        ("good,bad\na b,\n", {}, "row 2: The bad sentence is empty"),
        ("good,bad\na b,a c\n", {"template": "{} so"}, "take no template"),
        ("good,bad\na b,a c\n", {"information": True}, "Leave --information out"),
        ("good,bad,spans\na b,a c,b\n", {"levels": ["given"]}, "both sentences begin with: 'a'"),
        ("good,bad\na,b\n", {"start_token": "off"}, "no start token to score them after"),
        ("prompt,good,bad\na,b,c\n", {}, "target and foil"),
        ("id,ungrammatical,grammatical\n1,a,b\n", {}, "good=grammatical,bad=ungrammatical"),
    ],
)
def test_bad_pairs_name_their_cause(gpt2, tmp_path, text, options, message):
    (file := tmp_path / "items.csv").write_text(text)
    with pytest.raises(CapError, match=message):
        sweep(gpt2, tmp_path, file, **options)


@given(*[st.text("ab 犬", min_size=1, max_size=8).map(str.strip).filter(bool)] * 2)
def test_a_pairs_prompt_is_the_longest_run_of_whole_words_in_both(good, bad):
    pair = sentence_pair("1", good, bad)
    assert (pair.prompt + pair.target, pair.prompt + pair.foil) == (good, bad)
    assert pair.target.strip() and pair.foil.strip() and pair.prompt == pair.prompt.rstrip()
    if "犬" not in good + bad and "  " not in good + bad and good != bad:
        n = len(pair.prompt.split())
        assert good.split()[:n] == bad.split()[:n] == pair.prompt.split()
        rests = pair.target.split(), pair.foil.split()
        assert rests[0][0] != rests[1][0] or min(map(len, rests)) == 1


def test_blimp_as_a_task_equals_its_file_and_stores_no_sentence(gpt2, tmp_path):
    if not (found := locate(BLIMP)):
        pytest.skip("BLiMP could not be fetched: set CAP_BLIMP_DIR to a folder with its files")
    assert len(read_blimp(found.path)) == 4000
    task = cap_core.read_result(sweep(gpt2, tmp_path / "task", None, task="blimp", limit=6))
    assert task["prompt"].isna().all()
    for column in ("target", "foil", "clean_prediction"):
        assert (task[column].str.split().str.len() == 1).all()
    lines = [
        (found.path / f"{paradigm}.jsonl").read_text().splitlines()[int(number)]
        for paradigm, number in task["item"].str.split(":")
    ]
    options = {"columns": "good=sentence_good,bad=sentence_bad", "start_token": "tokenizer"}
    own = cap_core.read_result(sweep(gpt2, tmp_path, list(map(json.loads, lines)), **options))
    assert list(own["clean_margin"]) == pytest.approx(list(task["clean_margin"]), abs=1e-3)
    assert list(own["UID"]) == [tags[0] for tags in task["tags"]]
