"""A run, and the vectors that the model has to compute for it. Nothing here imports torch."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from cap_core.base.errors import CapError
from cap_core.engine.edits import AttentionEdit, Edit, Part, Protocol, Regrouping, VectorEdit
from cap_core.engine.reads import Answer, Ids, Logits, NextTokens, Read, Vectors, Writing
from cap_core.engine.variants import PLAIN, RESIDUAL, Variant
from cap_core.text.tokens import Span, tile


class Run(NamedTuple):
    """A prompt, its edits and its reads."""

    ids: Ids
    """The prompt's tokens, with any start token."""
    edits: tuple[Edit, ...] = ()
    reads: tuple[Read, ...] = ()
    mask: int | None = None
    """The position at which a masked model's answer is read."""

    @property
    def answer_position(self) -> int:
        return len(self.ids) - 1 if self.mask is None else self.mask


class Tap(NamedTuple):
    """Some vectors of one sequence. Every read is worked out from these."""

    ids: Ids
    tail: Ids
    """Tokens after the prompt, such as an answer's. T5 gives them to its decoder."""
    edits: tuple[Edit, ...]
    positions: Sequence[int]
    layer: int | None = None
    """None stands for what the output head reads."""
    part: Part = "stream"


def tap_after(run: Run, tail: Ids) -> Tap:
    """The vector that predicts the token after the prompt and this tail."""
    return Tap(run.ids, tail, run.edits, (run.answer_position + len(tail),))


def taps_for(run: Run, read: Read) -> list[Tap]:
    """What a read needs of its own run. For text, that is what its first new token needs."""
    ids, edits, first = run.ids, run.edits, run.answer_position
    match read:
        case Answer(target, foil):
            taps = [Tap(ids, target[:-1], edits, range(first, first + len(target)))]
            if foil:
                taps.append(Tap(ids, foil[:-1], edits, range(first, first + len(foil))))
            return taps
        case NextTokens(positions):
            return [Tap(ids, (), edits, positions)]
        case Logits(positions, after):
            return [Tap(ids, after, edits, positions) if positions else tap_after(run, after)]
        case Vectors(layer, positions):
            return [Tap(ids, (), edits, positions, layer, read.part)]
        case Writing():
            return [tap_after(run, read.begun)]


class Shape(NamedTuple):
    """The vectors of an edited sequence, and where it parts from the unedited one."""

    groups: tuple[Span, ...]
    """The tokens that each vector is made from."""
    positions: Ids
    """By which edits and reads name each vector."""
    position_ids: Ids
    """The position that the model is told for each vector."""
    n_shared: int
    """This many vectors come before the first that an edit changes."""
    layer: int | None
    """The first block that the sequence enters with vectors of its own. None if it has none."""
    protocol: Protocol = "last"
    variant: Variant = PLAIN

    def find(self, position: int) -> int:
        """Which vector has this position."""
        index = bisect_left(self.positions, position)
        if self.positions[index : index + 1] != (position,):
            raise CapError(
                f"The run has no vector at position {position}. A pooled span has only that of its "
                "last token, and a deleted token has none."
            )
        return index


def shape_of(edits: Sequence[Edit], n_tokens: int) -> Shape:
    protocol: Protocol = "last"
    groups, variant = _singles(n_tokens), PLAIN
    layers: list[int] = []
    changed: list[int] = []
    for edit in edits:
        layers.append(edit.layer)
        match edit:
            case Regrouping():
                groups, protocol, variant = edit.groups(n_tokens), edit.protocol, edit.variant
                if variant.site != RESIDUAL:  # the pooled vectors exist as they leave the block
                    layers[-1] += 1
            case VectorEdit():
                changed += edit.positions
            case AttentionEdit():
                changed.append(edit.first_query)
    groups, positions, position_ids, n_shared = _numbered(
        groups, variant.broadcast, variant.positions
    )
    if changed:
        n_shared = min(n_shared, bisect_left(positions, min(changed)))
    layer = None if n_shared == n_tokens else min(layers)
    return Shape(groups, positions, position_ids, n_shared, layer, protocol, variant)


def n_new_vectors(run: Run) -> int:
    """How many vectors a packed run adds to those of its unedited prompt."""
    shape = shape_of(run.edits, len(run.ids))
    taps = [tap for read in run.reads for tap in taps_for(run, read)]
    last = max((max(tap.positions) for tap in taps), default=0)
    own = max(0, bisect_left(shape.positions, last + 1) - shape.n_shared)
    return own + sum(map(len, {tap.tail for tap in taps}))


@lru_cache(256)
def _singles(n_tokens: int) -> tuple[Span, ...]:
    return tile((), n_tokens)


@lru_cache(256)  # a sweep pools the same spans at every layer, by every protocol
def _numbered(
    groups: tuple[Span, ...], broadcast: bool, numbering: str
) -> tuple[tuple[Span, ...], Ids, Ids, int]:
    """The first four fields of ``Shape``."""
    n_shared = next((n for n, group in enumerate(groups) if group != (n, n + 1)), len(groups))
    if broadcast:
        positions = tuple(position for group in groups for position in range(*group))
        repeated = tuple(group for group in groups for _ in range(*group))
        return repeated, positions, positions, n_shared
    positions = tuple(end - 1 for _, end in groups)
    position_ids = positions if numbering == "original" else tuple(range(len(groups)))
    return groups, positions, position_ids, n_shared
