"""What can be read from a run, and the record of how an answer fared. Nothing here imports torch.

Positions are counted as in edits.py. What is read at a position predicts the token after it. After
pooling, a span is read at its last token, and its other tokens cannot be read.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from cap_core.engine.edits import Part

if TYPE_CHECKING:
    from torch import Tensor

    from cap_core.models.tokenizer import Tokenizer

Ids = tuple[int, ...]


class Score(NamedTuple):
    """How one answer fared in one run."""

    correct: bool
    log_probability: float
    """Of the target, summed over its tokens."""
    rank: int
    """The worst among the target's tokens. The likeliest token has rank 1."""
    margin: float | None = None
    """The target's log-probability less the foil's."""
    longer: str = ""
    """What the model writes if the answer is correct but only begins a word. Live finds this."""
    prediction: Ids = ()
    """The likelier of a pair, or else the greedy tokens as far as the first wrong one."""
    kl: float = math.nan
    """KL(unedited ‖ this run) for the answer's first token, in nats."""

    @property
    def probability(self) -> float:
        return math.exp(self.log_probability)

    @property
    def foil_probability(self) -> float | None:
        return None if self.margin is None else math.exp(self.log_probability - self.margin)

    def breaks(self, unedited: Score) -> bool:
        return unedited.correct and not self.correct

    def changes_word(self, unedited: Score) -> bool:
        """Whether the answer's tokens survive, but as the start of another word."""
        return unedited.correct and self.longer not in ("", unedited.longer)

    def change_from(self, unedited: Score) -> float:
        """In nats: of the margin for a pair, and else of the log-probability."""
        if self.margin is None or unedited.margin is None:
            return self.log_probability - unedited.log_probability
        return self.margin - unedited.margin


class Answer(NamedTuple):
    """Gives the ``Score`` of these tokens after the prompt, or at a masked model's mask.

    They need not be among the run's ids, and are never pooled.
    """

    target: Ids
    foil: Ids = ()
    """The wrong answer that the target must beat. Without one, it must beat every other token."""

    @property
    def tails(self) -> tuple[Ids, ...]:
        """What has to follow the prompt so that every token can be scored."""
        return tuple(ids[:-1] for ids in self if len(ids) > 1)


@dataclass(frozen=True)
class NextTokens:
    """Gives a list with a ``Score`` for each position: that of the prompt's own next token."""

    positions: tuple[int, ...]


@dataclass(frozen=True)
class Logits:
    """Gives ``[position, vocabulary]`` in float32. ``log_softmax(-1)`` makes log-probabilities."""

    positions: tuple[int, ...] | None = None
    """By default, the one position where an answer is read."""
    after: Ids = ()
    """Tokens that follow the prompt, as an answer's do. The default position is then their last."""


@dataclass(frozen=True)
class Vectors:
    """Gives the ``[position, width]`` stream entering a block, after any edit there.

    The number of blocks stands for what leaves the last, before any final norm.
    """

    layer: int
    positions: tuple[int, ...]
    part: ClassVar[Part] = "stream"


class MlpOutputs(Vectors):
    """Gives the ``[position, width]`` output of a block's MLP, as ``ReplaceMlp`` takes it."""

    part = "mlp"


class Writing(ABC):
    """Gives the ids that a model writes after the prompt, one at a time, by the rule ``choose``."""

    n_tokens: int
    """The most that it will write."""
    begun: Ids = ()
    """Tokens that count as already written."""

    @abstractmethod
    def is_finished(self, written: Ids, tokenizer: Tokenizer) -> bool:
        """Asked before the model is run for another token."""

    @abstractmethod
    def choose(self, written: Ids, logits: Tensor, tokenizer: Tokenizer) -> int | None:
        """The next token, from ``[vocabulary]`` logits. None ends the text."""


@dataclass(frozen=True)
class Greedy(Writing):
    """Gives the ids of up to ``n_tokens`` tokens, each the likeliest."""

    n_tokens: int
    until: str = ""
    """Stop after the token with which the new text first holds this, such as a line break."""
    stop_at_end: bool = True
    """Stop before a token that ends the model's text."""

    def is_finished(self, written: Ids, tokenizer: Tokenizer) -> bool:
        if self.until and self.until in tokenizer.decode(*written):
            return True
        return len(written) >= self.n_tokens

    def choose(self, written: Ids, logits: Tensor, tokenizer: Tokenizer) -> int | None:
        token = int(logits.argmax())
        return None if self.stop_at_end and token in tokenizer.end_ids else token


Read = Answer | NextTokens | Logits | Vectors | Writing
