"""The tree that merge layers make. Nothing here imports torch.

Each token joins its right neighbour at its merge layer. Neighbours that join at the same layer are
children of one node, as nothing says which came first.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from cap_core.inside.results import Merges
from cap_core.inside.spans import trimmed
from cap_core.text.tokens import Span
from cap_core.text.words import is_inside_word


@dataclass(frozen=True)
class Node:
    text: str
    """Without the spaces around it."""
    characters: Span
    tokens: Span
    layer: int | None
    """The layer from which its tokens are one. None for a single token, and the model's number
    of layers if they never are."""
    children: tuple["Node", ...] = ()

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, parents first and from left to right."""
        yield self
        for child in self.children:
            yield from child.walk()

    def leaves(self) -> list["Node"]:
        return [node for node in self.walk() if not node.children]


def token_tree(merges: Merges) -> Node:
    """The tree whose leaves are tokens. The tokens of one character are one leaf."""
    starts = [index for index, token in enumerate(merges.tokens) if token and index > 0]
    return _tree(merges, starts)


def word_tree(merges: Merges) -> Node:
    """The tree whose leaves are whole words and punctuation marks.

    A word of several tokens joins its neighbours no earlier than it has itself become one.
    """
    tokens = merges.tokens
    return _tree(merges, [index for index in range(1, len(tokens)) if _starts_word(tokens, index)])


def phrases(merges: Merges) -> list[Node]:
    """Every word or run of whole words whose tokens become one, the earliest to do so first."""
    merged = [
        node
        for node in word_tree(merges).walk()
        if node.layer is not None and node.layer < merges.n_layers
    ]
    return sorted(merged, key=lambda node: (node.layer, node.tokens[1], -node.tokens[0]))


def join_layers(merges: Merges, leaves: Sequence[Node]) -> list[int]:
    """The layer at which each leaf joins the next, which is not before both are whole."""
    return [
        max(merges.layers[left.tokens[0] : right.tokens[1] - 1]) for left, right in pairwise(leaves)
    ]


def _starts_word(tokens: Sequence[str], index: int) -> bool:
    """A token of only spaces belongs to the word after it, or else to the last word."""
    before = next((token for token in reversed(tokens[:index]) if token), "")
    if not tokens[index] or not before.strip() or not "".join(tokens[index:]).strip():
        return False
    return not is_inside_word(before, tokens[index])


def _tree(merges: Merges, leaf_starts: Sequence[int]) -> Node:
    text = merges.text
    offsets = [0, *accumulate(map(len, merges.tokens))]

    def node(start: int, end: int, children: Sequence[Node] = ()) -> Node:
        characters = trimmed(text, (offsets[start], offsets[end]))
        layer = max(merges.layers[start : end - 1], default=None)
        return Node(text[slice(*characters)], characters, (start, end), layer, tuple(children))

    def joined(leaves: Sequence[Node]) -> Node:
        """Split the leaves wherever two neighbours are the last to join."""
        if len(leaves) == 1:
            return leaves[0]
        heights = join_layers(merges, leaves)
        top = max(heights)
        splits = [place for place, height in enumerate(heights, 1) if height == top]
        children = [joined(leaves[a:b]) for a, b in pairwise([0, *splits, len(leaves)])]
        return node(leaves[0].tokens[0], leaves[-1].tokens[1], children)

    edges = [0, *leaf_starts, len(merges.tokens)]
    return joined([node(start, end) for start, end in pairwise(edges)])
