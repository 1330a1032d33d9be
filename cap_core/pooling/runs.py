"""What a model is asked to run. Both engines take these, and give a state for every read."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from torch import Tensor

from cap_core.models.layout import Ids
from cap_core.text.tokens import Span

Protocol = str | Callable[[Tensor], Tensor]
"""A declared protocol's id, or a function from one span's ``[token, width]`` to ``[width]``."""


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
