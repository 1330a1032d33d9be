"""One prompt followed through the layers: what the live page shows, and its stored examples."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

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
