"""Stored results and examples, read once and shared by all sessions."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd
import streamlit as st

from cap_core.analysis.sweep_summary import summarise
from cap_core.analysis.sweeps import Sweep
from cap_core.base.errors import CapError
from cap_core.results.catalog import SHIPPED, Entry, list_results
from cap_core.results.examples import PromptExample, read_example
from cap_core.results.manifest import Manifest, SweepManifest
from cap_core.spec.recipe import SHIPPED_RECIPE, read_recipe

from .catalog import name_skipped


def sweeps() -> tuple[list[Sweep], dict[Path, str]]:
    """The finished results, and what is wrong with each of the others. No table is read yet."""
    entries, skipped = list_results(SweepManifest)
    return [_sweep(version(entry), entry.label, entry.task, entry) for entry in entries], skipped


def readable(chosen: Iterable[Sweep]) -> list[Sweep]:
    """Read their tables. The page names each damaged one, and goes on without it."""
    opened = []
    for sweep in chosen:
        try:
            _ = sweep.items, sweep.pooled
            opened.append(sweep)
        except CapError as error:
            name_skipped({sweep.entry.folder.path: str(error)})
    return opened


def summary(
    sweep: Sweep, target_in_prompt: bool | None = None, tag: str | None = None
) -> pd.DataFrame:
    return _summary(key(sweep), target_in_prompt, tag, sweep)


def with_original(sweep: Sweep, others: Iterable[Sweep]) -> list[Sweep]:
    try:
        return [_kept(key(s), s.entry.label, s) for s in sweep.with_original(others)]
    except CapError:  # the original is damaged
        return [sweep]


@st.cache_resource(show_spinner=False)
def examples() -> dict[str, PromptExample]:
    names = read_recipe(SHIPPED_RECIPE).examples
    return {name: read_example(SHIPPED / "examples" / f"{name}.json") for name in names}


def version(entry: Entry[Manifest]) -> str:
    """A cache key that changes when a folder is made afresh."""
    return f"{entry.folder.path} {entry.folder.manifest.created}"


def key(sweep: Sweep) -> str:
    return version(sweep.entry) + (f" among {key(sweep.among)}" if sweep.among else "")


@st.cache_resource(show_spinner=False, max_entries=512)
def _sweep(version: str, label: str, task: str, _entry: Entry[SweepManifest]) -> Sweep:
    return Sweep(_entry)


@st.cache_resource(show_spinner=False, max_entries=64)
def _kept(key: str, label: str, _sweep: Sweep) -> Sweep:
    return _sweep


@st.cache_resource(show_spinner="Summarising the results…", max_entries=768)
def _summary(
    key: str, target_in_prompt: bool | None, tag: str | None, _sweep: Sweep
) -> pd.DataFrame:
    return summarise(_sweep.manifest, _sweep.items_with(target_in_prompt, tag), _sweep.pooled)
