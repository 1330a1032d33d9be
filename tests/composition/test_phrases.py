import itertools
import re
import zipfile

import nltk
from hypothesis import given
from hypothesis import strategies as st

from cap_core.composition.phrases import (
    distinct_phrases,
    index_texts,
    phrases_of,
    with_entities,
    with_text,
)
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import SPACY_MODEL, TREEBANK
from cap_core.corpora.treebank import TreebankSentence, read_treebank
from cap_core.parsers.spacy_parser import EntityTagger
from cap_core.text.brackets import read_trees

LABELS = st.sampled_from(["S", "NP", "NP-SBJ", "VP"])
TREES = st.recursive(
    st.builds("({} {})".format, st.sampled_from(["NN", "DT"]), st.sampled_from("aBc")),
    lambda inner: st.builds(
        lambda label, children: f"({label} {' '.join(children)})",
        LABELS,
        st.lists(inner, min_size=1, max_size=5),
    ),
    max_leaves=20,
)


def by_nltk(tree):
    tree.chomsky_normal_form(factor="right")
    return [
        (
            *(" ".join(child.leaves()).lower() for child in node),
            f"{node.label()} → {node[0].label()} {node[1].label()}",
        )
        for node in tree.subtrees(lambda node: len(node) == 2)
    ]


def corpus(text):
    return [TreebankSentence("f", n, sentence) for n, sentence in enumerate(read_trees(text))]


@given(TREES)
def test_phrases_are_the_binary_nodes_of_nltks_normal_form(text):
    [sentence] = read_trees(text)
    ours = [(p.left, p.right, p.tagged_rule) for p in phrases_of(sentence)]
    assert ours == by_nltk(nltk.Tree.fromstring(text))


def test_the_samples_phrases_match_nltks():
    def pruned(node):
        if isinstance(node, str):
            return node
        children = [] if node.label() == "-NONE-" else [c for c in map(pruned, node) if c]
        return nltk.Tree(re.sub(r"[-=]\d+", "", node.label()), children)

    path, name = fetch(TREEBANK).path, "combined/wsj_0003.mrg"
    file = zipfile.Path(path, f"treebank/{name}") if path.suffix == ".zip" else path / name
    trees = nltk.Tree.fromstring(f"(ALL {file.read_text()})")
    expected = [phrase for tree in trees for phrase in by_nltk(pruned(tree[0]))]
    found = (s.sentence for s in itertools.islice(read_treebank(path), 50) if s.file == name)
    ours = [(p.left, p.right, p.tagged_rule) for s in found for p in phrases_of(s)]
    assert len(ours) > 500
    assert ours == expected


def test_rules_are_kept_with_and_without_function_tags():
    [sentence] = read_trees("(S-TPC (NP-SBJ (PRP It)) (VP (VBD was)) (-RRB- -RRB-))")
    whole, rest = phrases_of(sentence)
    assert whole.tagged_rule == "S-TPC → NP-SBJ S-TPC|<VP--RRB->"
    assert (whole.rule, whole.parent) == ("S → NP S|<VP--RRB->", "S")
    assert (rest.text, rest.parent) == ("was )", "S|<…>")


def test_each_distinct_text_is_kept_and_embedded_once():
    trees = "(S (NP (DT A) (NN dog)) (VB ran)) (VP (VB a) (NN DOG)) (S (D a) (X (N dog) (V ran)))"
    table = with_text(*distinct_phrases(corpus(trees)))
    assert list(table["left"] + "|" + table["right"]) == ["a dog|ran", "a|dog", "dog|ran"]
    texts, rows = index_texts(table["left"], table["right"])
    assert sorted(texts) == ["a", "a dog", "a dog ran", "dog", "dog ran", "ran"]
    assert [texts[row] for row in rows[1]] == ["a", "dog", "a dog"]


def test_entities_are_tagged_in_the_cased_sentence():
    tree = "(S (NP (NNP Bill) (NNP Gates)) (VP (VBD visited) (NP (NNP New) (NNP York))))"
    table, words = distinct_phrases(corpus(tree))
    tagged = with_entities(table, words, EntityTagger(fetch(SPACY_MODEL).path))
    assert list(tagged["entity"].fillna("")) == ["", "PERSON", "", "GPE"]
