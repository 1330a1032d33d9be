import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cap_core import CapError
from cap_core.parsers.by_name import get_parser
from cap_core.parsers.given import align_parse
from cap_core.text.tree import at_depth

DOG = "(S (NP (DT The) (NN dog)) (VP (VBD barked)))"
CAT = "(S (NP (DT A) (NN cat)) (VP (VBD left)) (. .))"
TYPE = "(S (NP (NN oak)) (VP (VBZ is) (NP (NP (DT a) (NN type)) (PP (IN of)))))"


def pieces(text, parse, depth=1):
    return [text[node.start : node.end] for node in at_depth(parse, depth)]


@pytest.mark.parametrize(
    ("text", "brackets", "expected"),
    [
        (" The  dog\nbarked ", DOG, ["The  dog", "barked"]),
        ("The dog barked?!", DOG, ["The dog", "barked", "?", "!"]),
        ("A cat left. The dog barked", CAT + DOG, ["A cat", "left", ".", "The dog", "barked"]),
        ('oak is a type of "', TYPE, ["oak", 'is a type of "']),
        ('oak is a type of "', f"{TYPE[:-1]} (`` ``))", ["oak", "is a type of", '"']),
        ("dog.", "(NN dog)", ["dog", "."]),
        ('"Go"', "(S (`` ``) (VB Go) ('' ''))", ['"', "Go", '"']),
        ("“Don’t”", "(S (`` ``) (VB Do) (RB n't) ('' ''))", ["“", "Do", "n’t", "”"]),
        ("(a)—b", "(X (X -LRB-) (X a) (X -RRB-) (: --) (X b))", ["(", "a", ")", "—", "b"]),
        ("cafe\u0301 中文", "(NP (NN café) (X 中) (X 文))", ["cafe\u0301", "中", "文"]),
        ("Go", "(ROOT (S (NP (-NONE- *)) (VP (VB Go))))", ["Go"]),
    ],
)
def test_trees_lie_over_the_text_as_typed(text, brackets, expected):
    parse = align_parse(text, brackets)
    assert pieces(text, parse) == expected
    assert "".join(pieces(text, parse, 99)) == "".join(text.split())


@pytest.mark.parametrize(
    ("text", "brackets", "message"),
    [
        ("The cow mooed", DOG, "has 'dog' where the text has 'cow'"),
        ("the dog barked", DOG, "has 'The' where the text has 'the'"),
        ("The dog bark", DOG, "has 'barked' where the text has 'bark'"),
        ("The dog barked twice.", DOG, "ends before 'twice.'"),
        ("The dog ", DOG, "goes on with 'barked'"),
        ('"', "(X (X ') (X '))", "where the text has '\"'"),
        ("dog", " ", "has no words"),
        ("dog", "(NP (NN dog)", "line 1: .* missing a closing bracket"),
    ],
)
def test_the_first_difference_is_named(text, brackets, message):
    with pytest.raises(CapError, match=message):
        align_parse(text, brackets)


@given(st.lists(st.tuples(st.text("abé中'\".", min_size=1), st.text(" \n\xa0")), min_size=1))
def test_any_spacing_gives_the_same_words(spaced):
    text = "".join(word + gap for word, gap in spaced)
    parse = align_parse(text, f"(S {' '.join(f'(X {word})' for word, _ in spaced)})")
    assert pieces(text, parse) == [word for word, _ in spaced]


def test_a_file_of_trees_is_a_parser(tmp_path):
    (tmp_path / "own.mrg").write_text(f"(NP (DT The) (NN dog))\n{DOG}\n{CAT}\n{TYPE}\n")
    parser = get_parser(f"trees:{tmp_path / 'own.mrg'}")
    texts = ['oak is a type of "', "A cat left.  The dog barked!"]
    assert parser.parse(texts) == [align_parse(texts[0], TYPE), align_parse(texts[1], CAT + DOG)]
    for missing in ("A cow left.", "The dog barked twice", "..."):
        with pytest.raises(CapError, match=f"own.mrg has no tree for '{missing}'"):
            parser.parse([missing])


def test_the_name_follows_the_trees_and_not_the_path(tmp_path):
    first, second = tmp_path / "first.mrg", tmp_path / "second.mrg"
    first.write_text(DOG)
    second.write_text(DOG)
    before = get_parser(f"trees:{first}")
    assert before is get_parser(f"trees:{first}")
    assert before.name == get_parser(f"trees:{second}").name
    first.write_text(CAT)
    assert before.name != get_parser(f"trees:{first}").name


@pytest.mark.parametrize(
    ("content", "message"),
    [(None, "Cannot read"), ("", "holds no trees"), ("\nThe dog", "own.mrg, line 2")],
)
def test_a_bad_file_of_trees(tmp_path, content, message):
    if content is not None:
        (tmp_path / "own.mrg").write_text(content)
    with pytest.raises(CapError, match=message):
        get_parser(f"trees:{tmp_path / 'own.mrg'}")


@pytest.mark.parametrize("name", ["", "stanza", "spacy:large", "trees", "trees:", "benepar:"])
def test_an_unknown_parser(name):
    with pytest.raises(
        CapError, match=r"Choose from: spacy, .*benepar|No spaCy pipeline is called"
    ):
        get_parser(name)


def test_the_default_parser_is_spacy(parser):
    assert get_parser() is parser


def test_naming_the_parsers_imports_none_of_their_libraries():
    code = "import sys, cap_core.parsers.by_name; print({'spacy', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
