"""How the lines of one box are read."""

import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cap_core.literalness.typed import read_lines

PROVERB = "A bird in the hand is worth two in the bush"
PARAGRAPH = (
    "Maya had been burning the midnight oil for weeks, and the red tape at the town hall was the "
    "last straw. Dr. Alder came on Friday, and then he kicked the bucket."
)


def read(text, mode="auto"):
    return [(each.kind, list(each.asked) or each.text) for each in read_lines(text, mode)]


def alone(*phrases):
    return [(phrase, ()) for phrase in phrases]


@pytest.mark.parametrize(
    "line",
    ["red tape", PROVERB, "keep [pron] word", "lock, stock and barrel", "make short work of sth."],
)
def test_a_phrase_is_taken_whole(line):
    assert read(f" {line} \n") == [("phrase", alone(line))]


@pytest.mark.parametrize("line", ["I don't think so.", PARAGRAPH, "It was red tape [sic].[1]"])
def test_sentences_are_running_text(line):
    assert read(line) == [("text", line)]


def test_commas_make_a_list():
    assert read("red tape, night owl") == [("list", alone("red tape", "night owl"))]
    assert read("1. easy come, easy go\n- red tape; night owl, car park,") == [
        ("phrase", alone("easy come, easy go")),
        ("list", alone("red tape", "night owl", "car park")),
    ]


def test_a_tab_or_brackets_give_a_phrase_its_sentence():
    assert read("night owl\tTom is a night owl.\nA [night owl] hates [red tape] [sic].") == [
        ("tab", [("night owl", ("Tom is a night owl.",))]),
        (
            "brackets",
            [
                ("night owl", ("A [night owl] hates red tape [sic].",)),
                ("red tape", ("A night owl hates [red tape] [sic].",)),
            ],
        ),
    ]


@pytest.mark.parametrize("width", [40, 60, 80, 150])
def test_wrapped_text_is_read_in_whole_sentences(width):
    readings = read(f"red tape\n{textwrap.fill(PARAGRAPH, width)}\nnight owl")
    assert [kind for kind, _ in (readings[0], readings[-1])] == ["phrase", "phrase"]
    assert " ".join(text for _, text in readings[1:-1]) == PARAGRAPH
    assert all(text.endswith(".") for _, text in readings[1:-1])


def test_a_list_of_long_phrases_is_not_joined():
    lines = [PROVERB, "let the cat out of the bag", "Break a leg!", "Every cloud has a lining."]
    assert [kind for kind, _ in read("\n".join(lines))] == ["phrase", "phrase", "phrase", "text"]


def test_the_reading_can_be_chosen():
    lines = [f"{PROVERB}.", "no pain, no gain, no glory"]
    assert read("\n".join(lines), "phrases") == [("phrase", alone(line)) for line in lines]
    assert read("He [kicked the]\nbucket", "text") == [("text", "He [kicked the] bucket")]


@given(st.lists(st.sampled_from(["red tape", PROVERB, "[a b]", *" \t\n\n,.[]"])).map("".join))
def test_every_line_is_accounted_for_once(typed):
    typed = f"x{typed}"
    covered = [n for each in read_lines(typed) for n in range(each.first_line, each.last_line + 1)]
    assert covered == [n for n, line in enumerate(typed.splitlines(), 1) if line.strip()]
