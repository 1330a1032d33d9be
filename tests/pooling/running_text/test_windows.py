import io
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cap_core
from cap_core.pooling.running_text.options import TextSettings
from cap_core.pooling.running_text.spans import window_spans
from cap_core.pooling.running_text.windows import passages
from cap_core.text.boundaries import word_starts

PIECES = ["dog", "Tea.", "catfish" * 9, " ", " ", "\n", " " * 90, "北京大学", "😀", "é", "\t"]
SETTINGS = TextSettings(text="story.txt")


@pytest.fixture(scope="module", params=["gpt2", "llama", "gpt_neox"])
def tokenizer(request, tiny_folders):
    return cap_core.load_model(tiny_folders[request.param], device="cpu").tokenizer.framed("on")


def pooled_texts(tokenizer, text, level="word"):
    tokens = tokenizer.encode(text)
    spans = window_spans(tokens, level, SETTINGS)
    return ["".join(tokens.pieces()[start:end]) for start, end in spans[1:]]


@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.integers(8, 30))
def test_windows_fit_and_lose_nothing(tokenizer, text, size):
    found = list(passages(tokenizer.token_starts, size, io.StringIO(text)))
    assert "".join(found).split() == text.split()
    for window in filter(None, map(str.strip, found)):
        tokens = tokenizer.encode(window)
        assert len(tokens) <= size + 1
        words, shuffled = (window_spans(tokens, level, SETTINGS) for level in ("word", "random"))
        assert words[0] == shuffled[0] == (0, 1)
        assert words[-1][1] == shuffled[-1][1] == len(tokens)
        assert sorted(b - a for a, b in words) == sorted(b - a for a, b in shuffled)


def test_a_window_ends_with_a_sentence_where_it_can(gpt2):
    text = "The dog saw Mr. Smith in the old house. It ran to him and barked at the door."
    found = passages(gpt2.tokenizer.token_starts, 14, io.StringIO(text))
    assert next(found) == "The dog saw Mr. Smith in the old house. "


def test_line_breaks_and_indentation_are_not_pooled_with_words(gpt2):
    found = pooled_texts(gpt2.tokenizer.framed("on"), "The xylophone\nwas\n   heard, twice")
    assert found == ["The", " xylophone", "\n", "was", "\n", " ", " ", " heard,", " twice"]


@pytest.mark.parametrize(
    "words",
    [
        ["他", "说：", "「你好", "世界」。"],
        ["ภาษา", "ไทย", "เป็น", "ภาษา"],
        ["😀 ", "don't ", "(e.g.) ", "well-known"],
    ],
)
def test_punctuation_joins_its_word_in_any_script(words):
    text = "".join(words)
    assert [text[a:b] for a, b in pairwise([*word_starts(text), len(text)])] == words
