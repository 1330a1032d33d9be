"""Spans follow their words to a corrected prompt, or to another model's tokens."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cap_core.text.segment import Segmenter
from cap_core.text.span_transfer import carried

WORDS = ["red", "herring", "Eiffel", "labrador", "knife_fight", "žena", "中文", "$5", "don't"]


def pooled_after(tokenizer, old, words, new, new_tokenizer=None):
    source, to = tokenizer.encode(old), (new_tokenizer or tokenizer).encode(new)
    start = old.index(words)
    spans = Segmenter("given").spans(source, given=[(start, start + len(words))])
    return ["".join(to.pieces()[a:b]).strip() for a, b in carried(spans, source, to) if b - a > 1]


@pytest.mark.parametrize(
    ("new", "pooled"),
    [
        ("It was a red herring, he said", ["red herring"]),
        ("It is a red herrings of", ["red herrings"]),
        ("It is a redherring of", ["redherring"]),
        ("It is a red old herring of", ["red old herring"]),
        ("It is a red flag of", []),
        ("Nothing is the same", []),
    ],
)
def test_a_span_follows_a_correction_but_not_a_replacement(gpt2, new, pooled):
    assert pooled_after(gpt2.tokenizer, "It is a red herring of", "red herring", new) == pooled


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.permutations(WORDS), st.sampled_from(["", "So, ", "A\n\n"]))
def test_a_span_keeps_its_text_after_new_words_and_a_start_token(gpt2, words, before):
    old, span = " ".join(words), " ".join(words[2:4])
    started = gpt2.tokenizer.framed("on")
    assert span in pooled_after(gpt2.tokenizer, old, span, before + old, started)
