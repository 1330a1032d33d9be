"""Finding sentences in a user's corpus."""

import gzip
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cap_core import CapError
from cap_core.base.notices import listening
from cap_core.literalness import corpus
from cap_core.literalness.uses import Finder

PHRASES = ["spill the beans", "café society", "red tape"]
FOUND = {
    "spill the beans": ["In the end she Spilled the beans to the police."],
    "café society": ["All of CAFÉ SOCIETY came to see the play."],
    "red tape": ["So much red-tape slows the work down."],
}
TEXT = (
    "It rained. In the end she Spilled the\nbeans to the police. He was a bored taper of boxes.\n"
    "All of CAFÉ SOCIETY came to see the play. So much red-tape slows the work down. Red tape!\n"
    "It was all red. Tape was on every one of the boxes. So much red-tape slows the work down.\n"
)


def find(path, n=5):
    return corpus.find_sentences(path, PHRASES, Finder(PHRASES), n)


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode(),
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        unicodedata.normalize("NFD", TEXT).encode(),
        gzip.compress(TEXT.encode(), mtime=0),
    ],
    ids=["plain", "windows", "decomposed", "gzip"],
)
def test_whole_distinct_sentences_are_found_however_the_file_was_saved(data, tmp_path):
    (tmp_path / "corpus").write_bytes(data)
    assert find(tmp_path / "corpus") == FOUND


@given(st.integers(0, 2500))
def test_a_phrase_is_found_wherever_the_file_is_cut_into_chunks(tmp_path_factory, before):
    file = tmp_path_factory.getbasetemp() / "cut.txt"
    file.write_text("\n" * before + TEXT + "Ünd. " * 500, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch, listening() as heard:
        patch.setattr(corpus, "_CHUNK", 1500)
        assert find(file) == FOUND
    assert not heard


def test_a_folder_says_what_it_could_not_read(tmp_path):
    (tmp_path / "part").mkdir()
    (tmp_path / "part" / "a.txt").write_bytes(TEXT.encode("cp1252"))
    (tmp_path / "b.txt").write_bytes(TEXT.encode("utf-16"))
    with listening() as heard:
        assert find(tmp_path) == FOUND | {"café society": []}
    garbled, skipped = (told.text for told in heard if told.is_warning)
    assert "a.txt" in garbled
    assert "b.txt" in skipped


def test_a_corpus_that_cannot_be_read_is_refused(tmp_path):
    with pytest.raises(CapError, match="holds no files"):
        find(tmp_path)
    with pytest.raises(CapError, match="no corpus at"):
        find(tmp_path / "cut.gz")
    (tmp_path / "cut.gz").write_bytes(gzip.compress(TEXT.encode())[:-20])
    with pytest.raises(CapError, match=r"Cannot read .*cut\.gz"):
        find(tmp_path / "cut.gz")
