import shutil
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cap_core import CapError
from cap_core.corpora.treebank import parse_sentences, read_treebank
from cap_core.text.brackets import read_trees
from cap_core.text.tree import walk
from cap_core.text.typed_trees import read_typed

FIRST = "(S (NP-SBJ (DT The) (NN café)) (VP (VBZ opens)) (. .))"
SECOND = "(S (NP-SBJ (PRP It)) (VP (VBD closed)))"
CLEAN = f"( {FIRST} )\n( {SECOND} )\n"


def sentences(path):
    return [found.sentence for found in read_treebank(path)]


def test_empty_elements_go_with_the_nodes_they_leave_empty():
    [sentence] = read_trees("( (S (NP-SBJ (-NONE- *)) (VP (VB Go))) (. .))")
    assert sentence.text == "Go ."
    assert [node.label for node in walk(sentence.tree)] == ["ROOT", "S", "VP", "VB", "."]


def test_escapes_are_undone_and_indices_stripped():
    tree = r"(NP-SBJ-1=2 (-LRB- -LRB-) (CD 1\/2) (CD 0) (-NONE- 0) (X *x*) (-RRB- -RRB-))"
    [sentence] = read_trees(tree)
    assert (sentence.text, sentence.tree.label) == ("( 1/2 0 *x* )", "NP-SBJ")


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(" (VP", "\n\n  (VP").encode(),
        CLEAN.replace("\n", " ").encode(),
        f"(ROOT {FIRST})\n(TOP {SECOND})".encode(),
        f"{FIRST}{SECOND}".encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        f"*x*x*x*x*x*\n*x*  Copyright (C) 1995  *x*\n\n{CLEAN}".encode(),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, saved):
    (tmp_path / "trees.txt").write_bytes(saved)
    assert sentences(tmp_path / "trees.txt") == list(read_trees(CLEAN))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{CLEAN}( {FIRST}\n{CLEAN}", "line 3: the tree that starts here is missing a closing"),
        (f"{CLEAN}\n{FIRST[:-1]}", "line 4: the tree that starts here is missing a closing"),
        (f"{FIRST}\n{FIRST[:-1]}\n{SECOND}\n", "line 2: the tree that starts here is missing"),
        (f"{FIRST}\n{SECOND})", "line 2: '.' is outside any tree"),
        ("(NP the (NN dog))", "line 1: a bracket is missing"),
        ("(S " * 300, "line 1: the tree is over 200 levels deep"),
        ("(S " + "(NN a) " * 500 + ")", "line 1: the tree is over 400 words"),
    ],
)
def test_a_broken_tree_is_named_by_file_and_line(tmp_path, text, message):
    (tmp_path / "a.mrg").write_text(CLEAN, encoding="utf-8")
    (tmp_path / "b.mrg").write_text(text, encoding="utf-8")
    with pytest.raises(CapError, match=f"b.mrg, {message}"):
        sentences(tmp_path)


def test_a_folder_anywhere_and_its_zip_give_the_same_trees(tmp_path):
    folder = tmp_path / "my bank"
    for name in ("wsj/00/b.mrg", "brown/a.MRG", "wsj/00/b.prd", ".hidden/c.mrg"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(CLEAN, encoding="utf-8")
    (folder / "README").write_text("Trees (in brackets).")
    found = list(read_treebank(folder))
    assert [(s.file, s.number) for s in found] == [
        (file, number) for file in ("brown/a.MRG", "wsj/00/b.mrg") for number in (0, 1)
    ]
    archive = tmp_path / "my bank.zip"
    shutil.make_archive(str(folder), "zip", tmp_path, "my bank")
    assert zipfile.is_zipfile(archive)
    assert list(read_treebank(archive)) == found


def test_what_holds_no_trees_is_explained(tmp_path):
    with pytest.raises(CapError, match="Cannot read"):
        sentences(tmp_path / "absent")
    (tmp_path / "plain.txt").write_text("The dog barks.")
    for path in (tmp_path, tmp_path / "plain.txt"):
        with pytest.raises(CapError, match="--sentences"):
            sentences(path)


@given(st.lists(st.sampled_from(["(", ")", "NP", "-NONE-", "a", " ", "\n", "*x*", "-1"])))
def test_any_text_gives_trees_that_slice_their_words_or_a_line(parts):
    try:
        read = list(read_trees("".join(parts)))
    except CapError as error:
        assert str(error).startswith("line ")
        return
    for sentence in read:
        leaves = [sentence.text[n.start : n.end] for n in walk(sentence.tree) if not n.children]
        assert leaves == sentence.text.split(" ")


def test_plain_sentences_go_through_the_parser(tmp_path, parser):
    (tmp_path / "s.txt").write_bytes(b"\xef\xbb\xbfIt rains.  We can't go.\r\n\r\nHello\r\n")
    found = list(parse_sentences(tmp_path / "s.txt", parser))
    assert [s.sentence.text for s in found] == ["It rains .", "We ca n't go .", "Hello"]
    assert [child.label for child in found[0].sentence.tree.children] == ["NP", "VP", "."]


def test_typed_text_is_a_tree_only_if_it_looks_like_one(parser):
    assert read_typed(FIRST, None) == tuple(read_trees(FIRST))
    assert read_typed("(Mostly) harmless", None) is None
    assert read_typed("(Mostly) harmless", parser)[0].text == "( Mostly ) harmless"
    for text, message in (("dog", "two words"), ("a " * 61, "limit is 60"), (FIRST[:-1], "line 1")):
        with pytest.raises(CapError, match=message):
            read_typed(text, parser)
