"""The changes that a run can make to a model's computation. Nothing here imports torch.

A layer is a block, counted from 0. A position counts the run's ids from 0, with any start token,
and keeps its meaning after pooling: a pooled vector has the position of its span's last token.

To add an edit, subclass ``VectorEdit``, ``AttentionEdit`` or ``Regrouping`` here. The engine needs
no other change. See docs/development.md.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

from cap_core.base.errors import CapError
from cap_core.engine.variants import PLAIN, Variant
from cap_core.text.tokens import Span, tile

if TYPE_CHECKING:
    from torch import Tensor

Part = Literal["stream", "mlp"]
"""The residual stream as it enters a block, or the output of the block's MLP."""
Protocol = str | Callable[["Tensor"], "Tensor"]
"""A declared protocol's id, or a function from one span's ``[token, width]`` to ``[width]``."""


class Sizes(NamedTuple):
    """What an edit has to fit: the prompt's length, and the model's heads and vectors."""

    n_tokens: int
    n_heads: int
    width: int


class Edit(ABC):
    """A change that starts in the block ``layer``. Edits that are equal share their work."""

    layer: int

    @abstractmethod
    def check(self, sizes: Sizes) -> None:
        """Raise a ``CapError`` if it does not fit a prompt of this length, or this model."""


class Regrouping(Edit):
    """Makes the sequence shorter as it enters a block. A run has at most one, as its first edit."""

    protocol: Protocol
    variant: Variant

    @abstractmethod
    def groups(self, n_tokens: int) -> tuple[Span, ...]:
        """The ranges of tokens that become one vector each, in order.

        ``n_tokens`` also counts any tokens after the prompt. Each of those must stay as it is.
        """


class VectorEdit(Edit):
    """Changes the vectors of some positions, each on its own, in one part of one block."""

    part: ClassVar[Part]
    positions: tuple[int, ...]

    @abstractmethod
    def change(self, vector: Tensor) -> Tensor:
        """``[width]`` → ``[width]``."""

    def check(self, sizes: Sizes) -> None:
        check_numbers("position", self.positions, sizes.n_tokens)


class AttentionEdit(Edit):
    """Stops some of a decoder's tokens attending to others. Their other weights are renormalised.

    A token always attends to itself.
    """

    onward: ClassVar[bool] = False
    """Whether it also acts in every later block."""

    @property
    @abstractmethod
    def first_query(self) -> int:
        """The first position whose attention may change. Earlier tokens are not run again."""

    @abstractmethod
    def blocked(self, head: Tensor, query: Tensor, key: Tensor) -> Tensor:
        """True where a head may not attend from a query's position to a key's.

        The three tensors of whole numbers broadcast to ``[head, query, key]``.
        """


@dataclass(frozen=True)
class Pool(Regrouping):
    """Pool each of these ``[start, end)`` spans into one vector. Other tokens stay as they are."""

    layer: int
    spans: tuple[Span, ...]
    protocol: Protocol = "mean"
    variant: Variant = PLAIN

    def groups(self, n_tokens: int) -> tuple[Span, ...]:
        return _tiled(self.spans, n_tokens)

    def check(self, sizes: Sizes) -> None:
        self.groups(sizes.n_tokens)


@dataclass(frozen=True)
class Delete(Regrouping):
    """Drop these tokens' vectors. The variant says only whether the rest are renumbered."""

    layer: int
    positions: tuple[int, ...]
    variant: Variant = PLAIN
    protocol = "last"

    def groups(self, n_tokens: int) -> tuple[Span, ...]:
        return tuple((at, at + 1) for at in range(n_tokens) if at not in self.positions)

    def check(self, sizes: Sizes) -> None:
        check_numbers("position", self.positions, sizes.n_tokens)


@dataclass(frozen=True, eq=False)
class Patch(VectorEdit):
    """Put a ``[width]`` vector in a token's place as it enters a block."""

    layer: int
    position: int
    vector: Tensor
    part: ClassVar[Part] = "stream"

    @property
    def positions(self) -> tuple[int, ...]:  # type: ignore[override]
        return (self.position,)

    def change(self, vector: Tensor) -> Tensor:
        return self.vector.to(vector)

    def check(self, sizes: Sizes) -> None:
        super().check(sizes)
        check_vector(self.vector, sizes.width)


class ReplaceMlp(Patch):
    """Put a ``[width]`` vector in place of what a block's MLP gives at one position."""

    part = "mlp"


@dataclass(frozen=True)
class Hide(AttentionEdit):
    """From a block on, no later token attends to these tokens. Positions stay as they are."""

    layer: int
    positions: tuple[int, ...]
    onward = True

    @property
    def first_query(self) -> int:
        return min(self.positions) + 1

    def blocked(self, head: Tensor, query: Tensor, key: Tensor) -> Tensor:
        return _among(key, self.positions)

    def check(self, sizes: Sizes) -> None:
        check_numbers("position", self.positions, sizes.n_tokens)


@dataclass(frozen=True)
class CutHeads(AttentionEdit):
    """In one block, these heads do not attend from the positions ``queries`` to ``keys``."""

    layer: int
    heads: tuple[int, ...]
    queries: tuple[int, ...]
    keys: tuple[int, ...]

    @property
    def first_query(self) -> int:
        return min(self.queries)

    def blocked(self, head: Tensor, query: Tensor, key: Tensor) -> Tensor:
        return _among(head, self.heads) & _among(query, self.queries) & _among(key, self.keys)

    def check(self, sizes: Sizes) -> None:
        check_numbers("head", self.heads, sizes.n_heads)
        check_numbers("position", self.queries, sizes.n_tokens)
        check_numbers("position", self.keys, sizes.n_tokens)


def check_numbers(what: str, numbers: Sequence[int], count: int) -> None:
    if not numbers or min(numbers) < 0 or max(numbers) >= count:
        raise CapError(f"Give at least one {what}, from 0 to {count - 1}, not {list(numbers)}.")


def check_vector(vector: Tensor, width: int) -> None:
    """For a vector that an edit holds. One of another shape might be broadcast in silence."""
    if vector.shape != (width,):
        raise CapError(
            f"The edit's vector has the shape {list(vector.shape)}. This model's vectors have the "
            f"shape [{width}]."
        )


_tiled = lru_cache(256)(tile)  # a sweep pools the same spans at every layer, by every protocol


def _among(numbers: Tensor, chosen: tuple[int, ...]) -> Tensor:
    return (numbers[..., None] == numbers.new_tensor(chosen)).any(-1)
