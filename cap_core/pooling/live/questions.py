"""What the live page asks of a model, and what it gets back. Nothing here imports torch."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from cap_core.engine.reads import Score
from cap_core.engine.variants import PROTOCOLS
from cap_core.text.tokens import Span, tile


@dataclass(frozen=True)
class LiveQuestion:
    """What does the model answer, unpooled and with these spans pooled at one layer?"""

    ids: tuple[int, ...]
    mask: int | None
    spans: tuple[Span, ...]
    layer: int
    protocol: str
    target: tuple[int, ...] = ()
    """The answer to follow. Without one, it is the unpooled model's own word."""
    foil: tuple[int, ...] = ()

    @property
    def n_tokens(self) -> int:
        """Of the prompt and its answers, which all go through the model."""
        return len(self.ids) + len(self.target) + len(self.foil)


class Word(NamedTuple):
    ids: tuple[int, ...]
    text: str
    probability: float
    """The product of its tokens' probabilities."""
    whole: bool
    """False if the model was still writing it at the limit on its length."""


@dataclass(frozen=True)
class Reply:
    """The answer to a ``LiveQuestion``."""

    target: tuple[int, ...]
    answer: str
    foil: str
    unpooled: Score
    pooled: Score
    unpooled_words: tuple[Word, ...]
    """The word that the model writes, and then some others, from the likeliest."""
    pooled_words: tuple[Word, ...]


@dataclass(frozen=True)
class Survey:
    """How does one answer fare at every layer, for each of several ways to pool?"""

    ids: tuple[int, ...]
    mask: int | None
    target: tuple[int, ...]
    foil: tuple[int, ...]
    rows: tuple[tuple[tuple[Span, ...], str], ...]
    """Each has spans that tile the prompt, and a protocol."""

    @classmethod
    def of_protocols(cls, asked: LiveQuestion, reply: Reply) -> "Survey":
        """The question's spans, pooled by each protocol."""
        rows = tuple((asked.spans, protocol) for protocol in PROTOCOLS)
        return cls(asked.ids, asked.mask, reply.target, asked.foil, rows)

    @classmethod
    def of_spans(cls, asked: LiveQuestion, reply: Reply, spans: Iterable[Span]) -> "Survey":
        """Each of these spans alone, pooled by the question's protocol."""
        rows = tuple((tile([span], len(asked.ids)), asked.protocol) for span in spans)
        return cls(asked.ids, asked.mask, reply.target, asked.foil, rows)


SurveyScores = tuple[tuple[Score, ...], ...]
"""By a survey's row, and then by layer."""


@dataclass(frozen=True)
class Prepared:
    """Worked out ahead of time, for one model and no variant."""

    replies: tuple[tuple[LiveQuestion, Reply], ...] = ()
    surveys: tuple[tuple[Survey, SurveyScores], ...] = ()
