"""The stored outcome of a search for a better score."""

from typing import Literal

from cap_core.base.correlation import Correlation
from cap_core.base.records import Record
from cap_core.models.provenance import ModelInfo
from cap_core.spec.recipe import SearchSettings


class Tried(Record):
    family: str
    name: str
    rho: float | None
    """On the choosing half."""


class Outcome(Record):
    tried: tuple[Tried, ...]
    members: tuple[str, ...]
    """The winner is the mean of these candidates' ranks, each turned to agree with people."""
    choosing: Correlation
    held_out: Correlation
    is_held_out: tuple[bool, ...]
    scores: tuple[float, ...]
    """The winner's, by CHIP's row."""


class Search(Record):
    format_version: Literal[1] = 1
    settings: SearchSettings
    models: tuple[ModelInfo, ...]
    input_sha256: str
    outcome: Outcome
    baseline_held_out: Correlation
    ceiling_held_out: float
