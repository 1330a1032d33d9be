from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cap_core import CapError
from cap_core.text.segment import LEVELS, Segmenter
from cap_core.text.tokens import Tokens, tile

AWKWARD = [
    "žena 🙂 中文",
    "Acme(r) sells\n  tea :)",
    "dog bites dog",
    "The dog barked. The cat left!",
    "antidisestablishment",
    "?!…",
    "  padded  \n",
    "{} {0} <|endoftext|> </s> x",
    "$5 or $6 a:b *x* :smile: <s>\n\nend",
    "e\u0301clair\u00a0au\tlait 🙂",
]
TEXTS = st.text('ab dog_.,"\n\tž中🙂', min_size=1, max_size=25).filter(str.strip)


def groups(tokens, spans):
    pieces = tokens.pieces()
    return ["".join(pieces[start:end]) for start, end in spans[len(tokens.start_tokens) :]]


def assert_words(model, text):
    tokens = model.tokenizer.encode(text)
    found = groups(tokens, Segmenter("word").spans(tokens))
    assert "".join(found) == text
    assert [group.strip() for group in found if group.strip()] == text.split()


@pytest.mark.parametrize("text", AWKWARD)
def test_every_tokenizer_finds_the_same_words(gpt2, tiny_model, text):
    assert_words(gpt2, text)
    assert_words(tiny_model, text)


@given(text=TEXTS)
def test_words_of_any_text(tiny_model, text):
    assert_words(tiny_model, text)


@pytest.mark.parametrize("level", LEVELS)
@given(text=TEXTS | st.sampled_from(AWKWARD), depth=st.integers(1, 4), join=st.booleans())
def test_spans_tile_the_tokens_and_keep_characters_whole(gpt2, parser, level, text, depth, join):
    tokens = gpt2.tokenizer.encode(text)
    spans = Segmenter(level, depth, join).spans(tokens, parser.parse([text])[0])
    assert [index for start, end in spans for index in range(start, end)] == [*range(len(tokens))]
    decoded = [gpt2.tokenizer._backend.decode(tokens.ids[start:end]) for start, end in spans]
    assert decoded == groups(tokens, spans)


def test_empty_offsets_do_not_move_words():
    tokens = Tokens("ab cd", (1, 2, 3, 4), (), ((0, 1), (1, 2), (0, 0), (3, 5)))
    assert Segmenter("word").spans(tokens) == ((0, 2), (2, 4))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["The old dog", " chased a cat up the", " tree"]),
        ({"join_last_token": True}, ["The old dog", " chased a cat up the tree"]),
        ({"depth": 2}, ["The", " old", " dog", " chased", " a cat", " up the", " tree"]),
        (
            {"depth": 10**9},
            ["The", " old", " dog", " chased", " a", " cat", " up", " the", " tree"],
        ),
    ],
)
def test_phrases_by_depth(gpt2, parser, options, expected):
    text = "The old dog chased a cat up the tree"
    tokens = gpt2.tokenizer.encode(text)
    assert (
        groups(tokens, Segmenter("phrase", **options).spans(tokens, *parser.parse([text])))
        == expected
    )


def test_a_start_token_stands_alone_and_no_end_token_is_added(tiny_folders, parser):
    from cap_core import load_model

    text = 'knife_fight is a type of "'
    tokens = load_model(tiny_folders["llama"]).tokenizer.encode(text)
    assert tokens.pieces()[0] == "<s>"
    assert tokens.pieces()[-1] == ' "'
    for level in LEVELS:
        assert Segmenter(level).spans(tokens, *parser.parse([text]))[0] == (0, 1)


def test_random_spans_match_sizes_and_follow_the_seed(gpt2):
    tokens = gpt2.tokenizer.encode('knife_fight labrador is a type of "')
    draws = [Segmenter("random", seed=seed).spans(tokens) for seed in range(20)]
    for spans in draws:
        assert sorted(end - start for start, end in spans) == [1, 1, 1, 1, 1, 2, 3]
        assert spans[-1] == (9, 10)
    assert len(set(draws)) > 10
    assert Segmenter("random", seed=3).spans(tokens) == draws[3]


def test_a_callers_spans_are_completed():
    assert tile([[4, 6], (1, 3)], 7) == ((0, 1), (1, 3), (3, 4), (4, 6), (6, 7))
    assert tile([], 2) == tuple(pairwise(range(3)))


@pytest.mark.parametrize("spans", [[(0, 3), (2, 4)], [(2, 2)], [(-1, 1)], [(3, 9)], [(1,)]])
def test_bad_spans_are_named(spans):
    with pytest.raises(CapError, match=r"The span \["):
        tile(spans, 5)
