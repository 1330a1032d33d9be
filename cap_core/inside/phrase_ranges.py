"""The phrases of a text that can be looked inside, as ranges of its characters. No torch here."""

from cap_core.inside.results import Merges
from cap_core.inside.tree import Node, token_tree
from cap_core.text.tokens import Span
from cap_core.text.tree import Parse, walk


def whole_tokens(merges: Merges, characters: Span) -> Span | None:
    """The range widened to whole tokens, without the spaces around them. None if it has none."""
    start, end = characters
    ranges = [leaf.characters for leaf in token_tree(merges).leaves() if leaf.text]
    touched = [(first, last) for first, last in ranges if first < end and start < last]
    return (touched[0][0], touched[-1][1]) if touched and start < end else None


def model_phrases(merges: Merges) -> list[Node]:
    """The runs of tokens that become one. A run that ends in a bare space is no phrase."""
    return [
        node
        for node in token_tree(merges).walk()
        if node.children and node.layer != merges.n_layers and node.leaves()[-1].text
    ]


def parser_phrases(merges: Merges, parse: Parse) -> dict[Span, str]:
    """The parser's label for each of its phrases and words. Of two for one range, the lower."""
    labels = {}
    for tree in parse:
        for constituent in walk(tree):
            if characters := whole_tokens(merges, (constituent.start, constituent.end)):
                labels[characters] = constituent.label
    return labels


def is_one_token(merges: Merges, characters: Span) -> bool:
    """Such a phrase has no mean of its own, and no heads that join it."""
    return any(
        leaf.characters == characters and leaf.layer is None for leaf in token_tree(merges).leaves()
    )
