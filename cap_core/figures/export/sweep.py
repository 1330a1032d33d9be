"""What an export says about a sweep of items: its findings, its few numbers and its items."""

import re
from functools import partial

import numpy as np
import pandas as pd

from cap_core.base.plurals import counted
from cap_core.base.progress import silent
from cap_core.corpora.item_sources import items_for
from cap_core.figures import labels
from cap_core.figures.export import sweep_methods
from cap_core.figures.export.contents import (
    MOST_ITEMS,
    Contents,
    ExportChoices,
    ItemList,
    at_four_depths,
)
from cap_core.pooling.analysis.analysis import Analysis
from cap_core.pooling.analysis.control_report import analyse
from cap_core.pooling.analysis.controls import CURVE, DELETED
from cap_core.pooling.analysis.dependence import dependence_of
from cap_core.pooling.analysis.groups import Groups
from cap_core.pooling.analysis.loaded_sweep import Sweep
from cap_core.pooling.analysis.wording import Conclusion, listed
from cap_core.pooling.options import AVERAGE
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.results.folder import ResultFolder
from cap_core.stats.estimates import UNDEFINED, named
from cap_core.text.segment import RANDOM_LEVELS


def sweep_contents(
    result: ResultFolder[SweepManifest], choices: ExportChoices, alone: bool
) -> Contents:
    """``alone`` is False if the result is one of several, which then has fewer rows."""
    analyses = _analyses(result, choices)
    first = analyses[0]
    findings, caveats, tables = [], [], []
    for analysis in analyses:
        level = analysis.curve.level
        lead = f"{labels.LEVELS[level]}: " if len(analyses) > 1 else ""
        findings += [Conclusion(lead + gist, lead + text) for gist, text in analysis.findings]
        if analysis is first or level not in RANDOM_LEVELS.values():
            caveats += [lead + text for text in sweep_methods.caveats_of_spans(analysis)]
        table = _table(analysis, alone)
        table.insert(0, "level", level)
        tables.append(table)
    spans = listed([sweep_methods.spans_in_words(each.curve.level) for each in analyses])
    return Contents(
        question=f"What does pooling {spans} cost?",
        findings=findings,
        table=pd.concat(tables, ignore_index=True),
        table_caption=_caption(first, alone),
        methods=list(sweep_methods.sentences(analyses)),
        caveats=[*sweep_methods.caveats_of_design(first), *caveats],
        items=_items(first, choices.with_text),
        groups=first.by,
    )


def _analyses(result: ResultFolder[SweepManifest], choices: ExportChoices) -> list[Analysis]:
    """As in the figure: the chosen level, or else the one with controls, or else every level."""
    at_level = partial(
        analyse,
        result.path,
        protocol=choices.protocol or AVERAGE,
        by=choices.by,
        paired_by=choices.paired_by,
    )
    first = at_level(level=choices.level)
    if choices.level or first.curve.has_controls:
        return [first]
    others = [level for level in result.manifest.settings.levels if level != first.curve.level]
    return [first, *(at_level(level=level) for level in others)]


def _table(analysis: Analysis, alone: bool) -> pd.DataFrame:
    change = analysis.change_name
    overall = analysis.overall.rename(columns=lambda name: name.replace("change", change))
    if overall.empty:  # as nothing was pooled
        return pd.DataFrame([{"n": 0, **_accuracy(analysis)}])
    if analysis.groups and analysis.pairings:
        tested = overall[overall["series"].isin([CURVE, DELETED])]
        return pd.concat([tested, _differences(analysis.contrasts, analysis.groups)])
    if not alone:
        return overall[overall["series"] == CURVE].assign(**_accuracy(analysis))
    if analysis.curve.has_controls:
        return overall
    rows = at_four_depths(analysis.rows)
    if analysis.groups:
        rows = rows.assign(group=rows.iloc[:, 0].map(analysis.groups.name))
    measures = [*named("survival", UNDEFINED), *named(change, UNDEFINED)]
    return rows.filter(["group", "layer", "n", *measures])


def _accuracy(analysis: Analysis) -> dict[str, float]:
    manifest, items = analysis.curve.sweep.manifest, analysis.curve.sweep.items
    right = items.set_index("item")["correct"]
    return named("accuracy", dependence_of(manifest, items).share(right))


def _caption(analysis: Analysis, alone: bool) -> str:
    if analysis.overall.empty:
        return "No right answer had anything to pool. Accuracy is without pooling."
    if analysis.pairings:
        about = (
            f"The groups of “{analysis.by}” and their differences, as means over the layers. "
            "Each p is corrected by Holm’s method, and the intervals are not."
        )
        if any(contrast.paired for contrast in analysis.pairings.values()):
            about += (
                " A difference is of the items of complete pairs alone, so it need not be that of "
                "the rows above."
            )
    elif not alone:
        about = "The cost of pooling, as a mean over the layers. Accuracy is without pooling."
    elif analysis.curve.has_controls:
        about = (
            "Pooling and its controls, as means over the layers. Rows that differ in n are of "
            "different items."
        )
    else:
        about = "The cost of pooling at several depths."
    if analysis.comparison.after_start:
        about += " The prompts were read after a start token."
    what = "margin" if analysis.change_name == "margin_change" else "log-probability"
    return (
        f"{about} Survival is the share of n right answers that stay right, and Δ is the change in "
        f"the target’s {what}, in nats. Brackets hold 95% intervals."
    )


def _differences(contrasts: pd.DataFrame, groups: Groups) -> pd.DataFrame:
    """A row for each two groups and series that were tested, in the columns of a group's row."""
    rows = []
    for (group, against, series), tests in contrasts.groupby(
        ["group", "against", "series"], sort=False
    ):
        if tests["p"].isna().all():
            continue
        names = f"{groups.name(group)} − {groups.name(against)}"
        row = {"group": names, "series": series, "n": tests["n"].iloc[0]}
        for test in tests.itertuples():
            estimate = test.difference, test.difference_ci_low, test.difference_ci_high
            row |= named(test.measure, estimate) | {f"{test.measure}_p_holm": test.p_holm}
        rows.append(row)
    return pd.DataFrame(rows)


def _items(analysis: Analysis, with_text: bool) -> ItemList:
    """Those that pooling harms most come first, and those that were not pooled last."""
    curve, change, outcomes = analysis.curve, analysis.change_name, analysis.comparison.outcomes
    items = curve.sweep.items.set_index("item", drop=False)
    costs = outcomes(CURVE, change).mean(axis=1)
    shuffled = items.sample(frac=1, random_state=0)
    pooled_first = shuffled.iloc[np.argsort(~shuffled.index.isin(costs.index), kind="stable")]
    shown = pooled_first[:MOST_ITEMS].assign(cost=costs).sort_values("cost", kind="stable")

    rows = pd.DataFrame({"Item": _prompts(curve.sweep, shown, with_text)})
    if analysis.groups:
        rows["Group"] = analysis.groups.of_item.map(analysis.groups.name)
    rows["Target"] = shown["target"]
    if shown["foil"].notna().any():
        rows["Foil"] = shown["foil"]
    said = "wrong" if change == "margin_change" else "wrong: " + shown["prediction"].fillna("")
    rows["Unpooled"] = pd.Series("right", shown.index).where(shown["correct"], said)
    rows["Δ pooled"] = shown["cost"]
    if DELETED in analysis.controls:
        rows["Δ deleted"] = outcomes(DELETED, change).mean(axis=1)

    note = (
        f"With {sweep_methods.spans_in_words(curve.level)} pooled, Δ is in nats, as a mean over "
        "the layers. A strip is dark at the layers where pooling breaks the answer."
    )
    if len(shown) < len(items):
        sample = f"{len(shown):,} of {counted(len(items), 'item')}"
        note = f"These are {sample}, drawn at random with the pooled ones first. {note}"
    if curve.sweep.manifest.settings.task and not with_text:
        note += " The corpus’s sentences are left out, and items go by their identifiers."
    return ItemList(note, rows, harm=1 - outcomes(CURVE))


def _prompts(sweep: Sweep, items: pd.DataFrame, with_text: bool) -> pd.Series:
    """The user's own prompts with their spans marked, or else a corpus's identifiers."""
    settings = sweep.manifest.settings
    if settings.task is None:
        return pd.Series(map(_in_pieces, items["prompt"], items["spans"]), items.index, object)
    if with_text:
        worded = settings.for_kind(items_for(settings, silent), sweep.manifest.model_kind)
        return items["item"].map({item.key: item.prompt for item in worded})
    return items["item"].where(items["word"].isna(), items["word"] + " (" + items["synset"] + ")")


def _in_pieces(prompt: str, spans: object) -> list[str]:
    """The prompt, cut where each span starts and ends. Older results did not store the spans."""
    cuts = list(map(int, re.findall(r"\d+", spans))) if isinstance(spans, str) else []
    return [prompt[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
