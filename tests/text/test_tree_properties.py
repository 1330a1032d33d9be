"""Bracketed trees against NLTK, and damaged ones through everything that takes a tree."""

from contextlib import suppress

import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cap_core import CapError
from cap_core.composition.phrases import phrases_of
from cap_core.parsers.given import GivenParser, align_parse
from cap_core.pooling.options import CapSettings
from cap_core.text.brackets import MAX_DEPTH, MAX_WORDS, read_trees
from cap_core.text.prompts import Template
from cap_core.text.target_spacing import continuation
from cap_core.text.tree import at_depth, leaves, sentence_of
from cap_core.text.typed_trees import read_typed

WORDS = st.sampled_from(["a", "Dog", "0", "*x*", "é", "中", "🙂", "''", ".", "{}", "\\", "-1"])
LEAVES = st.builds(nltk.Tree, st.sampled_from(["NN", "CD", ".", "-LRB-"]), st.tuples(WORDS))
LABELS = st.sampled_from(["S", "NP", "VP"])
TREES = st.recursive(
    LEAVES, lambda trees: st.builds(nltk.Tree, LABELS, st.lists(trees, min_size=1)), max_leaves=12
)
GAPS = st.sampled_from([" ", "\n", "\n\n\t", "\xa0"])
PIECES = st.sampled_from(["(", ")", "()", " ", "\n", "-NONE-", "ROOT", "*x*", "-1", "=", "\0", "A"])


def written(tree, gap=" "):
    return tree.pformat(margin=10**6).replace(" ", gap)


def as_nltk(node, text):
    children = [as_nltk(child, text) for child in node.children]
    return nltk.Tree(node.label, children or [text[node.start : node.end]])


@given(st.lists(TREES, max_size=3), GAPS)
def test_what_nltk_writes_is_read_back(trees, gap):
    read = list(read_trees(gap.join(written(tree, gap) for tree in trees)))
    assert [as_nltk(sentence.tree, sentence.text) for sentence in read] == trees


@given(TREES)
def test_phrases_are_the_nodes_of_nltks_normal_form(tree):
    [sentence] = read_trees(written(tree))
    tree.chomsky_normal_form()
    binary = tree.subtrees(lambda node: len(node) == 2)
    assert [(phrase.left, phrase.right) for phrase in phrases_of(sentence)] == [
        tuple(" ".join(child.leaves()).lower() for child in node) for node in binary
    ]


@given(TREES, st.sampled_from(["", " ", " \n"]), st.text(" .\"'?", max_size=5))
def test_a_tree_lies_over_its_words_and_any_last_marks(tree, gap, marks):
    text = gap.join(tree.leaves())
    [aligned] = align_parse(text, written(tree))
    assert [sentence_of(text, aligned)] == list(read_trees(written(tree)))
    parse = align_parse(text + marks, written(tree))
    for depth in (0, 1, 2, 99):
        pieces = [(text + marks)[node.start : node.end] for node in at_depth(parse, depth)]
        assert "".join("".join(pieces).split()) == "".join((text + marks).split())


@given(TREES, st.lists(st.tuples(st.integers(0, 60), st.integers(0, 3), PIECES), max_size=3))
def test_a_damaged_tree_is_refused_or_is_whole(tree, edits):
    source = written(tree)
    for at, length, piece in edits:
        source = source[:at] + piece + source[at + length :]
    with suppress(CapError):
        read_typed(source, None)
    with suppress(CapError):
        align_parse(" ".join(tree.leaves()), source)
    with suppress(CapError):
        for sentence in read_trees(source):
            words = [sentence.text[leaf.start : leaf.end] for leaf in leaves(sentence.tree)]
            assert words == sentence.text.split(" ")
            assert len(list(phrases_of(sentence))) == len(words) - 1


@given(st.sets(st.text("ab", min_size=1, max_size=4), min_size=1), st.text("ab", min_size=1))
def test_a_file_gives_the_longest_tree_that_starts_the_text(tmp_path_factory, words, text):
    path = tmp_path_factory.getbasetemp() / "words.mrg"
    path.write_text("".join(f"(X {word})" for word in sorted(words)), encoding="utf-8")
    expected, rest = [], text
    while start := max(filter(rest.startswith, words), key=len, default=""):
        expected.append(start)
        rest = rest.removeprefix(start)
    if rest:
        with pytest.raises(CapError, match="has no tree for"):
            GivenParser(path).parse([text])
    else:
        [parse] = GivenParser(path).parse([text])
        assert [text[tree.start : tree.end] for tree in parse] == expected


def test_a_word_is_not_taken_for_a_header_line():
    [sentence] = read_trees("*x* (c) *x*\n(S (X\n*x*) (X a) (X\nb))")
    assert sentence.text == "*x* a b"
    with pytest.raises(CapError, match="outside any tree"):
        list(read_trees("(X a) *x* (X b)"))


def test_the_largest_tree_needs_no_deep_recursion():
    source = "(S " * (MAX_DEPTH - 1) + "(X a)" * MAX_WORDS + ")" * (MAX_DEPTH - 1)
    [sentence] = read_trees(source)
    assert len(list(phrases_of(sentence))) == MAX_WORDS - 1
    assert len(at_depth(align_parse(f'{sentence.text} "', source), MAX_DEPTH)) == MAX_WORDS + 1


TEXT = st.lists(st.sampled_from(["{", "}", "{}", "{0}", "word", " ", "_", "\ud800", "\0", '"']))


@given(TEXT.map("".join), TEXT.map("".join))
def test_a_template_holds_its_subject_unchanged(template, subject):
    try:
        item = CapSettings(template=template).item(subject)
    except CapError:
        return
    prompt, (start, end), read = item.prompt, item.subject_span, Template.read(template)
    assert (prompt[:start], prompt[start:end], prompt[end:]) == (read.before, subject, read.after)
    assert Template.read(str(read)) == read
    assert continuation(prompt, subject).strip().encode() == subject.strip().encode()
