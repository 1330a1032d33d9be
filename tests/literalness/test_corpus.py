"""Finding sentences in a user's corpus."""

import bz2
import gzip
import json
import lzma
import textwrap
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cap_core import CapError
from cap_core.base.notices import listening
from cap_core.literalness import corpus
from cap_core.literalness.inflections import spellings_of
from cap_core.literalness.uses import Finder

FOUND = {
    "spill the beans": ["In the end Dr. Alder Spilt the beans to the police."],
    "café society": ["All of CAFÉ SOCIETY came to see the play."],
    "red tape": ["So much red-tape slows the work down."],
    "pull someone's leg": ["They were only pulling my aunt’s leg."],
    "ask out": ["He wanted to ask her out [sic] that night."],
    "black sheep": [],
}
SENTENCES = [
    "It rained.",
    *(sentence for found in FOUND.values() for sentence in found),
    "He was a bored taper of boxes.",
    "Red tape!",
    "It was all red.",
    "Tape was on every one of the boxes.",
    "The blacksmith sold his sheep at the market.",
    "So much red-tape slows the work down.",
]
TEXT = " ".join(SENTENCES) + "\n"
JSON_LINES = "".join(json.dumps({"id": "a", "text": text}) + "\n" for text in SENTENCES)


def find(path, phrases=FOUND, language="en", n=5):
    found = corpus.find_uses(path, list(phrases), Finder(language), n)
    return {phrase: [use.sentence for use in uses] for phrase, uses in found.items()}


SAVED = {
    "plain": TEXT.encode(),
    "windows": "\r\n".join(SENTENCES).encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "wrapped": textwrap.fill(TEXT, 31, break_on_hyphens=False).encode(),
    "indented": textwrap.fill(TEXT, 48, subsequent_indent=" " * 12).encode(),
    "no-break spaces": TEXT.replace(" ", "\u00a0").encode(),
    "decomposed": unicodedata.normalize("NFD", TEXT).encode(),
    "numbered": "".join(f"{n}\t{text}\n" for n, text in enumerate(SENTENCES)).encode(),
    "gzip": gzip.compress(TEXT.encode()),
    "bzip2": bz2.compress(TEXT.encode()),
    "xz": lzma.compress(TEXT.encode()),
    "json lines": JSON_LINES.encode(),
    "packed json lines": gzip.compress(JSON_LINES.encode()),
}


@pytest.mark.parametrize("saved", SAVED)
def test_whole_distinct_sentences_are_found_however_the_file_was_saved(saved, tmp_path):
    (tmp_path / "corpus").write_bytes(SAVED[saved])
    assert find(tmp_path / "corpus") == FOUND


@pytest.mark.parametrize("end", ["", "."])
def test_a_lower_case_file_has_a_sentence_on_each_line(tmp_path, end):
    (tmp_path / "a.txt").write_text("".join(f"{s[:-1].lower()}{end}\n" for s in SENTENCES), "utf-8")
    lowered = {p: [s[:-1].lower() + end for s in found] for p, found in FOUND.items()}
    assert find(tmp_path / "a.txt") == lowered


def test_quotations_do_not_join_the_sentences_between_them(tmp_path):
    talk = '"It is a long way to the next town," she said to him. ' * 9
    for shift in range(0, 60, 7):
        (tmp_path / "a.txt").write_text(
            f"{talk}It{'.' * shift}. Is red tape bad? No. {talk}", "utf-8"
        )
        assert find(tmp_path / "a.txt", ["red tape"]) == {"red tape": ["Is red tape bad?"]}


@settings(max_examples=25)
@given(st.integers(0, 7000))
def test_a_phrase_is_found_wherever_the_file_is_cut_into_blocks(tmp_path_factory, before):
    file = tmp_path_factory.getbasetemp() / "cut.txt"
    file.write_text(" " * before + TEXT + "Ünd. " * 1500, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(corpus, "_BLOCK", 1500)
        assert find(file) == FOUND


def test_only_the_first_sentences_are_kept(tmp_path):
    sentences = [f"There was red tape in room {n}." for n in range(9)]
    (tmp_path / "a.txt").write_text(" ".join(sentences))
    assert find(tmp_path / "a.txt", ["red tape"], n=3) == {"red tape": sentences[:3]}


@pytest.mark.parametrize(
    ("language", "phrase", "sentence"),
    [
        ("de", "den Atem anhalten", "Alle Leute hielten den Atem an."),
        ("de", "Schwein haben", "Da hatte er wirklich Schwein."),
        ("de", "ins Gras beißen", "Die Kuh biss ins Gras und kaute."),
        ("zh", "吃醋", "他今天又吃醋了。"),
    ],
)
def test_other_languages(tmp_path, language, phrase, sentence):
    (tmp_path / "a.txt").write_text(f"Nichts.\n{sentence}\nNichts.", encoding="utf-8")
    assert find(tmp_path / "a.txt", [phrase], language) == {phrase: [sentence]}


def test_words_with_thousands_of_forms_are_looked_for_by_their_stems(tmp_path):
    sentences = ["Rapora hızlıca bir göz attı.", "Yarın dosyalara göz atacağız."]
    (tmp_path / "a.txt").write_text("\n".join([*sentences, "At çok hızlı koştu."]), "utf-8")
    assert find(tmp_path / "a.txt", ["göz atmak"], "tr") == {"göz atmak": sentences}
    forms, starts = spellings_of(["atmak"], "tr")["atmak"]
    assert not forms
    assert len(starts) < 5


def test_a_folder_is_read_through_links_and_names_what_it_leaves(tmp_path):
    folder, elsewhere = tmp_path / "corpus", tmp_path / "elsewhere"
    folder.mkdir()
    elsewhere.mkdir()
    (elsewhere / "a.txt").write_text(TEXT, encoding="utf-8")
    (elsewhere / "loop").symlink_to(folder)
    (folder / "linked").symlink_to(elsewhere)
    (folder / "b.html").write_text("<p>The black sheep came home at last.</p>")
    (folder / ".hidden").write_text("The black sheep came home at last.")
    with listening() as heard:
        assert find(folder) == FOUND
    assert ["b.html" in told.text for told in heard if told.is_warning] == [True]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.csv.gz", gzip.compress(b"id,text"), r"a\.csv\.gz is a \.csv file"),
        ("a.jsonl", b'{"text": "a"}\n{"title": "b"}', "Line 2 of .* Its fields are 'title'"),
        ("a.json", b'[\n{"text": "a"}\n]', "Line 1 of .* not a JSON object"),
        ("a.txt", TEXT.encode("cp1252"), r"a\.txt has letters that are not in UTF-8"),
        ("a.xz", lzma.compress(TEXT.encode())[:-20], r"Cannot read .*a\.xz"),
    ],
)
def test_a_corpus_that_cannot_be_read_is_refused_by_name(tmp_path, name, data, cause):
    with pytest.raises(CapError, match="holds no plain text"):
        find(tmp_path)
    with pytest.raises(CapError, match="no corpus at"):
        find(tmp_path / name)
    (tmp_path / name).write_bytes(data)
    with pytest.raises(CapError, match=cause):
        find(tmp_path / name)
