"""How far a parse agrees with a gold tree, by unlabelled spans. Punctuation counts."""

from collections.abc import Sequence
from typing import NamedTuple

from cap_core.text.tree import Parse, at_depth, walk


class Overlap(NamedTuple):
    """The numbers of spans in one sentence."""

    shared: int
    predicted: int
    gold: int


class Agreement(NamedTuple):
    precision: float
    recall: float
    f1: float
    exact_match: float


def overlap(predicted: Parse, gold: Parse, depth: int | None) -> Overlap:
    """Compare the spans that pooling uses at a depth, or for None, those of all brackets."""
    ours, theirs = _spans(predicted, depth), _spans(gold, depth)
    return Overlap(len(ours & theirs), len(ours), len(theirs))


def agreement(sentences: Sequence[Overlap]) -> Agreement:
    """Micro-averaged: spans are counted over all the sentences before any division."""
    shared, predicted, gold = map(sum, zip(*sentences, strict=True))
    exact = sum(each.shared == each.predicted == each.gold for each in sentences)
    return Agreement(
        precision=shared / predicted,
        recall=shared / gold,
        f1=2 * shared / (predicted + gold),
        exact_match=exact / len(sentences),
    )


def _spans(parse: Parse, depth: int | None) -> set[tuple[int, int]]:
    if depth is None:
        nodes = [*parse, *(node for tree in parse for node in walk(tree) if node.children)]
    else:
        nodes = at_depth(parse, depth)
    return {(node.start, node.end) for node in nodes}
