"""Stored evaluations: a parser against a gold treebank, and the search for a better score."""

from typing import Literal

import pandas as pd

from cap_core.base.correlation import Correlation
from cap_core.base.records import Record
from cap_core.models.provenance import ModelInfo
from cap_core.spec.recipe import ParserScoreSettings, SearchSettings

HELD_OUT_FILES = "wsj_01*"
"""The files of NLTK's sample that the default parser's rules must never be developed on."""

METRICS = ("precision", "recall", "f1", "exact_match")


class OverSeeds(Record):
    mean: float
    sd: float | None
    """The sample standard deviation, which one seed leaves undefined."""


class DepthScores(Record):
    depth: int | None
    """None is all brackets."""
    precision: OverSeeds
    recall: OverSeeds
    f1: OverSeeds
    exact_match: OverSeeds


class ParserScores(Record):
    format_version: Literal[1] = 1
    settings: ParserScoreSettings
    parser: str
    """The parser's own name, which changes whenever its parses do."""
    input_sha256: str
    n_available: int
    """The sentences of the chosen files."""
    n: int
    """The sentences scored for each seed."""
    depths: tuple[DepthScores, ...]

    def table(self) -> pd.DataFrame:
        """A row for each depth and one for ``all``. ``f1`` is a mean, and ``f1_sd`` its spread."""
        rows = []
        for scores in self.depths:
            row = {"parser": self.parser, "depth": str(scores.depth or "all")}
            for metric in METRICS:
                value = getattr(scores, metric)
                row |= {metric: value.mean, f"{metric}_sd": value.sd}
            rows.append(row)
        return pd.DataFrame(rows).assign(
            n=self.n, n_available=self.n_available, seeds=self.settings.seeds
        )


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
