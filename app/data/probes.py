"""Stored probe results, read on demand and shared by all sessions. Nothing may change a table."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import streamlit as st

from cap_core.analysis.phrase_types import (
    group_means,
    length_correlation,
    with_errors,
    with_groupings,
)
from cap_core.analysis.probe_summary import learning_curves, summarise_fits
from cap_core.base.errors import CapError
from cap_core.composition.phrases import Words, join_text, sentence_words
from cap_core.corpora.fetching import locate
from cap_core.corpora.resources import TREEBANK
from cap_core.corpora.treebank import read_treebank
from cap_core.results.catalog import SHIPPED, Entry, list_results
from cap_core.results.examples import SentenceExample
from cap_core.results.manifest import ProbeManifest
from cap_core.spec.probe import View
from cap_core.spec.recipe import SHIPPED_RECIPE, read_recipe

from .. import labels
from .sweeps import version


@dataclass(frozen=True)
class ProbeResult:
    """One result."""

    entry: Entry[ProbeManifest]

    @property
    def manifest(self) -> ProbeManifest:
        return self.entry.folder.manifest

    @property
    def layers(self) -> list[int]:
        return sorted({view.layer for view in self.manifest.views})

    def fits(self) -> pd.DataFrame:
        return _fits(version(self.entry), self.entry)

    def summary(self) -> pd.DataFrame:
        return _summaries(version(self.entry), self)[0]

    def curves(self) -> pd.DataFrame:
        return _summaries(version(self.entry), self)[1]

    def texts(self) -> pd.DataFrame | None:
        """Each phrase's ``left``, ``right`` and ``text``; None while the treebank is missing."""
        if self.manifest.settings.own_text:
            return _texts(self.manifest.input_sha256, None, self.entry)
        found = locate(TREEBANK)
        return _texts(self.manifest.input_sha256, found.path, self.entry) if found else None


@dataclass(frozen=True)
class Scores:
    """One probe's errors on one view of a result."""

    probed: ProbeResult
    view: View
    probe: str

    @property
    def key(self) -> str:
        return f"{version(self.probed.entry)} {self.view} {self.probe}"

    def __str__(self) -> str:
        representation = labels.REPRESENTATIONS[self.view.representation]
        parts = representation, f"layer {self.view.layer}", f"{labels.PROBES[self.probe]} probe"
        return ", ".join([self.probed.entry.label, *parts])

    def table(self) -> pd.DataFrame:
        return _scored(self.key, self)

    def is_flat(self) -> bool:
        """Whether every phrase has the same vector, as an encoder's first token has at layer 0."""
        return bool(self.table()["adjusted"].isna().all())

    def means(self, grouping: str, measure: str) -> pd.DataFrame:
        return _means(self.key, grouping, measure, self)

    def length_correlation(self) -> tuple[float, float, float]:
        return _length_correlation(self.key, self)


def probe_results() -> tuple[list[ProbeResult], dict[Path, str]]:
    """The results that open, those of one layer first, and what is wrong with the others."""
    entries, skipped = list_results(ProbeManifest)
    opened = []
    for probed in map(ProbeResult, entries):
        try:
            probed.fits()
            opened.append(probed)
        except CapError as error:
            skipped[probed.entry.folder.path] = str(error)
    return sorted(opened, key=lambda probed: len(probed.layers) > 1), skipped


@st.cache_resource(show_spinner=False)
def sentence_examples() -> list[SentenceExample]:
    files = (SHIPPED / "sentences" / f"{n}.json" for n in read_recipe(SHIPPED_RECIPE).sentences)
    return [SentenceExample.model_validate_json(file.read_bytes()) for file in files]


@st.cache_resource(show_spinner="Reading the stored results…", max_entries=256)
def _fits(version: str, _entry: Entry[ProbeManifest]) -> pd.DataFrame:
    return _entry.folder.read("fits")


# The analyses are imported where they are used: SciPy is slow to import, so paint the page first.


@st.cache_resource(show_spinner="Summarising the results…", max_entries=256)
def _summaries(version: str, _probed: ProbeResult) -> tuple[pd.DataFrame, pd.DataFrame]:
    return summarise_fits(_probed.fits()), learning_curves(_probed.fits())


@st.cache_resource(show_spinner="Reading the phrases…", max_entries=8)
def _described(version: str, _entry: Entry[ProbeManifest]) -> pd.DataFrame:
    return with_groupings(_entry.folder.read("phrases").drop(columns=["left", "right"]))


@st.cache_resource(show_spinner="Reading the scores…", max_entries=24)
def _scored(key: str, _scores: Scores) -> pd.DataFrame:
    entry = _scores.probed.entry
    rows = entry.folder.read("scores", entry.folder.manifest.views.index(_scores.view))
    distances = rows.loc[rows["probe"] == _scores.probe, "distance"].to_numpy()
    return with_errors(_described(version(entry), entry), distances)


@st.cache_resource(show_spinner=False, max_entries=128)
def _means(key: str, grouping: str, measure: str, _scores: Scores) -> pd.DataFrame:
    return group_means(_scores.table(), grouping, measure)


@st.cache_resource(show_spinner=False, max_entries=128)
def _length_correlation(key: str, _scores: Scores) -> tuple[float, float, float]:
    return length_correlation(_scores.table())


@st.cache_resource(show_spinner="Looking up the phrases’ words…", max_entries=4)
def _texts(input_sha256: str, treebank: Path | None, _entry: Entry[ProbeManifest]) -> pd.DataFrame:
    phrases = _entry.folder.read("phrases")
    if treebank:
        phrases = join_text(phrases, _words(treebank), input_sha256)
    return phrases[["left", "right"]].assign(text=phrases["left"] + " " + phrases["right"])


@st.cache_resource(show_spinner=False, max_entries=1)
def _words(treebank: Path) -> Words:
    return sentence_words(read_treebank(treebank))
