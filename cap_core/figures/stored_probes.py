"""The default pictures of stored probes, and of phrases that were scored with them."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from cap_core.base.errors import CapError, check_choice
from cap_core.composition.manifests import ProbeManifest, ScoresManifest
from cap_core.composition.phrase_types import GROUPINGS
from cap_core.composition.report import pair_rows, report_probes
from cap_core.composition.summary import learning_curves, summarise_fits
from cap_core.figures import labels, phrase_types, probes, style
from cap_core.figures.forms import Form
from cap_core.figures.panels import Drawing, Panel
from cap_core.figures.request import Request
from cap_core.results.catalog import Entry

Entries = Sequence[Entry[ProbeManifest]]

_MOST_RANKED = 10
_LEAST_PHRASES = 10
"""A kind of phrase with fewer is not ranked, unless all have fewer."""
_PROBES = "How well each probe predicts a phrase’s vector from those of its two children"
_FOLDS = "Each is scored on phrases that it was not fitted on, with 95% intervals over ten folds."
_MEANINGS = {
    "error_ratio": "The error ratio is its distance from the true vector over a random phrase’s.",
    "cosine": "The cosine is with the true vector, and each panel has its own scale.",
}


def probe_measures(entries: Entries) -> list[str]:
    return list(probes.MEASURES)


def draw_probes(entries: Entries, request: Request) -> Drawing:
    request.refuse("probes", "paired_by", "level", "protocol")
    if request.by is None:
        return _compared(entries, request.measure_among(probe_measures(entries)))
    check_choice("split", request.by, ("train_share", *GROUPINGS))
    request.refuse(f"probes by {request.by}", "measure")
    if request.by == "train_share":
        return _learning(entries)
    panels = [_kinds_of_phrase(entry, request.by, request.form) for entry in entries]
    caption = (
        "The mean error of the probe’s prediction, by kind of phrase. Bars are 95% intervals that "
        "allow for phrases of one sentence."
    )
    if request.by != "length":
        caption += " The kinds with the highest error are shown, and are partly so by chance."
    return Drawing(panels, "Error by kind of phrase", caption)


def draw_scores(entries: Sequence[Entry[ScoresManifest]], request: Request) -> Drawing:
    """The spread of the phrases' errors, and the extremes by name if their words are stored."""
    request.refuse("phrases’ scores", "by", "paired_by", "level", "protocol")
    request.measure_among(["error"])
    panels = []
    for entry in entries:
        rows, setting = _usual_setting(pair_rows(entry.folder))
        rows = rows.sort_values("error", ascending=False)
        title = f"{entry.label} · {entry.task}"
        if rows["left"].isna().any():
            histogram = phrase_types.histogram_panel
            panels.append(histogram(rows["error"], style.model_colour(entry.label), title, setting))
        else:
            panels.append(_extremes(rows, title, setting, request.form))
    caption = (
        "How far each phrase’s vector lies from a probe’s prediction from its two parts. A phrase "
        "is measured once, so it has no interval."
    )
    return Drawing(panels, "Phrases’ errors", caption)


def _views(
    entries: Entries, tables: Sequence[pd.DataFrame]
) -> Iterator[tuple[pd.DataFrame, str, str]]:
    """The rows, model and representation of each panel, with models side by side."""
    for representation, name in reversed(labels.REPRESENTATIONS.items()):
        for entry, table in zip(entries, tables, strict=True):
            if len(rows := table[table["representation"] == representation]):
                yield rows, entry.label, name


def _compared(entries: Entries, measure: str) -> Drawing:
    panels = []
    summaries = [summarise_fits(entry.folder.read("fits")) for entry in entries]
    for rows, model, representation in _views(entries, summaries):
        if rows["layer"].nunique() > 1:
            panels.append(probes.layers_panel(rows, model, representation, measure))
        else:
            view = f"{representation}, layer {rows['layer'].iloc[0]}"
            panels.append(probes.comparison_panel(rows, model, view, measure))
    return Drawing(panels, "Composition probes", f"{_PROBES}. {_FOLDS} {_MEANINGS[measure]}")


def _learning(entries: Entries) -> Drawing:
    tables = []
    for entry in entries:
        if not entry.folder.manifest.settings.curves:
            raise CapError(f"{entry.folder.path} has no learning curves. Probe with --curves.")
        table = learning_curves(entry.folder.read("fits"))
        tables.append(table[table["layer"] == table["layer"].max()])
    panels = [probes.learning_panel(*view) for view in _views(entries, tables)]
    caption = f"{_PROBES}, by how many phrases it learns from. {_FOLDS} {_MEANINGS['cosine']}"
    return Drawing(panels, "Learning curves", caption)


def _usual_setting(rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The rows of the affine probe on the last layer's token average, or the nearest there are."""
    usual_values = {"layer": rows["layer"].max(), "representation": "avg", "probe": "aff"}
    for column, usual in usual_values.items():
        value = usual if (rows[column] == usual).any() else rows[column].iloc[0]
        rows = rows[rows[column] == value]
    representation, layer, probe = rows[["representation", "layer", "probe"]].iloc[0]
    words = f"{labels.PROBES[probe]} probe, {labels.REPRESENTATIONS[representation]}, layer {layer}"
    return rows, words


def _kinds_of_phrase(entry: Entry[ProbeManifest], by: str, form: Form) -> Panel:
    rows, setting = _usual_setting(report_probes(entry.folder, by))
    names = {
        "n_phrases": "n",
        "error": "mean",
        "error_ci_low": "ci_low",
        "error_ci_high": "ci_high",
    }
    groups = rows.rename(columns=names).assign(name=rows[by].astype(str), code="")
    groups = groups.set_index("name", drop=False)
    if by == "length":
        heading = entry.label, f"{setting}, n = {groups['n'].sum():,}"
        return phrase_types.length_panel(groups, {}, heading)
    least = min(_LEAST_PHRASES, groups["n"].max())
    ranked = groups[groups["n"] >= least].head(_MOST_RANKED)
    overall = _usual_setting(report_probes(entry.folder, "length"))[0]
    mean = np.average(overall["error"], weights=overall["n_phrases"])
    heading = entry.label, f"{setting}; kinds with n ≥ {least}"
    return phrase_types.ranking_panel(ranked, "error", mean, {}, heading, form)


def _extremes(rows: pd.DataFrame, title: str, setting: str, form: Form) -> Panel:
    """``rows`` come with the highest error first."""
    shown, about = rows, f"n = {len(rows):,}"
    if len(rows) > _MOST_RANKED:
        half = _MOST_RANKED // 2
        shown = pd.concat([rows.head(half), rows.tail(half)])
        about = f"the {half} highest and lowest of {about}"
    names = shown["left"] + " " + shown["right"]
    phrases = shown.assign(
        name=names, code="", n=1, mean=shown["error"], ci_low=np.nan, ci_high=np.nan
    )
    heading = title, f"{setting}; {about}"
    return phrase_types.ranking_panel(phrases, "error", rows["error"].mean(), {}, heading, form)
