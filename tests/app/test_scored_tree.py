"""Rules in words, and a sentence's tree as a file."""

from itertools import combinations
from xml.etree import ElementTree

import pytest

from app.data.scored_sentence import ScoredPhrase, ScoredSentence
from app.screens.sentence.tree_drawing import trees_svg
from app.widgets.rule_words import distinct_words, in_words
from cap_core.composition.phrases import phrases_of
from cap_core.text.typed_trees import read_typed


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("NP → JJ NN", "noun phrase: adjective + noun"),
        ("NP → DT NP|<JJ-NN>", "noun phrase: determiner + [adjective + noun]"),
        ("NP|<JJ-NN> → JJ NN", "rest of noun phrase: adjective + noun"),
        ("NP|<…>", "rest of noun phrase"),
        ("S → CC S|<NP-SBJ-VP>", "clause: conjunction + [noun phrase (subject) + verb phrase]"),
        ("X → NN X|<-LRB--NN>", "unclear phrase: noun + [opening bracket + noun]"),
        ("AP → ADV ADJD", "AP: ADV + ADJD"),
    ],
)
def test_a_rule_is_put_into_words(code, words):
    assert in_words(code) == words


def test_kinds_with_the_same_words_keep_their_codes():
    assert distinct_words(["PRT", "RP", "NN"]) == ["particle (PRT)", "particle (RP)", "noun"]


def test_a_long_trees_file_has_every_word_in_order_and_its_key():
    words = [f"word{n}" for n in range(40)]
    pairs = (f"(NP (NN {a}) (NN {b}))" for a, b in zip(words[::2], words[1::2], strict=True))
    [sentence] = read_typed(f"(S {' '.join(pairs)})", None)
    nodes = tuple(ScoredPhrase(p, 0.1, 0.5, 30, "", 0.2) for p in phrases_of(sentence))
    svg = ElementTree.fromstring(trees_svg([ScoredSentence(sentence, nodes)], "BERT", in_words))
    placed = sorted((float(t.get("y")), float(t.get("x")), t.text) for t in svg.iterfind("{*}text"))
    texts = [text for _, _, text in placed]
    assert [text for text in texts if text in words] == words
    assert {"BERT", "Less compositional", "noun phrase 0.900 50th"} <= set(texts)

    sides = ("x", "y", "width", "height")
    bars = [[float(r.get(s)) for s in sides] for r in svg.findall("{*}rect")[1:40]]
    assert all(x + w < float(svg.get("width")) and w > 120 for x, _, w, _ in bars)
    for (x, y, w, h), (u, v, a, b) in combinations(bars, 2):
        assert x + w <= u or u + a <= x or y + h <= v or v + b <= y
