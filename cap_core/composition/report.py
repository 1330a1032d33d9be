"""Stored probes and scores as a summary table, or as a row for each phrase and setting."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.base.settings import PROGRAM
from cap_core.composition import phrase_types
from cap_core.composition.manifests import ProbeManifest, ScoresManifest
from cap_core.composition.phrases import join_text, sentence_words
from cap_core.composition.summary import SETTING, learning_curves, summarise_fits
from cap_core.corpora.fetching import locate
from cap_core.corpora.resources import TREEBANK
from cap_core.corpora.treebank import read_treebank
from cap_core.results.folder import ResultFolder
from cap_core.stats.estimates import named


def report_probes(result: ResultFolder[ProbeManifest], by: str | None) -> pd.DataFrame:
    if by == "train_share":
        return learning_curves(result.read("fits"))
    if by == "phrase":
        return phrase_rows(result)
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


def phrase_rows(result: ResultFolder[ProbeManifest]) -> pd.DataFrame:
    """One row for each phrase and setting. The sample's text is joined in if it is on disk."""
    phrases = result.read("phrases")
    if not result.manifest.settings.own_text and (found := locate(TREEBANK)):
        words = sentence_words(read_treebank(found.path))
        phrases = join_text(phrases, words, result.manifest.input_sha256)
    rows = _stack(_scored(result, phrases)).drop(columns=["cluster", "length", "is_entity"])
    return rows.assign(cosine=1 - rows["error"])


def report_scores(result: ResultFolder[ScoresManifest], by: str | None) -> pd.DataFrame:
    if by == "phrase":
        return pair_rows(result)
    cosines = pair_rows(result).groupby(SETTING, sort=False)["cosine"]
    return cosines.agg(n_phrases="size", cosine="mean").reset_index()


def pair_rows(result: ResultFolder[ScoresManifest]) -> pd.DataFrame:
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
