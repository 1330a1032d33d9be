"""The rated phrases that the score is developed on: NCTTI's English half, and CHIP."""

import hashlib
import re

import pandas as pd

from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import Resource, named_by
from cap_core.ratings.chip import get_chip

N_FOLDS = 10
NCTTI = Resource(
    title="NCTTI",
    folder="nctti",
    marker="data_en.tsv",
    url="https://raw.githubusercontent.com/marcospln/nctti/"
    "98126bd4b848df91aedacd8dfcd0f44e71aaa210/data/",
    sha256="",
    conda_package="",
    conda_size="",
    installed=named_by("CAP_NCTTI_DIR"),
    files=(
        ("data_en.tsv", "06affd91590386de11a0bd865d369815cbd6f7dbff68e3bb886338719b928d29"),
        ("sentids_en.csv", "d1332dc924e28a54197ddde2de292328fb5800c5476ec83de606b8390782e3f0"),
    ),
)


def nctti() -> tuple[pd.DataFrame, pd.DataFrame]:
    """The compounds by their row, and their sentences. Ratings are scaled to run from 0 to 1."""
    folder = fetch(NCTTI).path
    rated = pd.read_csv(folder / "data_en.tsv", sep="\t").dropna(subset="CompType")
    texts = pd.read_csv(folder / "sentids_en.csv").set_index("compound")
    compounds = _dealt(rated["compound"], rated["CompType"] / 5, rated["compound"])
    sentences = pd.DataFrame(
        {"item": item, "phrase": row["compound"], "sentence": text, "human": row[f"MeanS{n}"] / 5}
        for item, row in rated.iterrows()
        for n, text in enumerate(texts.reindex([row["compound"]]).iloc[0], 1)
        if isinstance(text, str) and not re.match(r"sent\d:", text)  # a pointer into a corpus
    )
    return compounds, sentences


def chip() -> pd.DataFrame:
    """Those that made sense to all three raters."""
    dataset = get_chip()
    return _dealt(dataset.phrases["phrase"], (dataset.human() - 1) / 2, dataset.groups()).dropna()


def _dealt(phrases: pd.Series, human: pd.Series, groups: pd.Series) -> pd.DataFrame:
    digests = groups.map(lambda text: int(hashlib.sha256(text.encode()).hexdigest()[:8], 16))
    folds = {"fold": digests % N_FOLDS, "inner": digests // N_FOLDS % 5}
    return pd.DataFrame({"phrase": phrases, "human": human, **folds})
