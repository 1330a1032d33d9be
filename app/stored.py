"""Stored results and examples, read once and shared by all sessions."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import streamlit as st

from cap_core.errors import CapError
from cap_core.results.catalog import SHIPPED, Entry, list_results
from cap_core.results.manifest import Manifest
from cap_core.results.recipe import SHIPPED_RECIPE, read_recipe
from cap_core.results.sweep_manifest import SweepManifest
from cap_core.results.trace import Example, read_example


@dataclass(frozen=True)
class Sweep:
    """A result in memory. Its tables are shared, so nothing may change them."""

    entry: Entry[SweepManifest]
    items: pd.DataFrame
    pooled: pd.DataFrame

    def items_with(self, target_in_prompt: bool | None) -> pd.DataFrame:
        if target_in_prompt is None:
            return self.items
        return self.items[self.items["target_in_prompt"] == target_in_prompt]

    def summary(self, target_in_prompt: bool | None = None) -> pd.DataFrame:
        return _summary(version(self.entry), target_in_prompt, self)


def sweeps() -> tuple[list[Sweep], dict[Path, str]]:
    """The results that open, and what is wrong with each of the others."""
    entries, skipped = list_results(SweepManifest)
    opened = []
    for entry in entries:
        try:
            opened.append(Sweep(entry, *_tables(version(entry), entry)))
        except CapError as error:
            skipped[entry.folder.path] = str(error)
    return opened, skipped


@st.cache_resource(show_spinner=False)
def examples() -> list[Example]:
    names = read_recipe(SHIPPED_RECIPE).examples
    return [read_example(SHIPPED / "examples" / f"{name}.json") for name in names]


def version(entry: Entry[Manifest]) -> str:
    """A cache key that changes when a folder is made afresh."""
    return f"{entry.folder.path} {entry.folder.manifest.created}"


@st.cache_resource(show_spinner="Reading the stored results…", max_entries=256)
def _tables(version: str, _entry: Entry[SweepManifest]) -> tuple[pd.DataFrame, pd.DataFrame]:
    return _entry.folder.read("items"), _entry.folder.read("pooled")


@st.cache_resource(show_spinner="Summarising the results…", max_entries=768)
def _summary(version: str, target_in_prompt: bool | None, _sweep: Sweep) -> pd.DataFrame:
    from cap_core.results.sweep_summary import (
        summarise,  # SciPy is slow to import: paint the page first
    )

    manifest = _sweep.entry.folder.manifest
    return summarise(manifest, _sweep.items_with(target_in_prompt), _sweep.pooled)
