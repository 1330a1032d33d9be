"""Finding idioms in running text, with the real model. The texts here are model-written."""

import io
from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cap_core
from cap_core.base.notices import listening
from cap_core.literalness.idioms import (
    are_clitics,
    find_idioms,
    follows_closely,
    idiomatic_runs,
    mark_text,
    word_places,
)
from cap_core.literalness.options import ScoreSettings
from cap_core.literalness.readout import IdiomThresholds
from cap_core.literalness.scored import stored_texts
from cap_core.literalness.scorer import SENTENCES_AT_ONCE, load_scorer

TEXT = (
    "Café owners 🙂 met on Tuesday. They said that red tape was slowing\r\ntheir plans.\r\n\r\n"
    "Dr. Alder peeled the potatoes. At last, the clerk spilled the\r\nbeans about the merger.\r\n"
)
LIMITS = IdiomThresholds(word_log_odds=1, phrase_score=0.5)

pytestmark = pytest.mark.usefixtures("encoders_loaded_once")


def test_the_idioms_are_found_and_nothing_else():
    found = cap_core.idioms(TEXT)
    assert list(found["phrase"]) == ["red tape", "spilled the\r\nbeans"]
    assert [TEXT[row.start : row.end] for row in found.itertuples()] == list(found["phrase"])


def test_an_idiom_has_the_score_that_its_phrase_has_in_that_sentence():
    sentence = "They said that red tape was slowing their plans."
    [score] = cap_core.idioms(sentence)["score"]
    assert score == pytest.approx(cap_core.score([("red tape", sentence)])["score"][0], abs=1e-5)


def test_the_command_counts_the_characters_of_the_file(cli, tmp_path):
    (tmp_path / "text.txt").write_bytes(TEXT.encode("utf-8-sig"))
    code, out, _ = cli("idioms", tmp_path / "text.txt")
    assert code == 0
    printed = pd.read_csv(io.StringIO(out, newline=""))
    pd.testing.assert_frame_equal(printed, cap_core.idioms(TEXT), check_dtype=False, atol=1e-5)


@pytest.mark.parametrize("text", ["", " \n", "?!", "The cat sat on the mat."])
def test_a_text_without_idioms_gives_the_header_alone(text, cli, tmp_path):
    (tmp_path / "text.txt").write_text(text, "utf-8")
    assert cli("idioms", tmp_path / "text.txt")[:2] == (0, "start,end,phrase,score\n")
    assert list(cap_core.idioms(text)) == ["start", "end", "phrase", "score"]


def test_a_missing_file_is_named(cli, tmp_path):
    code, out, err = cli("idioms", tmp_path / "absent.txt")
    assert (code, out) == (1, "")
    assert "absent.txt" in err


def test_foreign_sentences_are_counted_and_not_read():
    text = "Der Minister warf nach dem Skandal das Handtuch. They were tired of all the red tape."
    with listening() as heard:
        assert list(cap_core.idioms(text)["phrase"]) == ["red tape"]
    assert "do not look like English were not read (1)" in heard[0].text


def test_the_first_idioms_come_before_the_rest_of_the_text_is_read():
    sentences = ((n * 40, "They were tired of all the red tape.") for n in range(10**6))
    assert next(find_idioms(sentences, load_scorer(ScoreSettings()))).phrase == "red tape"
    assert next(sentences)[0] == SENTENCES_AT_ONCE * 40


def test_the_stored_texts_are_what_the_model_gives():
    assert stored_texts()
    for text, stored in stored_texts().items():
        fresh = mark_text(text, load_scorer(ScoreSettings()))
        for ours, theirs in ((fresh.words, stored.words), (fresh.idioms, stored.idioms)):
            as_numbers = [[list(dict(span).values()) for span in spans] for spans in (ours, theirs)]
            np.testing.assert_allclose(*as_numbers, atol=1e-4)


def test_a_clitic_may_be_inside_an_idiom_but_not_at_its_edge():
    text = "It's the cat's whiskers' owner's"
    words = word_places(text)
    low = np.array([2, *[-1] * (len(words) - 1)])
    parts = follows_closely(text, words), are_clitics(text, words)
    [(first, stop, _)] = idiomatic_runs(low, low, *parts, LIMITS)
    assert text[words[first][0] : words[stop - 1][1]] == "the cat's whiskers' owner"


@given(st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3), st.booleans()), min_size=1))
def test_runs_are_those_that_a_plain_loop_finds(words):
    finding, in_sentence, follows = map(list, zip(*words, strict=True))
    follows[0] = False
    clauses = np.cumsum(np.logical_not(follows))
    expected = []
    for (_, is_marked), run in groupby(range(len(words)), lambda n: (clauses[n], finding[n] < 1)):
        run = list(run)
        if is_marked and len(run) > 1 and sum(in_sentence[at] for at in run) < 0:
            expected.append((run[0], run[-1] + 1))
    arrays = map(np.array, (finding, in_sentence, follows, [False] * len(words)))
    found = idiomatic_runs(*arrays, LIMITS)
    assert [run[:2] for run in found] == expected


@pytest.mark.parametrize("n_words", [254, 255, 445, 700])
def test_a_long_text_is_read_in_windows_that_hold_each_token_once(n_words):
    encoder = load_scorer(ScoreSettings()).encoder
    text = " ".join((["one", "red", "boat", "and"] * n_words)[:n_words])  # a token for each word
    [states] = encoder.token_states([text], [range(1, 2)])
    assert [text[start:end] for start, end in states.spans] == text.split()
    assert len(states.vectors) == n_words
