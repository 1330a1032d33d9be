import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cap_core.parsers.dependencies import DependencyWord
from cap_core.parsers.projection import project
from cap_core.text.tree import at_depth, leaves


def bracketed(node, text):
    inside = " ".join(bracketed(child, text) for child in node.children)
    return f"({node.label} {inside})" if inside else text[node.start : node.end]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The cat sat on the mat.", ["(S (NP The cat) (VP sat (PP on (NP the mat))) .)"]),
        (
            "The owner of the shop will sell it",
            ["(S (NP (NP The owner) (PP of (NP the shop))) (VP will (VP sell (NP it))))"],
        ),
        (
            "She said that he left",
            ["(S (NP She) (VP said (SBAR that (S (NP he) (VP left)))))"],
        ),
        ("He came and she left", ["(S (S (NP He) (VP came)) and (S (NP she) (VP left)))"]),
        ("He came. She left.", ["(S (NP He) (VP came) .)", "(S (NP She) (VP left) .)"]),
    ],
)
def test_penn_shapes(parser, text, expected):
    assert [bracketed(tree, text) for tree in parser.parse([text])[0]] == expected


@pytest.mark.parametrize(
    "expected",
    [
        'a hereditary male ruler of a kingdom|is called a "',
        'knife_fight|is a type of "',
        'wristwatch|is a synonym of "',
        'able|is a synonym of "',
        "Ann Lee, a nurse,|bought the house|.",
        "The big dog (a pug)|ate the cake|.",
        '"|The soup is cold|,|"|said|the old man|.',
        "The rain stopped|;|we went home|.",
        "He came|,|but|she left|.",
        "The price|, he says,|will rise soon|.",
        "The town|, for example,|has two schools|.",
        "She|not only sings songs but writes them|.",
    ],
)
def test_the_children_of_the_root(parser, expected):
    text = re.sub(r'^"\||\|(?=[,.;"])', lambda bar: bar[0][:-1], expected).replace("|", " ")
    children = at_depth(parser.parse([text])[0], 1)
    assert "|".join(text[node.start : node.end] for node in children) == expected


def test_given_words_are_neither_split_nor_cut_into_sentences(parser):
    text = "A well-known man came . He did n't stay ."
    (parse,) = parser.parse_words([text])
    assert len(parse) == 1
    assert [text[leaf.start : leaf.end] for leaf in at_depth(parse, 100)] == text.split()


@pytest.mark.parametrize("text", ["Acme(r) sells\n  tea :)", "dog dog", "...", "x", " 中文 🙂\n"])
def test_leaves_slice_the_original_text(parser, text):
    leaves = at_depth(parser.parse([text])[0], 100)
    assert "".join(text[leaf.start : leaf.end] for leaf in leaves) == "".join(text.split())


def test_text_without_punctuation_has_one_root(parser):
    assert len(parser.parse(['a social insect it lays eggs they hatch is called a "'])[0]) == 1


@given(st.data())
def test_any_dependency_tree_projects_to_contiguous_constituents(data):
    order = data.draw(st.permutations(range(data.draw(st.integers(1, 12)))))
    heads = {word: data.draw(st.sampled_from(order[:i] or [word])) for i, word in enumerate(order)}
    tags = st.sampled_from(["NN", "VBZ", "IN", "JJ", "WP", ".", ",", ":", "``", "''"])
    names = "nsubj aux cc conj punct punct punct mark prep ccomp parataxis preconj"
    relations = st.sampled_from(names.split())
    words = [
        DependencyWord(2 * i, 2 * i + 1, data.draw(tags), data.draw(relations), heads[i])
        for i in sorted(heads)
    ]
    parse = project(words)
    assert len(parse) == 1
    for depth in range(30):
        covered = [i for node in at_depth(parse, depth) for i in range(node.start, node.end, 2)]
        assert covered == [word.start for word in words]


def test_a_very_deep_parse_needs_no_recursion():
    words = [DependencyWord(i, i + 1, "IN", "prep", max(i - 1, 0)) for i in range(3000)]
    assert len(at_depth(project(words), 5000)) == 3000


def test_a_long_run_of_marks_is_one_word(parser):
    text = f"Stop {'!?' * 9000} now"
    [[tree]] = parser.parse([text])
    assert [leaf.end - leaf.start for leaf in leaves(tree)] == [4, 18_000, 3]
