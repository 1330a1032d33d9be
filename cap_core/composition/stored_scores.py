"""Models' stored scores for phrases. They are found by text, so any set may draw on any result."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.base.notices import warn
from cap_core.base.settings import home
from cap_core.composition.manifests import ProbeManifest, ScoresManifest
from cap_core.composition.summary import SETTING
from cap_core.ratings.chip import chip_folder, read_chip
from cap_core.results.catalog import SHIPPED
from cap_core.results.folder import ResultFolder, find_results, open_folder

PAIR = ["left", "right"]


def pairs_of(phrases: pd.DataFrame) -> pd.DataFrame:
    """Each item's two children, as the model is given them. An item without any has no row.

    Nor has one that is split inside a word: the model would be shown "black bird" for "blackbird".
    """
    split = phrases[["phrase", *PAIR]].dropna()
    rows = split.itertuples(index=False)
    split = split.loc[[(left + right).lower() != text.lower() for text, left, right in rows]]
    return pd.DataFrame({side: _embedded(split[side]) for side in PAIR})


def _embedded(texts: pd.Series) -> pd.Series:
    return texts.map(lambda text: " ".join(text.lower().split())).astype("str")


def pairs_sha256(pairs: pd.DataFrame) -> str:
    lines = (f"{left}\t{right}\n" for left, right in pairs[PAIR].itertuples(index=False))
    return hashlib.sha256("".join(lines).encode()).hexdigest()


def score_results() -> Iterator[ResultFolder[ScoresManifest]]:
    """Every finished result of scores: the shipped ones, and then the user's own."""
    for path in (*find_results(SHIPPED), *find_results(home() / "scores")):
        with suppress(CapError):
            folder = open_folder(path, ScoresManifest)
            if not folder.missing_shards():
                yield folder


def fitted_key(fitted: ResultFolder[ProbeManifest]) -> str:
    """A digest that is equal for results whose probes are the same."""
    manifest, settings = fitted.manifest, fitted.manifest.settings
    inputs = (manifest.model.revision, manifest.input_sha256)
    parts = (*inputs, manifest.views, settings.probes, settings.seed, settings.dtype)
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def stored_scores(
    phrases: pd.DataFrame,
    fitted: ResultFolder[ProbeManifest],
    skipped: dict[Path, str] | None = None,
) -> pd.DataFrame:
    """``item``, the setting and ``cosine``, for the items that these probes have scored.

    Given ``skipped``, a damaged folder is noted there and passed over.
    """
    wanted, key = pairs_of(phrases), fitted_key(fitted)
    found = [pd.DataFrame(columns=[*PAIR, *SETTING, "distance"])]
    for folder in score_results():
        if folder.manifest.fitted_sha256 != key:
            continue
        try:
            pairs = _pairs(folder, wanted)
            found.append(folder.read("scores").join(pairs, on="phrase", how="inner"))
            if len(pairs.merge(wanted.drop_duplicates(), on=PAIR)) == len(pairs):
                for text in folder.manifest.warnings:  # another set's may quote private phrases
                    warn(text)
        except CapError as error:
            if skipped is None:
                raise
            skipped[folder.path] = str(error)
    known = pd.concat(found[1:] or found).drop_duplicates([*PAIR, *SETTING])
    rows = known.merge(wanted.rename_axis("item").reset_index(), on=PAIR)
    unsplit = _embedded(phrases["phrase"].drop(wanted.index)).rename_axis("item").reset_index()
    if len(unsplit) and len(known):  # the parser split these when they were scored
        known = known.assign(phrase=known["left"] + " " + known["right"])
        rows = pd.concat([rows, known.drop_duplicates(["phrase", *SETTING]).merge(unsplit)])
    return rows.assign(cosine=1 - rows["distance"].astype(float))[["item", *SETTING, "cosine"]]


def _pairs(folder: ResultFolder[ScoresManifest], wanted: pd.DataFrame) -> pd.DataFrame:
    """The text of a result's phrases.

    CHIP's scores are stored by row number, so its text must come from a copy of CHIP.
    """
    if folder.manifest.settings.phrases != "chip":
        return folder.read("pairs").set_index("phrase")
    if pairs_sha256(wanted) == folder.manifest.input_sha256:
        return wanted
    with suppress(CapError):
        if chip := chip_folder():
            pairs = pairs_of(read_chip(chip).phrases)
            if pairs_sha256(pairs) == folder.manifest.input_sha256:
                return pairs
    return wanted.iloc[:0]
