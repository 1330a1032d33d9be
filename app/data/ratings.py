"""CHIP, the starter set and the models' scores for them, read once and shared by all sessions."""

from pathlib import Path

import pandas as pd
import streamlit as st

from cap_core.base.errors import CapError
from cap_core.corpora.resources import CHIP
from cap_core.ratings.chip import chip_folder, read_chip
from cap_core.ratings.dataset import Dataset
from cap_core.ratings.model_scores import score_results, stored_scores
from cap_core.ratings.phrase_sets import starter_set
from cap_core.results.catalog import SHIPPED
from cap_core.results.evaluations import Search
from cap_core.spec.recipe import SHIPPED_RECIPE, read_recipe

from ..parts.commands import command
from ..parts.markup import name_skipped, unreadable
from ..parts.waiting import offer_download
from .probes import ProbeResult
from .sweeps import version


def public_sets() -> dict[str, Dataset]:
    """CHIP first. If it cannot be had, the page says so."""
    sets = []
    try:
        if folder := chip_folder():
            sets.append(_chip(folder))
        else:
            offer_download(CHIP, "People’s ratings", "Fetch CHIP")
    except CapError as error:
        unreadable("copy of CHIP", error)
    return {dataset.name: dataset for dataset in (*sets, starter())}


def model_scores(dataset: Dataset, probed: ProbeResult) -> pd.DataFrame:
    """What is stored. No model is loaded."""
    phrases = int(pd.util.hash_pandas_object(dataset.phrases).sum())
    stored = " ".join(folder.path.name for folder in score_results())
    key = f"{version(probed.entry)} {phrases} {stored} {chip_folder()}"
    scores, skipped = _scores(key, dataset, probed)
    name_skipped(skipped)
    return scores


@st.cache_resource(show_spinner=False)
def better_score() -> Search:
    return Search.model_validate_json((SHIPPED / "searches" / "better-score.json").read_bytes())


def search_command() -> str:
    settings = better_score().settings
    baseline = read_recipe(SHIPPED_RECIPE).scores[settings.baseline].fitted
    needed = [*settings.results, baseline, settings.baseline, "better-score"]
    return command("remake", only=",".join(needed))


@st.cache_resource(show_spinner=False, max_entries=2)
def _chip(folder: Path) -> Dataset:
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
