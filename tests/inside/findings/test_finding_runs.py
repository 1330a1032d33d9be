"""`remake` makes and resumes a finding, and its rows are what plain hooks give."""

import oracle
import pandas as pd
import pytest
import torch

import cap_core
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import TREEBANK, WORDNET
from cap_core.corpora.treebank import read_treebank
from cap_core.corpora.wordnet import noun_senses
from cap_core.inside.findings import measuring, run
from cap_core.inside.findings.entries import shuffled_entries
from cap_core.inside.findings.word_pairs import Draw, word_pairs
from cap_core.inside.heads import find_heads
from cap_core.inside.meaning import CandidateQuery, score_candidates
from cap_core.inside.options import DEFAULT_FRAME, DEFAULT_MODEL, FRAMES, HeadsOptions
from cap_core.results.catalog import SHIPPED

RECIPE = '[findings.mine]\nmodel = "openai-community/gpt2"\nquestion = "brackets"\nlimit = 3\n'


@pytest.fixture(scope="module")
def pairs():
    found = word_pairs(read_treebank(fetch(TREEBANK).path))
    return {f"{pair.sentence}:{pair.place}": pair for pair in found}


def test_remake_measures_only_the_missing_shards(cli, pairs, tmp_path, monkeypatch):
    measured = []

    def measure(model, draws):
        measured.append(len(draws))
        return measuring.measure_merges(model, draws)

    test = run._TESTS["brackets"]._replace(measure=measure, shard_size=8)
    monkeypatch.setitem(run._TESTS, "brackets", test)
    monkeypatch.setattr(run, "word_pairs", lambda treebank: pairs.values())
    (recipe := tmp_path / "recipe.toml").write_text(RECIPE)
    assert cli("remake", recipe, "--out", tmp_path)[0] == 0
    whole = cap_core.read_result(tmp_path / "mine")
    (tmp_path / "mine" / "merge_layers" / "00001.parquet").unlink()
    assert cli("remake", recipe, "--out", tmp_path)[0] == 0
    assert measured == [8, 1, 1]
    pd.testing.assert_frame_equal(cap_core.read_result(tmp_path / "mine"), whole)
    assert set(cap_core.report(tmp_path / "mine").query("group == 'matched'")["n"]) == {3}


def test_stored_merge_layers_come_out_the_same_today(gpt2, pairs):
    stored = cap_core.read_result(SHIPPED / "gpt2-brackets").tail(3)
    draws = [Draw(pairs[r.item], r.condition, r.matched, r.pair) for r in stored.itertuples()]
    assert list(measuring.measure_merges(gpt2, draws)) == stored.to_dict("records")


def test_stored_costs_are_those_of_pooling_with_hooks(gpt2, pairs):
    stored = cap_core.read_result(SHIPPED / "gpt2-constituents").sample(3, random_state=0)
    for row in stored.itertuples():
        pair, tokenizer = pairs[row.item], gpt2.tokenizer.framed("on")
        ids, first = tokenizer.encode(pair.text).ids, len(tokenizer.encode(pair.before).ids)
        spans = [(at, at + 1 + (at == first)) for at in range(len(ids)) if at != first + 1]
        pooled = oracle.with_two_hooks(gpt2.module, ids, spans, row.layer, row.protocol)
        after = pooled[first : first + 5].log_softmax(-1)
        before = gpt2.module(torch.tensor([ids])).logits[0, first + 1 : first + 6].log_softmax(-1)
        kl = (before.exp() * (before - after)).sum(-1).mean()
        assert row.kl == pytest.approx(float(kl), rel=1e-2, abs=1e-4)


def test_stored_heads_are_those_of_the_instrument(gpt2):
    stored = cap_core.read_result(SHIPPED / "gpt2-heads").query("condition == 'idiom'")
    assert (stored["all_cut_change"] <= -1).all()
    prompt, options = (
        DEFAULT_FRAME.format(" silver lining"),
        HeadsOptions(answer=" a consolation", layer=4),
    )
    today = find_heads(gpt2, prompt, "silver lining", options)
    own = stored[stored["item"] == "07493095-n"]
    assert list(own["change"]) == pytest.approx([head.change for head in today.heads], abs=1e-3)


@pytest.mark.slow
def test_stored_readings_are_those_of_the_instrument(wordnet):
    stored = cap_core.read_result(SHIPPED / "smollm2-135m-entries")
    row = stored.query("condition == 'swapped' and protocol == 'mean' and layer == 6").iloc[1]
    entry = shuffled_entries(wordnet, noun_senses(fetch(WORDNET).path), 0)[1]
    span, model = f"{row['first']} {row['last']}", cap_core.load_model(DEFAULT_MODEL, device="cpu")
    candidates = (entry.own_definition, entry.last_word_definition)
    query = CandidateQuery(f"They talked about the {span}", span, candidates)
    [today] = score_candidates(model, [query], ["mean"], [FRAMES[row["frame"]]], [6])
    expected = row[["own_log_probability", "last_word_log_probability"]]
    assert list(today.ravel()) == pytest.approx(list(expected), abs=1e-2)
