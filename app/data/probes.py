"""Stored probe results, read on demand."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.base.settings import PROGRAM
from cap_core.composition.manifests import ProbeManifest
from cap_core.composition.phrase_types import (
    group_means,
    length_correlation,
    with_errors,
    with_groupings,
)
from cap_core.composition.phrases import Words, join_text, sentence_words
from cap_core.composition.summary import learning_curves, summarise_fits
from cap_core.corpora.fetching import locate
from cap_core.corpora.resources import TREEBANK
from cap_core.corpora.treebank import read_treebank
from cap_core.figures import labels
from cap_core.models.layers import View
from cap_core.recipes.examples import SentenceExample
from cap_core.recipes.recipe import SHIPPED_RECIPE, read_recipe
from cap_core.results.catalog import SHIPPED, Entry

from .cache import cached
from .catalog import name_skipped, result_id, visible_results


@dataclass(frozen=True)
class ProbeResult:
    entry: Entry[ProbeManifest]

    @property
    def cache_key(self) -> object:
        return self.entry

    @property
    def manifest(self) -> ProbeManifest:
        return self.entry.folder.manifest

    @property
    def layers(self) -> list[int]:
        return sorted({view.layer for view in self.manifest.views})

    @property
    def is_standard(self) -> bool:
        """Whether it is a shipped one of a single layer, as in the paper."""
        return self.entry.shipped and len(self.layers) == 1

    @cached(256, "Reading the stored results…")
    def fits(self) -> pd.DataFrame:
        return self.entry.folder.read("fits")

    @cached(256, "Summarising the results…")
    def summary(self) -> pd.DataFrame:
        return summarise_fits(self.fits())

    @cached(256, "Summarising the results…")
    def curves(self) -> pd.DataFrame:
        return learning_curves(self.fits())

    @cached(8, "Reading the phrases…")
    def phrases(self) -> pd.DataFrame:
        return with_groupings(self.entry.folder.read("phrases").drop(columns=["left", "right"]))

    def texts(self) -> pd.DataFrame | None:
        """Each phrase's ``left``, ``right`` and ``text``; None while the treebank is missing."""
        if self.manifest.settings.own_text:
            return _texts(_ByInput(self.entry), None)
        found = locate(TREEBANK)
        return _texts(_ByInput(self.entry), found.path) if found else None


class _ByInput(ProbeResult):
    """Results of the same phrases share one table of their words."""

    @property
    def cache_key(self) -> object:
        return self.manifest.input_sha256


@dataclass(frozen=True)
class Scores:
    """One probe's errors on one view of a result."""

    result: ProbeResult
    view: View
    probe: str

    @property
    def cache_key(self) -> object:
        return self.result, self.view, self.probe

    def __str__(self) -> str:
        representation = labels.REPRESENTATIONS[self.view.representation]
        parts = representation, f"layer {self.view.layer}", f"{labels.PROBES[self.probe]} probe"
        return ", ".join([self.result.entry.label, *parts])

    @cached(24, "Reading the scores…")
    def table(self) -> pd.DataFrame:
        rows = self.result.entry.folder.read("scores", self.result.manifest.views.index(self.view))
        distances = rows.loc[rows["probe"] == self.probe, "distance"].to_numpy()
        return with_errors(self.result.phrases(), distances)

    def is_flat(self) -> bool:
        """Whether every phrase has the same vector, as an encoder's first token has at layer 0."""
        return bool(self.table()["adjusted"].isna().all())

    @cached(128)
    def means(self, grouping: str, measure: str) -> pd.DataFrame:
        return group_means(self.table(), grouping, measure)

    @cached(128)
    def length_correlation(self) -> tuple[float, float, float]:
        return length_correlation(self.table())


def probe_results() -> tuple[list[ProbeResult], dict[Path, str]]:
    """The results that open, those of one layer first, and what is wrong with the others."""
    entries, skipped = visible_results(ProbeManifest)
    opened = []
    for result in map(ProbeResult, entries):
        try:
            result.fits()
            opened.append(result)
        except CapError as error:
            skipped[result.entry.folder.path] = str(error)
    return sorted(opened, key=lambda result: len(result.layers) > 1), skipped


def available_results() -> dict[str, ProbeResult]:
    """By id. The page names each result that does not open."""
    results, skipped = probe_results()
    name_skipped(skipped)
    if not results:
        raise CapError(f"There are no probe results yet. Make one with “{PROGRAM} probe”.")
    return {result_id(result.entry): result for result in results}


@cached()
def sentence_examples() -> list[SentenceExample]:
    files = (SHIPPED / "sentences" / f"{n}.json" for n in read_recipe(SHIPPED_RECIPE).sentences)
    return [SentenceExample.model_validate_json(file.read_bytes()) for file in files]


@cached(4, "Looking up the phrases’ words…")
def _texts(result: _ByInput, treebank: Path | None) -> pd.DataFrame:
    phrases = result.entry.folder.read("phrases")
    if treebank:
        phrases = join_text(phrases, _words(treebank), result.manifest.input_sha256)
    return phrases[["left", "right"]].assign(text=phrases["left"] + " " + phrases["right"])


@cached()
def _words(treebank: Path) -> Words:
    return sentence_words(read_treebank(treebank))
