"""What the three instruments find. These records are stored as JSON, and need no torch.

Layer m is the vectors that enter block m. Ranges of tokens and characters are ``[start, end)``,
and count the text's own tokens, without the start token.
"""

from itertools import groupby
from typing import Any

from pydantic import Field

from cap_core.base.records import Record
from cap_core.text.tokens import Span


class Result(Record):
    model: str
    n_layers: int
    notes: tuple[str, ...] = ()
    """What a reader must know, such as that this model cannot be read."""

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


class Merges(Result):
    """When each token of a text stops being needed."""

    tokens: tuple[str, ...]
    """They join up to the text. A character of several tokens is in the first of them."""
    layers: tuple[int, ...]
    """The merge layer of each token but the last. ``n_layers`` means that it never merges."""
    continuation: str = ""
    """The model's next five tokens, on which the text's last tokens are tested."""
    finished: bool = True
    """While the scan is still going down, the lowest of the layers may yet fall."""

    @property
    def text(self) -> str:
        return "".join(self.tokens)


class Reading(Record):
    """What a span's vector reads as at one layer."""

    layer: int
    text: str | None
    """None where the model writes nothing or only echoes the frame, or the layer is unreadable."""
    readable: bool
    """Whether plain words can be read at this layer."""
    written: str = ""
    """What the model wrote, whether or not that is a reading."""
    is_cut_short: bool = False
    """Whether it had more to write than a reading may hold."""
    log_probabilities: dict[str, float] = Field(default_factory=dict)
    """By candidate, if any were offered."""

    @property
    def trusted_text(self) -> str | None:
        """The reading as it is shown."""
        if self.text is None or not self.readable:
            return None
        return f"{self.text} …" if self.is_cut_short else self.text


class SpanResult(Result):
    """A result about one span of a prompt."""

    prompt: str
    span: str
    """The text of the span's tokens, which may be more than was typed."""
    characters: Span


class Meaning(SpanResult):
    """What a span's vector reads as, layer by layer."""

    protocol: str
    frame: str
    layers: tuple[Reading, ...]

    @property
    def candidates(self) -> list[str]:
        return list(self.layers[0].log_probabilities) if self.layers else []

    def runs(self) -> list[tuple[str | None, int, int]]:
        """For each run of layers that read alike, the trusted text and its first and last layer."""
        grouped = groupby(self.layers, key=lambda reading: reading.trusted_text)
        runs = [(text, list(readings)) for text, readings in grouped]
        return [(text, readings[0].layer, readings[-1].layer) for text, readings in runs]

    def as_json(self) -> dict[str, Any]:
        unasked = None if self.candidates else {"layers": {"__all__": {"log_probabilities"}}}
        return self.model_dump(mode="json", exclude=unasked)


class HeadChange(Record):
    layer: int
    head: int
    change: float

    @property
    def name(self) -> str:
        return f"head {self.layer}.{self.head}"


class MlpChange(Record):
    layer: int
    change: float

    @property
    def name(self) -> str:
        return f"MLP {self.layer}"


class Heads(SpanResult):
    """How much each head and MLP before ``layer`` does to carry a span into its last token.

    A change is in the answer's log-probability, against ``uncut_log_probability``. It is negative
    where the part helped.
    """

    answer: str
    layer: int
    """From this block on, all of the span but its last token is hidden."""
    unhidden_log_probability: float
    """The answer's log-probability in the model as it is."""
    uncut_log_probability: float
    """With the span's other tokens hidden, and no head cut."""
    all_cut_log_probability: float
    all_cut_change: float
    heads: tuple[HeadChange, ...]
    mlps: tuple[MlpChange, ...]

    @property
    def finished(self) -> bool:
        return len(self.mlps) == self.layer

    def ranked(self) -> list[HeadChange | MlpChange]:
        """The heads and MLPs together, the largest change of either sign first."""
        parts: list[HeadChange | MlpChange] = [*self.heads, *self.mlps]
        return sorted(parts, key=lambda part: -abs(part.change))
