"""Finding a phrase in a sentence, and what is left of the sentence without it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cap_core import CapError
from cap_core.literalness.typed import read_lines
from cap_core.literalness.uses import REACH, Finder, words_of


@pytest.mark.parametrize(
    ("phrase", "sentence", "found", "context"),
    [
        ("spill the beans", "She spilled the beans today.", "spilled the beans", "She today."),
        ("take place", "It TOOK PLACE at noon", "TOOK PLACE", "It at noon"),
        ("night owl", "Two night-owls met", "night owls", "Two met"),
        ("spill the beans", "He spills all the beans now", "spills the beans", "He all now"),
        ("spill the beans", "The day the beans were spilled", "spilled the beans", "The day were"),
        ("red tape", "Red tape, and more red tape here", "Red tape", ", and more here"),
        ("red tape", "A bored taper burns", "", "A bored taper burns"),
    ],
)
def test_a_phrase_is_found_in_any_form_and_taken_out(phrase, sentence, found, context):
    use = Finder([phrase]).use(phrase, sentence)
    assert " ".join(use.sentence[a:b] for a, b in use.places) == found
    assert use.context == context


def test_scripts_without_spaces_or_with_marks():
    assert Finder(["吃醋"], "none").use("吃醋", "他又吃醋了").context == "他又 了"
    assert words_of("हिन्दी भाषा") == ["हिन्दी", "भाषा"]
    with pytest.raises(CapError, match=r"Choose none, or from: .*de, "):
        Finder([], "German")


@given(st.integers(0, 120), st.integers(0, 120))
def test_a_long_text_is_read_around_its_phrase(before, after):
    text = " ".join(["x"] * before + ["red tape"] + ["y"] * after)
    use = Finder(["red tape"], "none").use("red tape", text)
    assert use.context.split() == ["x"] * min(before, REACH) + ["y"] * min(after, REACH)
    assert [use.sentence[a:b] for a, b in use.places] == ["red", "tape"]


def test_typed_lines_are_phrases_or_sentences(parser):
    text = " red tape \n\nA [night owl] came.\nThey drank orange juice and faced the music."
    asked = list(read_lines(text, lambda line: parser.parse([line])[0]))
    assert asked[:2] == [("red tape", ()), ("night owl", ("A night owl came.",))]
    assert [p for p, _ in asked[2:]] == ["drank orange juice", "orange juice", "faced the music"]
