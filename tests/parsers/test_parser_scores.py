import io
import json
import random

import nltk
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cap_core.parsers.evaluation import overlap, run_parser_scores
from cap_core.parsers.evaluation_record import (
    HELD_OUT_FILES,
    METRICS,
    ParserScores,
    ParserScoreSettings,
)
from cap_core.parsers.given import GivenParser
from cap_core.results.catalog import SHIPPED
from cap_core.text.brackets import read_trees

GOLD = [
    "(S (NP (D the) (N dog)) (VP (V saw) (NP (D a) (N cat))) (. .))",
    "( (S (NP (N cats)) (VP (V left) (NP (-NONE- *)))) )",
]
PREDICTED = [
    "(S (X (D the) (N dog)) (V saw) (X (D a) (N cat)) (. .))",
    "(X (X (N cats)) (X (V left)))",
]


@pytest.fixture
def files(tmp_path):
    (tmp_path / "gold").mkdir()
    for name, tree in zip("ab", GOLD, strict=True):
        (tmp_path / "gold" / f"{name}.mrg").write_text(tree)
    (tmp_path / "predicted.mrg").write_text("\n".join(PREDICTED))
    return {"treebank": str(tmp_path / "gold"), "parser": f"trees:{tmp_path / 'predicted.mrg'}"}


@pytest.fixture
def score(cli, files):
    flags = [word for name, value in files.items() for word in (f"--{name}", value)]
    return lambda *more: cli("score-parser", *flags, *more)


def test_scores_worked_out_by_hand(score):
    status, out, err = score("--depths", "2,1")
    table = pd.read_csv(io.StringIO(out), index_col="depth")
    # Shared, predicted and gold spans of the two sentences:
    # depth 1 has 2+2, 4+2, 3+2; depth 2 has 4+2, 6+2, 5+2; all brackets have 3+3, 3+3, 4+3.
    assert table.loc["1", list(METRICS)].tolist() == pytest.approx([4 / 6, 4 / 5, 8 / 11, 0.5])
    assert table.loc["2", list(METRICS)].tolist() == pytest.approx([6 / 8, 6 / 7, 12 / 15, 0.5])
    assert table.loc["all", list(METRICS)].tolist() == pytest.approx([1, 6 / 7, 12 / 13, 0.5])
    assert (status, list(table.index)) == (0, ["1", "2", "all"])
    assert table.loc["1", ["f1_sd", "n", "n_available", "seeds"]].tolist() == [0, 2, 2, 5]
    assert "the same 2 sentences" in err


def test_each_seed_draws_its_own_sentences_and_none_is_parsed_twice(files, monkeypatch):
    parsed, parse = [], GivenParser.parse_words
    monkeypatch.setattr(
        GivenParser, "parse_words", lambda self, texts: parsed.extend(texts) or parse(self, texts)
    )
    scores = run_parser_scores(ParserScoreSettings(**files, limit=1, seeds=7))
    by_seed = [random.Random(seed).sample([4 / 7, 1], 1)[0] for seed in range(7)]
    assert scores.depths[0].f1.mean == pytest.approx(np.mean(by_seed))
    assert scores.depths[0].f1.sd == pytest.approx(np.std(by_seed, ddof=1))
    assert sorted(parsed) == ["cats left", "the dog saw a cat ."]


def test_chosen_files_and_one_seed_as_json(score):
    scores = ParserScores.model_validate_json(score("--files", "a*", "--seeds", 1, "--json")[1])
    assert scores.n == 1
    assert (scores.depths[0].f1.mean, scores.depths[0].f1.sd) == (pytest.approx(4 / 7), None)
    assert scores.input_sha256 != json.loads(score("--json")[1])["input_sha256"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--files", "a*,c*"], "matches 'c*'. Its first is a.mrg"),
        (["--files", ","], "files: "),
        (["--limit", "0"], "limit: "),
        (["--seeds", "0"], "seeds: "),
        (["--depths", "0"], "depths.0: "),
        (["--depths", "1,top"], "depths.1: "),
        (["--parser", "stanza"], "Unknown parser"),
        (["--treebank", "no-such-file"], "Cannot read"),
    ],
)
def test_bad_input(score, flags, message):
    status, out, err = score(*flags)
    assert (status, out) == (1, "")
    assert message in err


@st.composite
def trees(draw, n_words, height=4):
    if n_words == 1 and (not height or draw(st.booleans())):
        return "(W w)"
    ends = [end for end in range(1, n_words) if height <= 1 or draw(st.booleans())]
    sizes = np.diff([0, *ends, n_words])
    return f"(X {' '.join(draw(trees(size, max(height - 1, 0))) for size in sizes)})"


def nltk_spans(brackets, depth):
    """Words grouped by the start of their path from the root."""
    tree = nltk.Tree.fromstring(brackets)
    paths = [path[:-1] for path in tree.treepositions("leaves")]
    if depth is None:
        tops = {path[:length] for path in paths for length in range(max(len(path), 1))}
    else:
        tops = {path[:depth] for path in paths}
    return {tuple(i for i, path in enumerate(paths) if path[: len(top)] == top) for top in tops}


@given(st.data(), st.integers(1, 9), st.sampled_from([1, 2, 3, 9, None]))
def test_spans_are_counted_as_with_nltks_trees(data, n_words, depth):
    pair = [data.draw(trees(n_words)) for _ in range(2)]
    ours, theirs = (nltk_spans(brackets, depth) for brackets in pair)
    parses = [(next(read_trees(brackets)).tree,) for brackets in pair]
    assert overlap(*parses, depth) == (len(ours & theirs), len(ours), len(theirs))


def test_the_shipped_scores_are_held_out_reach_the_goal_and_come_out_the_same_today():
    stored = ParserScores.model_validate_json((SHIPPED / "parsers" / "spacy.json").read_bytes())
    assert stored.settings == ParserScoreSettings(files=(HELD_OUT_FILES,))
    today = run_parser_scores(stored.settings)
    assert today.input_sha256 == stored.input_sha256
    pd.testing.assert_frame_equal(today.table(), stored.table(), atol=2e-3)
    assert today.depths[0].f1.mean >= 0.88
