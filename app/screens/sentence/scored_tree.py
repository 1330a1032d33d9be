"""A sentence's binary tree, with each phrase coloured by how well it is composed."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import streamlit as st

from cap_core.composition.phrases import words_of
from cap_core.figures.style import shade_colour, translucent
from cap_core.text.tree import leaves

from ...data.scored_sentence import ScoredPhrase, ScoredSentence, nodes_table
from ...widgets.downloads import command_button, csv_button, file_button
from ...widgets.markup import Html, tag
from ...widgets.rule_words import in_words
from .tree_drawing import KEY, trees_svg

_STYLE = Path(__file__).with_name("scored_tree.css")


def scored_trees(sentences: Sequence[ScoredSentence], about: str, commands: Iterable[str]) -> None:
    st.html(_STYLE)
    with st.container(border=True):
        for scored in sentences:
            st.html(_tree(scored))
        swatches = (tag("i", style=_fill(step / 6)) for step in range(7))
        key = tag("div", "Less compositional", tag("span", swatches), "More", cls="scale")
        st.html(tag("div", tag("small", KEY), key, cls="spread"))
        with st.container(horizontal=True):
            kind = "image/svg+xml"
            file_button("SVG", lambda: trees_svg(sentences, about, in_words), "sentence.svg", kind)
            csv_button(lambda: nodes_table(sentences, in_words), "sentence", about=about)
            command_button(commands)


def _tree(scored: ScoredSentence) -> Html:
    words, nodes = words_of(scored.sentence), scored.by_span()
    labels = [leaf.label for leaf in leaves(scored.sentence.tree)]

    def draw(span: tuple[int, int]) -> Html:
        if (node := nodes.get(span)) is None:
            hover = f"{in_words(labels[span[0]])}\n{labels[span[0]]}"
            return tag("div", words[span[0]], cls="word", title=hover, translate="no")
        return tag("div", _bar(node), tag("div", map(draw, node.halves), cls="halves"))

    # However deep the tree, its indents take under a third of a phone's width.
    indent = f"--indent:min(5px, {min(20 / max(scored.depth(), 1), 2):.2f}vw)"
    named = {"role": "figure", "aria_label": "Scored tree"}
    return tag("div", draw((0, len(words))), cls="scored", style=indent, **named)


def _bar(node: ScoredPhrase) -> Html:
    phrase = node.phrase
    return tag(
        "div",
        (tag("b", in_words(phrase.parent)), " ", tag("span", node.score), " "),
        tag("small", node.place),
        cls="bar",
        title=f"{phrase.left} | {phrase.right}\n{in_words(phrase.rule)}\n{phrase.rule}",
        style=_fill(node.shade),
    )


def _fill(shade: float) -> str:
    return f"background:{translucent(*shade_colour(shade))}"
