"""What scoring gives back. Nothing here imports torch, so that stored examples open at once."""

from functools import cache
from statistics import fmean
from typing import Literal

from cap_core.base.records import Record
from cap_core.literalness.readout import SHIPPED

Source = Literal["own", "corpus", "alone"]
Asked = tuple[str, tuple[str, ...]]
"""A phrase, and the user's sentences for it."""
EXAMPLES_FILE = "examples.json"


class Scored(Record):
    """How literal a phrase is, from 0 for an idiom to 1 for a literal phrase."""

    phrase: str
    source: Source
    sentences: tuple[str, ...]
    """Empty for a phrase that was scored alone."""
    scores: tuple[float, ...]
    """One for each sentence, or just one for a phrase alone."""
    word_scores: tuple[tuple[str, float], ...]
    """Each of the phrase's words, with how literal it is on average over the sentences."""

    @property
    def score(self) -> float:
        return fmean(self.scores)


class ScoredSpan(Record):
    """The characters of a word or an idiom in a text, and how literal it is there."""

    start: int
    end: int
    score: float


class MarkedText(Record):
    text: str
    words: tuple[ScoredSpan, ...]
    idioms: tuple[ScoredSpan, ...]


class Examples(Record):
    format_version: Literal[1] = 1
    phrases: tuple[tuple[Asked, Scored], ...]
    texts: tuple[MarkedText, ...]


@cache
def _examples() -> Examples:
    return Examples.model_validate_json((SHIPPED / EXAMPLES_FILE).read_bytes())


def stored_phrases() -> dict[Asked, Scored]:
    """The starter set, each phrase alone, and the app's examples."""
    return dict(_examples().phrases)


def stored_texts() -> dict[str, MarkedText]:
    return {marked.text: marked for marked in _examples().texts}
