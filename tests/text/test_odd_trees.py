"""Trees as other treebanks and people write them."""

import shutil

import pytest

from cap_core import CapError
from cap_core.base.notices import listening
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import TREEBANK
from cap_core.corpora.treebank import parse_sentences, read_treebank
from cap_core.text.brackets import read_trees
from cap_core.text.typed_trees import is_bracketed, read_typed

TREE = "(S (NP (DT the) (NN dog)) (VP (VBZ barks)))"
CONLLU = "# sent_id = 1\n# text = Go (now)\n1\tGo\tgo\tVERB\tVB\t_\t0\troot\t_\t_\n"


def words(source):
    return [sentence.text.split(" ") for sentence in read_trees(source)]


def read(path):
    with listening() as heard:
        found = [found.sentence.text for found in read_treebank(path, list_skipped=True)]
    return found, [notice.text for notice in heard if notice.is_warning]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("(NP (CD 2\xa01/2) (NNS cups))", ["2\xa01/2", "cups"]),
        ("(NP (CD 1\xa0000\xa0000) (NNS cups))", ["1\xa0000\xa0000", "cups"]),
        (r"(S (UH hi) (SYM :\)))", ["hi", ":)"]),
        (r"(S (SYM :\() (SYM :\)))", [":(", ":)"]),
        (r"(S (UH hi) (SYM :\))", ["hi", ":\\"]),
        ("(S (SYM *) (CD 0) (X *really*))", ["*", "0", "*really*"]),
        (
            "( (IP-MAT (NP-SBJ *pro*) (CODE <P_1>) (VBD saide) (CP-THT (WNP-1 0) (C 0) (IP-SUB "
            "(NP-SBJ *T*-1) (NP *) (VBD came)))) (METADATA (YEAR 1470)) (ID CMMALORY,2.11))",
            ["saide", "came"],
        ),
    ],
)
def test_odd_leaves(source, expected):
    assert words(source) == [expected]


@pytest.mark.parametrize(
    "source",
    [
        f"<DOC>\n<DOCID>XIN 19</DOCID>\n<S ID=1>\n( {TREE} )\n</S>\n</DOC>",
        f"<S ID=1>{TREE}</S>",
        f"# sent_id = 1\n# text = the dog (barks)\n{TREE}",
        f"( {TREE} (ID A,1.1))",
        TREE.replace("(", "[").replace(")", "]"),
    ],
)
def test_wrappers_change_nothing_in_a_file_or_a_folder(tmp_path, source):
    (tmp_path / "a.fid").write_text(source)
    for path in (tmp_path, tmp_path / "a.fid"):
        assert [found.sentence for found in read_treebank(path)] == list(read_trees(TREE))


def test_words_with_lemmas_are_named():
    with pytest.raises(CapError, match="lemma, as in AnCora"):
        words("(sn (da0fs0 la el) (ncfs000 niña niña))")


def test_every_skipped_file_is_listed(tmp_path):
    bank = tmp_path / "bank"
    bank.mkdir()
    files = {"a.mrg": TREE, "a.conllu": CONLLU, "b.psd": TREE, "c.mrg": "", "d.xml": "<?xml ?>"}
    for name, text in files.items():
        (bank / name).write_text(text)
    shutil.make_archive(str(bank), "zip", tmp_path, "bank")
    for path in (bank, tmp_path / "bank.zip"):
        found, [warning] = read(path)
        assert found == ["the dog barks"]
        assert "a.conllu (CoNLL-U), b.psd (not .mrg" in warning
        assert "c.mrg (no bracketed trees), d.xml (XML)" in warning


def test_a_file_of_the_wrong_kind_is_named(tmp_path):
    (tmp_path / "a.txt").write_text(CONLLU)
    for path in (tmp_path, tmp_path / "a.txt"):
        with pytest.raises(CapError, match=r"a.txt \(CoNLL-U\)"):
            read(path)
    with pytest.raises(CapError, match="is CoNLL-U"):
        list(parse_sentences(tmp_path / "a.txt", None))
    (tmp_path / "a.txt").write_text(TREE)
    with pytest.raises(CapError, match="--treebank"):
        list(parse_sentences(tmp_path / "a.txt", None))


def test_masked_sentences_are_left_out_and_counted(tmp_path):
    blank = "(S (VB Fill) (NN ____) (RP in))"
    (tmp_path / "a.mrg").write_text("(S (DT ___) (NN ____) (. .))" * 2 + blank)
    found, [warning] = read(tmp_path)
    assert found == ["Fill ____ in"]
    assert "masked as ____: 2." in warning


def test_the_sample_is_whole_and_raises_no_alarm():
    with listening() as heard:
        sentences = [found.sentence.text for found in read_treebank(fetch(TREEBANK).path)]
    assert (len(sentences), sum(s.count(" ") + 1 for s in sentences), heard) == (3914, 94_084, [])


@pytest.mark.parametrize("brackets", ["()", "[]"])
@pytest.mark.parametrize("case", [str.lower, str])
def test_a_typed_tree_in_any_case_or_bracket(brackets, case):
    typed = case(TREE).translate(str.maketrans("()", brackets))
    assert read_typed(typed, None) == tuple(read_trees(TREE))


@pytest.mark.parametrize(
    "typed",
    ["[S [NP the dog] [VP barks]]", "[[the dog] [ate it]]", "(NP the dog)", "[a [old man]]"],
)
def test_a_typed_tree_without_tags_gets_a_message(typed):
    with pytest.raises(CapError):
        read_typed(typed, None)


@pytest.mark.parametrize("text", ["(Mostly) harmless (really)", "[sic] he said", "(I think so)"])
def test_a_sentence_may_start_with_a_bracket(text):
    assert not is_bracketed(text)
