"""A sentence's binary tree, with each phrase coloured by how well it is composed."""

from collections.abc import Sequence
from dataclasses import dataclass

from cap_core.composition.phrases import Phrase, leaves_of, words_of
from cap_core.text.tree import Sentence

from .. import labels
from ..glosses import gloss
from .markup import Html, tag


@dataclass(frozen=True)
class Node:
    phrase: Phrase
    error: float
    percentile: float
    n_peers: int
    peers: str
    """Which treebank phrases the percentile is among."""
    shade: float
    """From 0 for the least compositional to 1 for the most."""


def scored_tree(sentence: Sentence, nodes: Sequence[Node]) -> Html:
    """Laid out as a grid with a column for each word, so that a deep tree nests no deeper."""
    heights: dict[tuple[int, int], int] = {}
    for phrase in reversed([node.phrase for node in nodes]):
        below = ((phrase.start, phrase.split), (phrase.split, phrase.end))
        heights[phrase.start, phrase.end] = 1 + max(heights.get(span, 0) for span in below)
    top = max(heights.values(), default=0)

    def bar(node: Node) -> Html:
        phrase = node.phrase
        row = top - heights[phrase.start, phrase.end] + 1
        return tag(
            "div",
            tag("b", phrase.parent.replace("|<…>", "…")),
            tag("span", labels.cosine(1 - node.error)),
            tag("small", labels.ordinal(node.percentile)),
            cls="bar",
            title=f"{phrase.left} | {phrase.right}\n{gloss(phrase.rule)}",
            style=f"grid-area:{row}/{phrase.start + 1}/auto/{phrase.end + 1};{_fill(node.shade)}",
        )

    words = (
        tag(
            "div",
            word,
            tag("small", leaf.label, title=gloss(leaf.label)),
            cls="word",
            style=f"grid-area:{top + 1}/{column}",
        )
        for column, (word, leaf) in enumerate(
            zip(words_of(sentence), leaves_of(sentence), strict=True), 1
        )
    )
    tree = tag("div", map(bar, nodes), words, cls="scored", role="figure", aria_label="Scored tree")
    return tag("div", tree, cls="scrolls")


def key() -> Html:
    swatches = (tag("i", style=_fill(step / 6)) for step in range(7))
    return tag("div", "Less compositional", tag("span", swatches), "More", cls="scale")


def _fill(shade: float) -> str:
    colour = "var(--low)" if shade < 0.5 else "var(--high)"
    return f"background:color-mix(in srgb,{colour} {abs(shade - 0.5) * 130:.0f}%,var(--wash))"
