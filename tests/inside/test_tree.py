"""The tree that merge layers make, and its drawing in text."""

from hypothesis import given
from hypothesis import strategies as st

from cap_core.figures.inside_text import merges_text
from cap_core.inside.results import Merges
from cap_core.inside.tree import phrases, token_tree, word_tree


def merges_of(tokens, layers, n_layers=12):
    return Merges(model="m", n_layers=n_layers, tokens=tokens.split("|"), layers=layers)


def bracketed(node):
    return f"({' '.join(map(bracketed, node.children))})" if node.children else node.text


def test_neighbours_join_lowest_first_and_ties_share_a_node():
    tokens = "The| old| man| finally| kicked| the| bucket| last| winter|."
    tree = word_tree(merges_of(tokens, [6, 7, 8, 8, 5, 3, 8, 4, 7]))
    assert bracketed(tree) == "(((The old) man) finally (kicked (the bucket)) ((last winter) .))"


def test_a_phrase_holds_whole_words_and_waits_for_them():
    merges = merges_of("un|believ|able| red| tape", [9, 2, 4, 12])
    assert bracketed(token_tree(merges)) == "((un ((believ able) red)) tape)"
    found = [(node.text, node.layer) for node in phrases(merges)]
    assert found == [("unbelievable", 9), ("unbelievable red", 9)]


def test_the_tokens_of_one_character_and_a_lone_space_are_no_leaves():
    merges = merges_of("in| |1|9| 猫|||!", [5, 1, 2, 6, 3, 4, 7])
    assert [leaf.text for leaf in word_tree(merges).leaves()] == ["in", "19", "猫", "!"]
    assert [leaf.tokens for leaf in token_tree(merges).leaves()][-2:] == [(4, 7), (7, 8)]


@given(st.data(), st.lists(st.sampled_from([" a", "b", "", " ", ".", "\n", "猫"]), max_size=12))
def test_every_tree_holds_each_token_once_and_no_child_is_later_than_its_parent(data, more):
    layers = data.draw(st.lists(st.integers(0, 4), min_size=len(more), max_size=len(more)))
    merges = Merges(model="m", n_layers=4, tokens=["x", *more], layers=layers)
    for tree in (token_tree(merges), word_tree(merges)):
        held = [token for leaf in tree.leaves() for token in range(*leaf.tokens)]
        assert held == list(range(len(merges.tokens)))
        for node in tree.walk():
            assert merges.text[slice(*node.characters)] == node.text
            assert all((child.layer or 0) <= node.layer for child in node.children)


def test_the_tree_in_text_lines_up_wide_characters_and_leaves_a_token_that_never_merges():
    lines = merges_text(merges_of("a| b| 猫| d| e| f", [2, 1, 2, 3, 0], n_layers=3)).splitlines()
    assert lines[:7] == [
        "Layer 0",
        "a     ────────┐",
        "b     ────┐   │",
        "猫    ────┴───┤",
        "d     ────────┴───",
        "e     ┐",
        "f     ┴───────────",
    ]
