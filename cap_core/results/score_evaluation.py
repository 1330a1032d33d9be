"""How well each way of scoring a phrase follows people. benchmarks/score_search.py stores it."""

from functools import cache
from typing import Literal

import pandas as pd

from cap_core.base.correlation import Correlation
from cap_core.base.records import Record
from cap_core.literalness.scored import FOLDER

REAL, NCTTI, CHIP = "NCTTI, with its sentences", "NCTTI, phrase only", "CHIP, phrase only"
SENTENCES = "NCTTI, each sentence"
USE, PROBE, FREQUENCY = "Our score, from use", "The paper’s probe", "Word frequency"
WIDER, OTHER_MODEL = "A wider search", "Ours, multilingual model"


class ScoreEvaluation(Record):
    format_version: Literal[1] = 1
    found: dict[str, dict[str, Correlation]]
    """By test, and then by method."""
    within_compounds: Correlation
    """Of our score and the rating of a sentence, each taken from its compound's mean."""
    ceiling: tuple[float, float, float]
    """Of one of CHIP's raters against the others: the mean, the lowest and the highest."""
    held_out: dict[str, dict[int, float]]
    """By test, our score for each row of the set's file."""
    chip_sha256: str
    chosen: tuple[tuple[str, tuple[str, ...], tuple[str, ...]], ...]
    """In each fold: the encoder, and the measures for real and for sampled sentences."""
    candidates: dict[str, dict[str, float | None]]
    """By test, each measure's own correlation over all phrases."""

    def table(self) -> pd.DataFrame:
        rows = [
            (test, method, *found[:3], found.n)
            for test, methods in self.found.items()
            for method, found in methods.items()
        ]
        columns = ["test", "name", "spearman", "spearman_ci_low", "spearman_ci_high", "n"]
        return pd.DataFrame(rows, columns=columns)


@cache
def score_evaluation() -> ScoreEvaluation:
    return ScoreEvaluation.model_validate_json((FOLDER / "evaluation.json").read_bytes())
