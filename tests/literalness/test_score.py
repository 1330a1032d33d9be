"""The score of a phrase, with the real models."""

import io

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from transformers import AutoModel, AutoTokenizer

import cap_core
from cap_core.base.notices import listening
from cap_core.literalness import sampling
from cap_core.literalness.scored import fitted, reference
from cap_core.ratings.phrase_sets import starter_set

IDIOM = "The clerk spilled the beans to a reporter, and the secret merger collapsed."
LITERAL = "The cook spilled the beans as he carried the pot of soup and rice to the table."


def test_the_score_is_the_stored_formula_over_what_transformers_gives():
    stored = fitted()
    source = {
        "pretrained_model_name_or_path": stored.encoder.name,
        "revision": stored.encoder.revision,
    }
    tokenizer, model = AutoTokenizer.from_pretrained(**source), AutoModel.from_pretrained(**source)
    short, long = np.array(stored.calibration.centres)

    def states(text):
        with torch.no_grad():
            found = model(**tokenizer(text, return_tensors="pt"), output_hidden_states=True)
        return found.hidden_states[0][0, 1:-1].numpy(), found.hidden_states[-1][0].numpy()

    def centred(vector, centre):
        moved = vector / np.linalg.norm(vector) - centre
        return moved / np.linalg.norm(moved)

    def fit(layer):
        context = centred(states("They saw a in the wood")[layer].mean(0), long[layer])
        words = [centred(states(word)[layer].mean(0), short[layer]) for word in ("black", "bear")]
        return (5 * words[0] + 4 * words[1]) @ context / 9

    sentence = "They saw a black bear in the wood"
    black, bear = (centred(vector, long[-1]) for vector in states(sentence)[-1][4:6])
    measures = {
        "context and words, at layer 0": fit(0),
        "context and words, at the last layer": fit(-1),
        "words in their sentence with each other, at the last layer": black @ bear,
    }
    real = stored.real
    expected = real.level + sum(w * (measures[m] - real.means[m]) for m, w in real.weights.items())
    assert cap_core.score([("black bear", sentence)])["score"][0] == pytest.approx(expected, 1e-4)


def test_one_phrase_is_scored_in_each_sentence_and_then_over_both():
    rows = [("spill the beans", IDIOM), ("spill the beans", LITERAL)]
    each, both = cap_core.score(rows), cap_core.score(rows, by="phrase").iloc[0]
    assert each["score"][0] < each["score"][1]
    assert list(each["source"]) == ["own", "own"]
    assert each["score_ci_low"].isna().all()
    interval = stats.ttest_1samp(each["score"], 0).confidence_interval()
    assert (both["score_ci_low"], both["score_ci_high"]) == pytest.approx(interval)
    shares = dict(share.split("=") for share in each["word_shares"][1].split())
    assert max(shares, key=shares.get) == "beans"
    assert sum(map(float, shares.values())) == pytest.approx(1, abs=0.002)


def test_the_shipped_scores_are_what_the_command_gives_and_set_idioms_apart():
    starter = starter_set()
    scores = starter.phrases["phrase"].map(lambda phrase: reference()[phrase].score)
    assert stats.ttest_ind(scores[starter.is_idiom()], scores[~starter.is_idiom()]).statistic < -3
    known = reference()[starter.phrases["phrase"].iloc[7]]
    found = cap_core.score([known.phrase], show_sentences=True).iloc[0]
    same = set(found["sentences"].split("\n")) & set(known.sentences)
    assert len(same) >= 10  # on another processor, a near tie may fall the other way
    assert found["score"] == pytest.approx(known.score, abs=1e-4 if len(same) == 12 else 0.05)


def test_sampling_follows_the_seed_alone_and_resumes(gpt2, tmp_path, monkeypatch):
    monkeypatch.setenv("CAP_HOME", str(tmp_path / "one"))
    alone = sampling.sampled(gpt2, ["red tape"], 2, 0)
    assert alone != sampling.sampled(gpt2, ["red tape"], 2, 1)
    monkeypatch.setenv("CAP_HOME", str(tmp_path / "two"))
    phrases = ["blue sky", "red tape"]
    assert sampling.sampled(gpt2, phrases, 2, 0)["red tape"] == alone["red tape"]
    monkeypatch.delattr(sampling, "_continue")
    assert sampling.sampled(gpt2, ["red tape"], 2, 0) == alone


def test_the_command_keeps_every_row_and_says_where_its_sentences_came_from(cli, tmp_path):
    (tmp_path / "corpus.txt").write_text("All that red tape slows the work down.", "utf-8")
    (tmp_path / "mine.csv").write_text(
        f'id;phrase;sentence;score\n007;spill the beans;"{IDIOM}";=1+1\n'
        "008;red tape;;a\n009;apple juice;;b\n010;apple;;c\n",
        "utf-16",
    )
    options = ("--corpus", tmp_path / "corpus.txt", "--sentences", 2)
    code, out, err = cli("score", tmp_path / "mine.csv", *options)
    table = pd.read_csv(io.StringIO(out), dtype=str, keep_default_na=False)
    assert code == 0
    assert list(table["id"]) == ["007", "008", "009", "010"]
    assert list(table["source"]) == ["own", "corpus", "sampled", ""]
    assert list(table["n_sentences"]) == ["1", "1", "2", "0"]
    assert table["your_score"][0] == "'=1+1"
    assert "Not in the corpus, so sampled (1): 'apple juice'" in err
    assert "needs two words or more (1): 'apple'" in err


def test_a_frame_keeps_its_index_and_is_compared_with_its_ratings():
    phrases = list(reference().values())[:12]
    rows = [(known.phrase, known.sentences[0], n % 5) for n, known in enumerate(phrases)]
    frame = pd.DataFrame(rows, list("abcdefghijkl"), ["compound", "sentence", "mean"])
    found = cap_core.score(frame, columns={"phrase": "compound"}, against="mean")
    pd.testing.assert_frame_equal(found[frame.columns], frame)
    rho = stats.spearmanr(found["score"], frame["mean"]).statistic
    assert found.attrs["spearman"]["rho"] == pytest.approx(rho)


def test_words_that_are_scattered_over_their_sentence_are_warned_of():
    rows = [
        ("red tape", "The red car was parked outside the shop that sells tape and glue."),
        ("spill the beans", "Nobody knows on which day all the beans were spilled to the press."),
    ]
    with listening() as heard:
        assert cap_core.score(rows)["score"].notna().all()
    [warning] = [told.text for told in heard if told.is_warning]
    assert "over 3 words apart in their sentences (1): 'red tape'." in warning


def test_another_language_is_warned_of_until_it_is_named():
    sentences = (
        "Der Politiker warf nach dem Skandal das Handtuch und trat von seinem Amt zurück.",
        "Nach dem Duschen warf sie das Handtuch in den Korb mit der nassen Wäsche.",
    )
    rows = [("das Handtuch werfen", sentence) for sentence in sentences]
    with listening() as heard:
        cap_core.score(rows)
    assert any("--language" in told.text for told in heard if told.is_warning)
    with listening() as heard:
        idiom, literal = cap_core.score(rows, language="de")["score"]
    assert not [told.text for told in heard if told.is_warning]
    assert idiom < literal


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("red tape\nblue sky\n", (), "has no header"),
        ("phrase\n", (), "from 1 to 50,000 rows"),
        ("phrase,context\nred tape,We cut the red tape there\n", (), "--columns sentence=context"),
        ("phrase,mean\nred tape,1\n", ("--against", "rating"), "has no column 'rating'"),
        ("phrase,mean\nred tape,high\n", ("--against", "mean"), "row 2"),
        ("phrase\nred tape\n", ("--method", "probe", "--seed", 1), "Leave --seed out"),
    ],
)
def test_bad_input_is_refused_with_its_cause(text, options, cause, cli, tmp_path):
    (tmp_path / "mine.csv").write_text(text, "utf-8")
    code, out, err = cli("score", tmp_path / "mine.csv", *options)
    assert (code, out) == (1, "")
    assert cause in err
