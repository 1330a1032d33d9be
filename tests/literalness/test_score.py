"""The score of a phrase, with the real models. The sentences here are model-written."""

import io
import json

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from transformers import AutoModel, AutoTokenizer

import cap_core
from cap_core.base.notices import listening
from cap_core.literalness import scorer as scorer_module
from cap_core.literalness.options import ScoreSettings
from cap_core.literalness.readout import ENGLISH_ENCODER, shipped_file
from cap_core.literalness.scored import stored_phrases
from cap_core.ratings.phrase_sets import starter_set

IDIOM = "The clerk spilled the beans to a reporter, and the secret merger collapsed."
LITERAL = "The cook spilled the beans as he carried the pot of soup and rice to the table."

pytestmark = pytest.mark.usefixtures("encoders_loaded_once")


def warnings_of(heard):
    return " ".join(told.text for told in heard if told.is_warning)


def word_scores(cell):
    return {word: float(score) for word, score in (pair.split("=") for pair in cell.split())}


def test_the_score_is_the_stored_weights_over_what_transformers_gives():
    stored = json.loads(shipped_file(ENGLISH_ENCODER).read_text("utf-8"))
    revision = stored["encoder"]["revision"]
    tokenizer = AutoTokenizer.from_pretrained(ENGLISH_ENCODER, revision=revision)
    model = AutoModel.from_pretrained(ENGLISH_ENCODER, revision=revision)
    sentence = "They saw a grizzled bear in the wood."
    encoded = tokenizer(sentence, return_tensors="pt")
    with torch.no_grad():
        layers = torch.cat(model(**encoded, output_hidden_states=True).hidden_states).numpy()
    bands = np.stack([layers[5:9].mean(0), layers[9:13].mean(0)])
    grizzled, bear = (bands[:, slice(*encoded.word_to_tokens(n))].mean(1) for n in (3, 4))
    assert len(tokenizer.tokenize(" grizzled")) > 1

    def read_out(name, vector):
        total = (np.array(stored[name]["by_band"]) * vector).sum() + stored[name]["bias"]
        return 1 / (1 + np.exp(-total))

    found = cap_core.score([("grizzled bear", sentence)]).iloc[0]
    assert found["score"] == pytest.approx(read_out("in_sentence", (grizzled + bear) / 2), abs=1e-4)
    expected = {"grizzled": read_out("word", grizzled), "bear": read_out("word", bear)}
    assert word_scores(found["word_scores"]) == pytest.approx(expected, abs=0.006)


@pytest.mark.parametrize(
    ("phrase", "sentence", "is_literal"),
    [
        ("winter coat", "I left my winter coat at the dentist's.", True),
        ("night owl", "She is a night owl, and stays up until three in the morning.", False),
        ("bite the dust", "The airline bit the dust after years of losses.", False),
        ("peel the potatoes", "He peeled the potatoes while the lawyers argued.", True),
    ],
)
def test_the_score_follows_the_use_and_not_the_topic(phrase, sentence, is_literal):
    assert (cap_core.score([(phrase, sentence)])["score"][0] > 0.5) == is_literal


def test_one_phrase_is_scored_in_each_sentence_and_then_over_all():
    rows = [("spill the beans", IDIOM), ("spill the beans", LITERAL)]
    each = cap_core.score(rows)
    assert each["score"][0] < each["score"][1]
    assert list(each["source"]) == ["own", "own"]
    assert each["score_ci_low"].isna().all()
    rows = [("red tape", f"{who} complained about red tape.") for who in ("He", "We", "Banks")]
    scores, joined = cap_core.score(rows)["score"], cap_core.score(rows, by="phrase").iloc[0]
    interval = np.clip(stats.ttest_1samp(scores, 0).confidence_interval(), 0, 1)
    assert [joined["score_ci_low"], joined["score_ci_high"]] == pytest.approx(interval, abs=1e-5)


def test_a_words_score_says_which_word_keeps_its_meaning():
    night_owl, car_park = map(word_scores, cap_core.score(["night owl", "car park"])["word_scores"])
    assert night_owl["night"] > night_owl["owl"]
    assert car_park["car"] > car_park["park"]


def test_the_marked_occurrence_is_the_one_that_is_scored():
    sentence = "She ate a piece of cake and said that the exam had been a [piece of cake]."
    plain, start = sentence.replace("[", "").replace("]", ""), sentence.index("[")
    places = [(start, start + 5), (start + 6, start + 8), (start + 9, start + 13)]
    [second] = scorer_module.load_scorer(ScoreSettings()).read([plain], [places])
    marked, first = cap_core.score([("piece of cake", sentence), ("piece of cake", plain)])["score"]
    assert marked == pytest.approx(1 / (1 + np.exp(-second.in_sentence.mean())), abs=1e-5)
    assert marked < first


def test_a_slot_is_filled_and_is_no_word_of_the_phrase():
    rows = [("pull someone's leg", "He was pulling my leg."), ("keep [pron] word", "")]
    found = cap_core.score(rows)["word_scores"].map(word_scores)
    assert list(map(list, found)) == [["pull", "leg"], ["keep", "word"]]


def test_a_phrase_that_is_not_in_its_sentence_has_no_score():
    rows = [
        ("black sheep", "The blacksmith sold his sheep."),
        ("red tape", "The red car was parked outside the shop that sells tape and glue."),
        ("spill the beans", IDIOM),
    ]
    with listening() as heard:
        found = cap_core.score(rows)
    assert list(found["score"].isna()) == list(found["word_scores"].isna()) == [True, True, False]
    assert "not found in its sentence (2)" in warnings_of(heard)


def test_a_score_does_not_depend_on_the_other_rows_or_on_spacing():
    alone = cap_core.score([("spill the beans", IDIOM)])["score"][0]
    wrapped = IDIOM.replace(" the beans", "\r\n   the\xa0beans")
    rows = [("red tape", ""), ("spill the beans", wrapped), ("spill the beans", LITERAL * 3)]
    assert cap_core.score(rows)["score"][1] == pytest.approx(alone, abs=1e-5)


def test_a_phrase_alone_is_the_same_however_a_list_spells_it():
    found = cap_core.score(
        [("red tape", ""), ("Red Tape", ""), ("red_tape", ""), ("red tape", "Red tape.")]
    )
    assert list(found["source"]) == ["alone"] * 4
    assert found["score"].std() < 1e-5


def test_a_phrase_is_read_wherever_it_stands_in_a_long_text():
    filler = "The 1,204 members (see §§ 3–9) met on 12/03, 14/03 and 19/03; nothing came up. " * 14
    found = cap_core.score([("spill the beans", filler + IDIOM), ("pot of soup", filler + LITERAL)])
    assert found["score"][0] < 0.5 < found["score"][1]


def test_the_stored_scores_are_what_the_command_gives_and_set_idioms_apart():
    starter = starter_set()
    stored = [stored_phrases()[phrase, ()].score for phrase in starter.phrases["phrase"]]
    scores = cap_core.score(list(starter.phrases["phrase"]))["score"]
    assert list(scores) == pytest.approx(stored, abs=1e-4)
    assert scores[starter.is_idiom()].median() < 0.5 < scores[~starter.is_idiom()].median()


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
    assert list(table["source"]) == ["own", "corpus", "", ""]
    assert list(table["n_sentences"]) == ["1", "1", "0", "0"]
    assert table["your_score"][0] == "'=1+1"
    assert "not found in the corpus (1): 'apple juice'" in err
    assert "needs two words or more (1): 'apple'" in err


def test_a_frame_keeps_its_index_and_is_compared_with_its_ratings():
    phrases = starter_set().phrases["phrase"][:12]
    rows = [(phrase, f"We chose to {phrase} today.", n % 5) for n, phrase in enumerate(phrases)]
    frame = pd.DataFrame(rows, list("abcdefghijkl"), ["compound", "sentence", "mean"])
    found = cap_core.score(frame, columns={"phrase": "compound"}, against="mean")
    pd.testing.assert_frame_equal(found[frame.columns], frame)
    rho = stats.spearmanr(found["score"], frame["mean"]).statistic
    assert found.attrs["spearman"]["rho"] == pytest.approx(rho)


def test_another_language_has_no_score_until_it_is_named():
    sentences = (
        "Der Politiker warf nach dem Skandal das Handtuch und trat von seinem Amt zurück.",
        "Nach dem Duschen warf sie das Handtuch in den Korb mit der nassen Wäsche.",
    )
    rows = [("das Handtuch werfen", sentence) for sentence in sentences]
    with listening() as heard:
        assert cap_core.score(rows)["score"].isna().all()
    assert "--language" in warnings_of(heard)
    with listening() as heard:
        idiom, literal = cap_core.score(rows, language="de")["score"]
        chinese = cap_core.score([("炒鱿鱼", "他因为总是迟到，被老板炒鱿鱼了。")], language="zh")
    assert not warnings_of(heard)
    assert idiom < literal
    assert 0 < chinese["score"][0] < 1


def test_batches_shrink_until_they_fit_in_memory(monkeypatch):
    rows = [("spill the beans", f"On day {n}, {IDIOM}") for n in range(12)]
    expected = cap_core.score(rows)["score"]
    encoder = scorer_module.load_scorer(ScoreSettings()).encoder

    def with_little_memory(module, arguments, keywords):
        if keywords["input_ids"].numel() > 130:
            raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(encoder.batches, "tokens", encoder.batches.tokens)
    with encoder._module.register_forward_pre_hook(with_little_memory, with_kwargs=True):
        assert list(cap_core.score(rows)["score"]) == pytest.approx(list(expected), abs=1e-5)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("red tape\nblue sky\n", (), "has no header"),
        ("phrase\n", (), "from 1 to 50,000 rows"),
        ("phrase,context\nred tape,We cut the red tape there\n", (), "--columns sentence=context"),
        ("phrase,mean\nred tape,1\n", ("--against", "rating"), "has no column 'rating'"),
        ("phrase,mean\nred tape,high\n", ("--against", "mean"), "row 2"),
        ("phrase\nred tape\n", ("--method", "probe", "--corpus", "a"), "Leave --corpus out"),
        ("phrase\nred tape\n", ("--sentences", 5), "no corpus to take sentences from"),
        ("phrase\nred tape\n", ("--model", "intfloat/e5-small-v2"), "fit-score intfloat/e5"),
        ("phrase\nred tape\n", ("--language", "nv"), "does not know the language 'nv'"),
        ("phrase\nred tape\n", ("--language", "de", "--model", "roberta-base"), "only English"),
    ],
)
def test_bad_input_is_refused_with_its_cause(text, options, cause, cli, tmp_path):
    (tmp_path / "mine.csv").write_text(text, "utf-8")
    code, out, err = cli("score", tmp_path / "mine.csv", *options)
    assert (code, out) == (1, "")
    assert cause in err
