"""How well the score follows people on phrases that it was not fitted on, as it is stored."""

from functools import cache
from typing import Literal

import pandas as pd

from cap_core.base.records import Record
from cap_core.literalness.readout import SHIPPED

SEMEVAL = "SemEval, literal or idiomatic use"
EPIE = "EPIE, literal or idiomatic use"
NCTTI_SENTENCES = "NCTTI, with its sentences"
NCTTI_ALONE = "NCTTI, phrase only"
CHIP = "CHIP, phrase only"
WORDS = "Each word of a compound"
FINDING = "Finding the idioms in a sentence"

OURS, MULTILINGUAL = "Our score", "Ours, multilingual model"
PROBE, FREQUENCY = "The paper’s probe", "Word frequency"

ACCURACY_FILE = "accuracy.json"


class Performance(Record):
    """One method on one test, with a 95% interval."""

    test: str
    method: str
    measure: Literal["AUC", "ρ", "F1"]
    value: float
    low: float
    high: float
    n: int
    unit: Literal["phrases", "words", "sentences"]
    """What ``n`` counts."""


class Accuracy(Record):
    format_version: Literal[1] = 1
    results: tuple[Performance, ...]
    chip_ceiling: tuple[float, float, float]
    """Of one of CHIP's raters against the others: the mean, the lowest and the highest."""
    chip_scores: dict[int, float]
    """By row of CHIP's file, our score from the fold that held that row out."""
    chip_sha256: str

    def result(self, test: str, method: str = OURS) -> Performance:
        return next(each for each in self.results if (each.test, each.method) == (test, method))

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(each.model_dump() for each in self.results)


@cache
def accuracy() -> Accuracy:
    return Accuracy.model_validate_json((SHIPPED / ACCURACY_FILE).read_bytes())
