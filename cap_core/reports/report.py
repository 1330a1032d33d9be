"""Stored results of any kind as DataFrames."""

import os
from collections.abc import Callable, Collection, Iterator
from typing import Any

import pandas as pd

from cap_core.base.errors import CapError, as_path, check_choice
from cap_core.base.notices import note, warn
from cap_core.base.settings import PROGRAM
from cap_core.composition import phrase_types
from cap_core.composition.phrases import join_text, sentence_words
from cap_core.composition.summary import SETTING, learning_curves, summarise_fits
from cap_core.corpora.fetching import locate
from cap_core.corpora.resources import TREEBANK
from cap_core.corpora.treebank import read_treebank
from cap_core.pooling.analysis.information import lens_summary, redundancy_summary
from cap_core.pooling.analysis.left_out import why_left_out
from cap_core.pooling.analysis.loaded_sweep import Sweep
from cap_core.pooling.analysis.summary import summarise
from cap_core.results.catalog import entry_of
from cap_core.results.folder import MANIFEST, ResultFolder, find_results, open_result
from cap_core.results.manifest import ProbeManifest, ScoresManifest, SweepManifest
from cap_core.results.tables import SCHEMAS
from cap_core.stats.estimates import named

_SLICES = {
    "sweep": ("target_in_prompt", "tag", "information", "redundancy", "left_out"),
    "probe": (*phrase_types.GROUPINGS, "train_share", "phrase"),
    "scores": ("phrase",),
}
_MOST_SLICES = 200


def report(folder: str | os.PathLike[str], *, by: str | None = None) -> pd.DataFrame:
    """Summarise a result, or every result in a folder, in one row for each setting.

    Args:
        folder: Written by ``sweep`` or ``probe``, or holding such folders.
        by: Gives each setting a row for each value of this. For sweeps, ``target_in_prompt``,
            ``tag`` or a column of your table; ``information`` or ``redundancy``, for those measures
            by layer; or ``left_out``, for the items that were not scored, with the reasons.
            For probes, ``rule``, ``tagged_rule``, ``parent``, ``is_entity``, ``entity``,
            ``length``, ``train_share`` or ``phrase``. For scores, ``phrase``. Results of other
            kinds are passed over.
    """
    results = [open_result(path) for path in find_results(as_path(folder, "folder"))]
    if not results:
        raise CapError(f"{folder} holds no result ({MANIFEST}). Give a sweep's or probe's folder.")
    kinds = {result.manifest.kind for result in results}
    slices = [(*_SLICES[r.manifest.kind], *getattr(r.manifest, "extras", ())) for r in results]
    if by is not None:
        check_choice("slice", by, dict.fromkeys(name for own in slices for name in own))
    fitting = (r for r, own in zip(results, slices, strict=True) if by is None or by in own)
    tables = [_report(result, by) for result in fitting]
    if by != "left_out" and not (tables := [table for table in tables if len(table)]):
        fix = "Give the items a column tags" if by == "tag" else "Run sweep with --information"
        raise CapError(f"{folder} has nothing to report by {by}. {fix}.")
    if len(kinds) > 1:  # counts stay whole numbers where the other kind leaves them empty
        tables = [t.astype(dict.fromkeys(t.select_dtypes("integer"), "Int64")) for t in tables]
    return pd.concat(tables, ignore_index=True)


def read_result(folder: str | os.PathLike[str]) -> pd.DataFrame:
    """A result's rows: one for each item or phrase and setting.

    A sweep's rows carry the item's clean answer too. An item that was not pooled has one row,
    with the setting's columns empty.
    """
    result = open_result(as_path(folder, "folder"))
    result.repeat_warnings(with_name=True)
    rows: dict[str, Callable[..., pd.DataFrame]]
    rows = {"sweep": _item_rows, "probe": _phrase_rows, "scores": _pair_rows}
    return rows[result.manifest.kind](result)


def _report(result: ResultFolder[Any], by: str | None) -> pd.DataFrame:
    result.repeat_warnings(with_name=True)
    reports: dict[str, Callable[..., pd.DataFrame]]
    reports = {"sweep": _report_sweep, "probe": _report_probes, "scores": _report_scores}
    table = reports[result.manifest.kind](result, by)
    table.insert(0, "model", result.manifest.model.name)
    return table.assign(result=result.path.resolve().name)


def _report_sweep(result: ResultFolder[SweepManifest], by: str | None) -> pd.DataFrame:
    """Empty if the result has nothing to slice by."""
    manifest, sweep = result.manifest, Sweep(entry_of(result))
    if manifest.site_note:
        note(f"{manifest.site_note} The column unpooled_blocks puts all sites on one axis.")
    if by == "left_out":
        if not manifest.lists_left_out and manifest.counts.left_out:
            warn(f"{result.path.name} only counts the items left out. {why_left_out(result)[0]}")
        unlisted = SCHEMAS["left_out"].empty_table().to_pandas()
        parts = [result.read("left_out") if manifest.lists_left_out else unlisted]
    elif by in ("information", "redundancy"):
        summary = lens_summary if by == "information" else redundancy_summary
        parts = [summary(sweep)] if manifest.settings.information else []
    else:
        slices: dict[object, pd.DataFrame] = {None: sweep.items}
        if by == "tag":
            slices = {tag: sweep.items_with(None, tag) for tag in sweep.tags}
        elif by == "target_in_prompt":
            slices = {value: sweep.items_with(value) for value in (False, True)}
        elif by:
            slices = _by_own_column(sweep, by)
        parts = [summarise(manifest, items, sweep.pooled) for items in slices.values()]
        for part, value in zip(parts, slices, strict=True) if by else ():
            part[_apart(str(by), [*part, "model", "task", "variant", "result"])] = value
    table = pd.concat(parts or [pd.DataFrame()])
    table.insert(0, "task", manifest.settings.source)
    return table.assign(variant="; ".join(manifest.settings.departures()))


def _by_own_column(sweep: Sweep, name: str) -> dict[object, pd.DataFrame]:
    """Numbers come in their order, and then texts in theirs."""
    cells = sweep.extra(name)
    if (n_values := cells.nunique()) > _MOST_SLICES:
        raise CapError(
            f"The column {name} has {n_values:,} values, and a report takes {_MOST_SLICES}. Group "
            "them in a new column, or take every item's rows from cap_core.read_result."
        )
    values = pd.Series(sorted(cells.unique()))
    values = values.sort_values(key=lambda v: pd.to_numeric(v, errors="coerce"), kind="stable")
    return {value: sweep.items[cells == value] for value in values}


def _apart(name: str, taken: Collection[str]) -> str:
    """A user's column keeps its name, unless one of ours has it."""
    return _apart(f"item_{name}", taken) if name in taken else name


def _item_rows(result: ResultFolder[SweepManifest]) -> pd.DataFrame:
    read: Callable[[str], pd.DataFrame] = result.read
    if not result.is_resumable and result.missing_shards():
        read = result.read_unfinished
        warn(
            f"{result.path} is unfinished, and shards differ in prompt length, so these items are "
            f"no fair sample. {result.how_to_finish()}"
        )
    items, pooled = read("items"), read("pooled")
    shared = items.columns.intersection(pooled.columns).drop("item")
    items = items.rename(columns={name: f"clean_{name}" for name in shared})
    nullable = dict.fromkeys(pooled.select_dtypes("int32"), "Int32") | {"correct": "boolean"}
    rows = items.merge(pooled.astype(nullable), "left", on="item")
    if result.manifest.settings.information:
        rows = rows.merge(read("redundancy"), "left", on=["item", "level", "layer"])
        rows = rows.merge(read("lens"), "left", on=["item", "layer"])
    extras = rows.pop("extras")
    for place, name in enumerate(result.manifest.extras):
        rows[_apart(name, rows.columns)] = extras.str[place]
    return rows


def _report_probes(result: ResultFolder[ProbeManifest], by: str | None) -> pd.DataFrame:
    if by == "train_share":
        return learning_curves(result.read("fits"))
    if by == "phrase":
        return _phrase_rows(result)
    if by in ("entity", "is_entity") and result.manifest.entity_tagger is None:
        raise CapError(
            f"{result.path} has no named entities, because spaCy's model could not be had. "
            f"Run `{PROGRAM} data`, then probe again into a new folder."
        )
    every = _scored(result, result.read("phrases"))
    if by is None:
        correlations = pd.DataFrame(
            setting | named("length_spearman", phrase_types.length_correlation(scored))
            for setting, scored in every
        )
        return summarise_fits(result.read("fits")).merge(correlations, on=SETTING)
    return _stack((setting, _groups(scored, by)) for setting, scored in every)


def _phrase_rows(result: ResultFolder[ProbeManifest]) -> pd.DataFrame:
    """One row for each phrase and setting. The sample's text is joined in if it is on disk."""
    phrases = result.read("phrases")
    if not result.manifest.settings.own_text and (found := locate(TREEBANK)):
        words = sentence_words(read_treebank(found.path))
        phrases = join_text(phrases, words, result.manifest.input_sha256)
    rows = _stack(_scored(result, phrases)).drop(columns=["cluster", "length", "is_entity"])
    return rows.assign(cosine=1 - rows["error"])


def _report_scores(result: ResultFolder[ScoresManifest], by: str | None) -> pd.DataFrame:
    if by == "phrase":
        return _pair_rows(result)
    cosines = _pair_rows(result).groupby(SETTING, sort=False)["cosine"]
    return cosines.agg(n_phrases="size", cosine="mean").reset_index()


def _pair_rows(result: ResultFolder[ScoresManifest]) -> pd.DataFrame:
    rows = result.read("scores").merge(result.read("pairs")).rename(columns={"distance": "error"})
    return rows.assign(cosine=1 - rows["error"].astype(float))


def _scored(
    result: ResultFolder[ProbeManifest], phrases: pd.DataFrame
) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    described = phrase_types.with_groupings(phrases)
    for shard in range(result.manifest.n_shards):
        for setting, rows in result.read("scores", shard).groupby(SETTING, sort=False):
            scored = phrase_types.with_errors(described, rows["distance"].to_numpy())
            yield dict(zip(SETTING, setting, strict=True)), scored


def _groups(scored: pd.DataFrame, by: str) -> pd.DataFrame:
    table = pd.DataFrame()
    for measure in ("error", "adjusted"):
        means = phrase_types.group_means(scored, by, measure)
        bounded = named(measure, (means["mean"], means["ci_low"], means["ci_high"]))
        table = table.assign(n_phrases=means["n"], **bounded)
    if by != "length":
        table = table.sort_values("error", ascending=False, kind="stable")
    return table.rename_axis(by).reset_index()


def _stack(parts: Iterator[tuple[dict[str, Any], pd.DataFrame]]) -> pd.DataFrame:
    tables = [table.assign(**setting)[[*setting, *table]] for setting, table in parts]
    return pd.concat(tables, ignore_index=True)
