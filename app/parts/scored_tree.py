"""A sentence's binary tree, with each phrase coloured by how well it is composed."""

from collections.abc import Iterable, Sequence

import streamlit as st

from cap_core.composition.phrases import words_of
from cap_core.text.tree import leaves

from .. import labels
from ..data.scored_sentence import ScoredPhrase, ScoredSentence, nodes_table
from ..figures.style import shade_colour, translucent
from ..figures.tree_drawing import trees_svg
from .downloads import command_button, csv_button, file_button
from .glosses import gloss
from .markup import Html, scrolling, tag


def scored_trees(sentences: Sequence[ScoredSentence], about: str, commands: Iterable[str]) -> None:
    nodes = [node for scored in sentences for node in scored.nodes]
    with st.container(border=True):
        for scored in sentences:
            st.html(_tree(scored))
        legend = "Each bar is a phrase: its label, score and percentile among phrases like it."
        swatches = (tag("i", style=_fill(step / 6)) for step in range(7))
        key = tag("div", "Less compositional", tag("span", swatches), "More", cls="scale")
        st.html(tag("div", tag("small", legend), key, cls="spread"))
        with st.container(horizontal=True):
            file_button("SVG", lambda: trees_svg(sentences, about), "sentence.svg", "image/svg+xml")
            csv_button(lambda: nodes_table(nodes), "sentence", about=about)
            command_button(commands)


def _tree(scored: ScoredSentence) -> Html:
    """Laid out as a grid with a column for each word, so that a deep tree nests no deeper."""
    rows, sentence = scored.rows(), scored.sentence
    words = (
        tag(
            "div",
            word,
            tag("small", leaf.label, title=gloss(leaf.label)),
            cls="word",
            style=f"grid-area:{max(rows, default=0) + 1}/{column}",
        )
        for column, (word, leaf) in enumerate(
            zip(words_of(sentence), leaves(sentence.tree), strict=True), 1
        )
    )
    bars = map(_bar, scored.nodes, rows)
    return scrolling(tag("div", bars, words, cls="scored", role="figure", aria_label="Scored tree"))


def _bar(node: ScoredPhrase, row: int) -> Html:
    phrase = node.phrase
    return tag(
        "div",
        tag("b", node.label),
        tag("span", labels.cosine(1 - node.error)),
        tag("small", node.place),
        cls="bar",
        title=f"{phrase.left} | {phrase.right}\n{gloss(phrase.rule)}",
        style=f"grid-area:{row}/{phrase.start + 1}/auto/{phrase.end + 1};{_fill(node.shade)}",
    )


def _fill(shade: float) -> str:
    return f"background:{translucent(*shade_colour(shade))}"
