"""A parser's scores against a gold treebank, as they are stored."""

from typing import Literal

import pandas as pd
from pydantic import Field, PositiveInt

from cap_core.base.options import Options
from cap_core.base.records import Record
from cap_core.text.tree import DEFAULT_PARSER

HELD_OUT_FILES = "wsj_01*"
"""The files of NLTK's sample that the default parser's rules must never be developed on."""

METRICS = ("precision", "recall", "f1", "exact_match")


class ParserScoreSettings(Options):
    COMMAND = "score-parser"

    parser: str = DEFAULT_PARSER
    treebank: str | None = None
    """None is NLTK's sample."""
    files: tuple[str, ...] = Field(default=("*",), min_length=1)
    """Shell patterns for the files' names, or for their paths within the treebank."""
    limit: PositiveInt = 1000
    """The sentences that each seed draws."""
    seeds: int = Field(default=5, ge=1, le=1000)
    """How many: they count from 0."""
    depths: tuple[PositiveInt, ...] = Field(default=(1, 2, 3), min_length=1)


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
