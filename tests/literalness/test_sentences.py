"""Cutting text into sentences, in memory and from a file."""

import gzip
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cap_core import CapError
from cap_core.literalness import sentences
from cap_core.literalness.sentences import LONGEST_SENTENCE, read_sentences, sentence_spans

STORY = [
    "Dr. Alder met Mr. J. Smith in London on a wet Monday in March.",
    "“Is it all red tape?” she asked him over the café’s noise.",
    "It cost $3.50 in the end, which was more than Anne had hoped.",
    "Nobody spilled the beans about it to the local police!",
]


def cut(text, language="en"):
    return [" ".join(text[start:end].split()) for start, end in sentence_spans(text, language)]


@pytest.mark.parametrize(
    "text",
    [
        " ".join(STORY),
        "\r\n".join(STORY),
        "\n \n".join(STORY),
        " ".join(STORY).replace(" ", "\u00a0"),
        *(textwrap.fill(" ".join(STORY), width) for width in (25, 40, 72)),
        textwrap.indent(textwrap.fill(" ".join(STORY), 30), "\t").replace("\n", "\r\n"),
    ],
)
def test_sentences_are_whole_in_any_layout(text):
    assert cut(text) == STORY


@pytest.mark.parametrize("end", ["", ".", " ."])
def test_a_lower_case_file_has_a_sentence_on_each_line(end):
    lines = [f"the cat sat on the mat{end}", f"red tape held it up{end}", f"so did i{end}"] * 2
    assert cut("\n".join(lines)) == lines


def test_a_heading_is_not_part_of_the_next_sentence():
    assert cut(f"Red tape\n{STORY[0]}\n\nPart two\n\n{STORY[1]}") == [
        "Red tape",
        STORY[0],
        "Part two",
        STORY[1],
    ]


def test_other_languages():
    assert cut("Am 3. Mai kam z. B. Dr. Alt. Er ging.", "de")[1] == "Er ging."
    assert cut("他又吃醋了。我们走吧！", "zh") == ["他又吃醋了。", "我们走吧！"]


def test_a_long_quotation_is_cut_into_its_sentences():
    assert cut('"' + f"{STORY[0]} " * 40 + '"')[1:39] == [STORY[0]] * 38


@given(st.lists(st.sampled_from([*'aB.?"( \t\n\r\u00a0😀', "word " * 150, "x" * 700])).map("".join))
def test_every_letter_is_in_one_sentence_of_bounded_length(text):
    spans = sentence_spans(text)
    assert "".join("".join(text[a:b].split()) for a, b in spans) == "".join(text.split())
    assert all(0 < b - a <= LONGEST_SENTENCE for a, b in spans)


@pytest.mark.parametrize("between", [" ", "\r\n"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_read_in_blocks_as_if_whole(tmp_path, monkeypatch, between, encoding):
    monkeypatch.setattr(sentences, "_BLOCK", 777)
    text, told = between.join(STORY * 60), []
    (tmp_path / "a.txt").write_bytes(text.encode(encoding))
    read = list(read_sentences(tmp_path / "a.txt", "en", lambda *state: told.append(state)))
    assert [sentence for _, sentence in read] == STORY * 60
    assert all(text.startswith(sentence, start) for start, sentence in read)
    assert told[0][1] < told[-1][1] == told[-1][2]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.txt", "café".encode("cp1252"), "not in UTF-8"),
        ("a.txt", b"<!DOCTYPE html><p>Red tape", "web page"),
        ("a.txt", b'{"text": "Red tape"}', "JSON"),
        ("a.txt", b"PK\3\4\0\0", "binary"),
        ("a.CSV", b"id,text", r"\.csv file"),
        ("a.gz", gzip.compress(b"Red tape. " * 99)[:-12], "Cannot read"),
    ],
)
def test_what_is_not_text_is_refused_by_name(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(CapError, match=cause) as caught:
        list(read_sentences(tmp_path / name))
    assert name in str(caught.value)
