"""The probe results and ratings that a page draws on. Each says there what is missing."""

from collections.abc import Callable, Sequence

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.base.settings import PROGRAM
from cap_core.corpora.resources import CHIP
from cap_core.ratings.chip import chip_folder
from cap_core.ratings.dataset import Dataset
from cap_core.spec.probe import View
from cap_core.spec.recipe import SHIPPED_RECIPE, read_recipe

from .. import labels
from ..data import ratings
from ..data.probes import ProbeResult, Scores, probe_results
from .choice import one_layer, one_listed, one_of
from .commands import command
from .markup import name_skipped, unreadable
from .waiting import offer_download


def available_results() -> list[ProbeResult]:
    results, skipped = probe_results()
    name_skipped(skipped)
    if not results:
        raise CapError(f"There are no probe results yet. Make one with “{PROGRAM} probe”.")
    return results


def choose_scores(
    results: Sequence[ProbeResult], on_change: Callable[[], None] | None = None
) -> Scores:
    """Adds its controls to the current row."""
    by_label = {probed.entry.label: probed for probed in results}
    probed = by_label[one_listed("Model", by_label, "model", width=270, on_change=on_change)]
    settings = probed.manifest.settings
    shown = {name: labels.REPRESENTATIONS[name] for name in settings.representations}
    representation = one_of(
        "Representation", shown, "representation", "avg", size="large", on_change=on_change
    )
    probe = one_listed(
        "Probe",
        settings.probes,
        "probe",
        "aff",
        format_func=labels.PROBES.get,
        width=150,
        on_change=on_change,
    )
    layer = one_layer(probed.layers, probed.layers[-1], width=240, on_change=on_change)
    return Scores(probed, View(representation, layer), probe)


def public_sets() -> dict[str, Dataset]:
    """CHIP first. If it cannot be had, the page says so."""
    sets = []
    try:
        if folder := chip_folder():
            sets.append(ratings.chip(folder))
        else:
            offer_download(CHIP, "People’s ratings", "Fetch CHIP")
    except CapError as error:
        unreadable("copy of CHIP", error)
    return {dataset.name: dataset for dataset in (*sets, ratings.starter())}


def model_scores(dataset: Dataset, result: ProbeResult) -> pd.DataFrame:
    scores, skipped = ratings.model_scores(dataset, result)
    name_skipped(skipped)
    return scores


def search_command() -> str:
    settings = ratings.better_score().settings
    baseline = read_recipe(SHIPPED_RECIPE).scores[settings.baseline].fitted
    needed = [*settings.results, baseline, settings.baseline, "better-score"]
    return command("remake", only=",".join(needed))
