"""What a model is asked to run. Both engines take these, and give a state for every read."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from torch import Tensor

from cap_core.engine.edits import Edit
from cap_core.engine.reads import Read
from cap_core.engine.variants import Variant
from cap_core.models.layout import Ids
from cap_core.text.tokens import Span

Protocol = str | Callable[[Tensor], Tensor]
"""A declared protocol's id, or a function from one span's ``[token, width]`` to ``[width]``."""


class Run(NamedTuple):
    """A prompt, its edits and its reads."""

    ids: Ids
    """The prompt's tokens, with any start token."""
    edits: tuple[Edit, ...] = ()
    reads: tuple[Read, ...] = ()
    mask: int | None = None
    """The position at which a masked model's answer is read."""


class Prompt(NamedTuple):
    """It is read once for its answer's first token, and then after each token of each tail."""

    ids: Ids
    tails: tuple[Ids, ...] = ()
    """Each is fed to the model after the prompt, apart from the others, and is never pooled."""
    mask: int | None = None
    """The token at which a masked model is read."""

    @property
    def n_reads(self) -> int:
        return 1 + sum(map(len, self.tails))


class Answer(NamedTuple):
    """What is scored: a token, a sequence of them, or a pair of either."""

    target: Ids = (0,)
    foil: Ids = ()
    """The wrong answer that the target must beat. Without one, it must beat every other token."""

    @property
    def tails(self) -> tuple[Ids, ...]:
        return tuple(ids[:-1] for ids in self if len(ids) > 1)


class Grouping(NamedTuple):
    """A prompt, its spans and its answer. With no spans, it is only run unpooled."""

    ids: Ids
    spans: tuple[Span, ...] = ()
    answer: Answer = Answer()
    mask: int | None = None

    @property
    def prompt(self) -> Prompt:
        return Prompt(self.ids, self.answer.tails, self.mask)

    @property
    def pools(self) -> bool:
        return 0 < len(self.spans) < len(self.ids)


class PooledRun(NamedTuple):
    layer: int
    protocol: Protocol
    prompt: int
    """An index into the prompts."""
    spans: tuple[Span, ...]
    """In order, and fewer than the prompt's tokens. A token that none holds is deleted, which the
    last token and the mask never are."""


def n_unchanged(spans: Sequence[Span]) -> int:
    """How many tokens lie before the first that is pooled or deleted."""
    return next((n for n, span in enumerate(spans) if span != (n, n + 1)), len(spans))


def new_positions(
    spans: Sequence[Span], variant: Variant, n_shared: int | None = None
) -> Sequence[int]:
    """The position of each vector of the spans that a run does not share with an earlier row."""
    shared = n_unchanged(spans) if n_shared is None else n_shared
    if variant.broadcast:
        return [position for span in spans[shared:] for position in range(*span)]
    if variant.positions == "original":
        return [end - 1 for _, end in spans[shared:]]
    return range(shared, len(spans))
