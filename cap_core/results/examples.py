"""One prompt followed through the layers: what the live page shows, and its stored examples."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

from cap_core.results.manifest import ModelInfo, Record
from cap_core.text.tokens import Span, Tokens
from cap_core.text.tree import Parse


@dataclass(frozen=True)
class Prediction:
    token_id: int
    token: str
    probability: float


@dataclass(frozen=True)
class Outcome:
    top: tuple[Prediction, ...]
    answer_probability: float
    answer_rank: int
    kl: float


@dataclass(frozen=True)
class Trace:
    spans: tuple[Span, ...]
    answer_id: int
    answer: str
    clean: Outcome
    pooled: dict[str, dict[int, Outcome]]
    """By protocol, then layer."""

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "answer": self.answer,
                "protocol": protocol,
                "layer": layer,
                "probability": outcome.answer_probability,
                "rank": outcome.answer_rank,
                "kl": outcome.kl,
                "prediction": outcome.top[0].token,
                "unpooled_probability": self.clean.answer_probability,
            }
            for protocol, outcomes in self.pooled.items()
            for layer, outcome in outcomes.items()
        )


class ExampleSettings(Record):
    title: str
    model: str
    task: str | None = None
    """None for a free prompt."""
    text: str


class Example(Record):
    """A prompt worked out ahead of time, so that it can be shown with no model loaded."""

    format_version: Literal[1] = 1
    settings: ExampleSettings
    model: ModelInfo
    parser: str
    tokens: Tokens
    parse: Parse
    traces: tuple[Trace, ...]
    """One for each distinct grouping that a level gives with its default options."""


def read_example(file: Path) -> Example:
    return Example.model_validate_json(file.read_bytes())
