"""A typed sentence scored ahead of time, so that it can be shown with no model loaded."""

from typing import Literal

from cap_core.results.manifest import Record
from cap_core.text.tree import Sentence

Errors = dict[str, dict[int, dict[str, list[float]]]]
"""By representation, layer and probe: the cosine distance of each phrase, in reading order."""


class SentenceSettings(Record):
    title: str
    text: str
    results: tuple[str, ...]
    """The probe results to score it with, by their names in the recipe."""


class SentenceExample(Record):
    format_version: Literal[1] = 1
    settings: SentenceSettings
    parser: str
    sentences: tuple[Sentence, ...]
    errors: dict[str, Errors]
    """By result."""
