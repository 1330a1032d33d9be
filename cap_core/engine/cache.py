"""What earlier packed passes computed, so that later ones need only add to it."""

from collections.abc import Hashable
from dataclasses import dataclass, field

from torch import Tensor

from cap_core.engine.edits import Edit


@dataclass
class Cache:
    """Every vector has a slot, which is its row in each block's stream, keys and values.

    An edited vector exists only from its first edited block on. Below that, its row is never read.
    """

    positions: list[int] = field(default_factory=list)
    """Of the vector in each slot."""
    unedited: dict[tuple[int, int], int] = field(default_factory=dict)
    """From the slot before (-1 at the start) and a token, to that token's slot."""
    edited: dict[tuple[Edit, ...], dict[tuple[int, int], int]] = field(default_factory=dict)
    """For each set of edits: from the unedited slot of the last token that a vector is made from,
    which settles all the tokens before it, and the vector's position, to its slot."""
    tensors: dict[Hashable, Tensor] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.positions)

    def copy(self) -> "Cache":
        """It shares the tensors, but has none of their spare room, and so never writes to them."""
        return Cache(
            list(self.positions),
            dict(self.unedited),
            {edits: dict(slots) for edits, slots in self.edited.items()},
            {name: tensor[: len(self)] for name, tensor in self.tensors.items()},
        )

    def joined(self, name: Hashable, start: int, new: Tensor, remember: bool) -> Tensor:
        """The cached rows, with the new ones from the slot ``start`` on."""
        whole = new
        if start:
            whole, end = self.tensors[name], start + len(new)
            if len(new) == 0:
                return whole
            if len(whole) < end:
                old = whole[:start]
                whole = new.new_empty(2 * end if remember else end, *new.shape[1:])
                whole[: len(old)] = old
            whole[start:end] = new
        if remember:
            self.tensors[name] = whole
        return whole
