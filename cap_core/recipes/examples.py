"""Prompts and sentences worked out ahead of time, so that the app can show them with no model."""

from pathlib import Path
from typing import Literal

from cap_core.base.records import Record
from cap_core.composition.probes import Errors
from cap_core.models.provenance import ModelInfo
from cap_core.pooling.live.questions import Prepared
from cap_core.recipes.recipe import PromptSettings, SentenceSettings
from cap_core.text.tokens import Tokens
from cap_core.text.tree import Parse, Sentence


class PromptExample(Record):
    """A prompt worked out ahead of time, so that it can be shown with no model loaded."""

    format_version: Literal[3] = 3
    settings: PromptSettings
    model: ModelInfo
    parser: str
    tokens: Tokens
    started_tokens: Tokens
    """The same after a start token."""
    parse: Parse
    live: Prepared
    """For every layer and protocol, and each level's spans, with a start token and without."""


def read_example(file: Path) -> PromptExample:
    return PromptExample.model_validate_json(file.read_bytes())


class SentenceExample(Record):
    format_version: Literal[1] = 1
    settings: SentenceSettings
    parser: str
    sentences: tuple[Sentence, ...]
    errors: dict[str, Errors]
    """By result."""
