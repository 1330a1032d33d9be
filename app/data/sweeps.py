"""Stored sweeps and examples, and the summaries that pages draw from them."""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.pooling.analysis.loaded_sweep import Sweep
from cap_core.pooling.analysis.stored_summary import SweepSummary, stored_summary
from cap_core.pooling.analysis.summary import summarise
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.recipes.examples import PromptExample, read_example
from cap_core.recipes.recipe import SHIPPED_RECIPE, read_recipe
from cap_core.results.catalog import SHIPPED, Entry

from ..runtime.background import IMPORTING
from .cache import cached, key_of
from .catalog import name_skipped, result_id, results_state, visible_results


@dataclass(frozen=True, eq=False)
class StoredSweep(Sweep):
    model_id: str = ""
    """Shared by the sweeps that the pages list as one model: the id of the first of them."""

    @cached_property
    def stored(self) -> SweepSummary | None:
        """The summary on disk is of all the items, so it is of no use if they are cut down."""
        return None if self.among else stored_summary(self.entry.folder)

    @cached_property
    def tags(self) -> list[str]:
        return self.stored.tags if self.stored else super().tags

    @cached_property
    def id(self) -> str:
        return result_id(self.entry) + (f"~{result_id(self.among.entry)}" if self.among else "")

    @cached_property
    def cache_key(self) -> object:
        """Its names are part of it, because they can change when another result is deleted."""
        names = self.entry.label, self.entry.task, self.model_id
        return key_of((self.entry, self.among and self.among.entry, names))


class Filter(NamedTuple):
    """Which items count. None lets all through."""

    target_in_prompt: bool | None = None
    tag: str | None = None

    @property
    def columns(self) -> dict[str, object]:
        return {name: value for name, value in self._asdict().items() if value is not None}

    def __str__(self) -> str:
        """To follow a title."""
        place = {True: ", target in the prompt", False: ", target not in the prompt", None: ""}
        return place[self.target_in_prompt] + (f", tag {self.tag}" if self.tag else "")


ALL_ITEMS = Filter()


def sweeps() -> tuple[list[StoredSweep], dict[Path, str]]:
    """The finished results, and what is wrong with each of the others. No table is read yet."""
    found, skipped = _sweeps(results_state())
    return list(found), dict(skipped)


@cached(3)
def _sweeps(state: str | None) -> tuple[list[StoredSweep], dict[Path, str]]:
    entries, skipped = visible_results(SweepManifest)
    entries.sort(key=_place)
    first: dict[str, str] = {}
    for entry in sorted(entries, key=lambda e: "" if e.shipped else e.folder.manifest.created):
        first.setdefault(entry.label, result_id(entry))
    return [_shared(StoredSweep(entry, None, first[entry.label])) for entry in entries], skipped


def _place(entry: Entry[SweepManifest]) -> tuple[bool, ...]:
    """A page opens on the first, which must be the paper's model on the paper's tasks."""
    is_ours = entry.folder.manifest.model.name == DEFAULT_MODEL
    return (False, not is_ours, entry.task == "blimp") if entry.shipped else (True,)


def available() -> list[StoredSweep]:
    """The finished results. The page names each of the others."""
    found, skipped = sweeps()
    name_skipped(skipped)
    return found


def readable(chosen: Iterable[StoredSweep]) -> list[StoredSweep]:
    """The page names each damaged one, and goes on without it.

    A stored summary vouches for the tables that it is of, so those need not be read.
    """
    opened = []
    for sweep in chosen:
        try:
            _ = sweep.stored or (sweep.items, sweep.pooled)
            opened.append(sweep)
        except CapError as error:
            name_skipped({sweep.entry.folder.path: str(error)})
    return opened


def with_original(sweep: StoredSweep, others: Sequence[StoredSweep]) -> list[StoredSweep]:
    return _with_original(sweep, others) if sweep.manifest.model.tuned_from else [sweep]


@cached(64)
def _with_original(sweep: StoredSweep, others: Sequence[StoredSweep]) -> list[StoredSweep]:
    try:
        pair = sweep.with_original(others)
    except CapError:  # the original is damaged
        return [sweep]
    ids = sweep.model_id, f"{sweep.model_id}~original"
    return [_shared(StoredSweep(s.entry, s.among, id)) for s, id in zip(pair, ids, strict=False)]


def summary(sweep: StoredSweep, only: Filter = ALL_ITEMS) -> pd.DataFrame:
    if sweep.stored and only.tag is None:
        return sweep.stored.by_copying[only.target_in_prompt]
    return _summarised(sweep, only)


@cached(768, "Summarising the results…")
def _summarised(sweep: StoredSweep, only: Filter) -> pd.DataFrame:
    if "scipy.special" not in sys.modules:
        with IMPORTING:
            import_module("scipy.special")
    return summarise(sweep.manifest, sweep.items_with(*only), sweep.pooled)


@cached()
def examples() -> dict[str, PromptExample]:
    names = read_recipe(SHIPPED_RECIPE).examples
    return {name: read_example(SHIPPED / "examples" / f"{name}.json") for name in names}


@cached(576)
def _shared(sweep: StoredSweep) -> StoredSweep:
    """The one that every visitor gets, which keeps its tables once they are read."""
    return sweep
