"""CHIP, the starter set and the models' scores for them, read once and shared by all sessions."""

from pathlib import Path

import pandas as pd
import streamlit as st

from cap_core.ratings.chip import chip_folder, read_chip
from cap_core.ratings.dataset import Dataset
from cap_core.ratings.model_scores import score_results, stored_scores
from cap_core.ratings.phrase_sets import starter_set
from cap_core.results.catalog import SHIPPED
from cap_core.results.evaluations import Search

from .probes import ProbeResult
from .sweeps import version


def model_scores(dataset: Dataset, probed: ProbeResult) -> tuple[pd.DataFrame, dict[Path, str]]:
    """What is stored, and what is wrong with any folder that was passed over."""
    phrases = int(pd.util.hash_pandas_object(dataset.phrases).sum())
    stored = " ".join(folder.path.name for folder in score_results())
    key = f"{version(probed.entry)} {phrases} {stored} {chip_folder()}"
    return _scores(key, dataset, probed)


@st.cache_resource(show_spinner=False)
def better_score() -> Search:
    return Search.model_validate_json((SHIPPED / "searches" / "better-score.json").read_bytes())


@st.cache_resource(show_spinner=False, max_entries=2)
def chip(folder: Path) -> Dataset:
    return read_chip(folder)


@st.cache_resource(show_spinner=False)
def starter() -> Dataset:
    return starter_set()


@st.cache_resource(show_spinner="Reading the scores…", max_entries=32)
def _scores(
    key: str, _dataset: Dataset, _probed: ProbeResult
) -> tuple[pd.DataFrame, dict[Path, str]]:
    skipped: dict[Path, str] = {}
    return stored_scores(_dataset.phrases, _probed.entry.folder, skipped), skipped
