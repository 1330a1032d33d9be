"""People against a model: correlations, and the paper's subphrase and idiomaticity tests.

``scores`` has a row for each item, representation, layer and probe, with its ``cosine``.
"""

from collections.abc import Collection

import numpy as np
import pandas as pd

from cap_core.base.errors import CapError
from cap_core.composition.probes import NO_SPREAD
from cap_core.composition.summary import SETTING
from cap_core.ratings.dataset import Dataset
from cap_core.stats.correlation import Correlation, spearman
from cap_core.stats.estimates import UNDEFINED, holm, named, share_of, wilson
from cap_core.stats.group_means import clustered_means

_FEWEST_IDIOMS = 10


def compare(dataset: Dataset, scores: pd.DataFrame, probes: Collection[str]) -> pd.DataFrame:
    """One row for each setting of the ``probes``. ``p_holm`` is corrected for all of these rows."""
    human = dataset.human()
    kept = dataset.phrases.loc[human.index] if len(human) else dataset.phrases
    factors = {"length": lengths(kept), "frequency": frequencies(kept)[0]}
    closer, pairs = closer_children(dataset), _idiom_pairs(dataset)
    cosines = {
        key: rows.set_index("item")["cosine"] for key, rows in scores.groupby(SETTING, sort=False)
    }
    cosines = {key: c.iloc[:0] if all_one(c) else c for key, c in cosines.items()}
    rows = []
    for (representation, layer, probe), cosine in cosines.items():
        if probe not in probes:
            continue
        found = spearman(cosine, human)
        row = {"representation": representation, "layer": layer, "probe": probe, "n": found.n}
        row |= named("spearman", found) | {"p": found.p}
        for name, values in factors.items():
            row |= named(f"{name}_spearman", spearman(cosine, values))
        children = [cosines.get((representation, layer, name)) for name in ("w1", "w2")]
        rows.append(row | _subphrase(closer, *children) | _idiomaticity(pairs, cosine))
    if not rows:
        raise CapError(
            f"There are no scores for {', '.join(probes)}. Choose probes that were fitted."
        )
    table = pd.DataFrame(rows)
    table.insert(table.columns.get_loc("p") + 1, "p_holm", holm(table["p"]))
    return table


def all_one(cosine: pd.Series) -> bool:
    """Whether every cosine is 1.

    Such scores, as of an encoder's first token at layer 0, differ only by rounding.
    """
    return bool(cosine.min() > 1 - NO_SPREAD)


def human_correlations(dataset: Dataset) -> tuple[dict[str, Correlation], str]:
    """People's ratings against length and frequency, and where the frequencies come from."""
    human, (frequency, source) = dataset.human(), frequencies(dataset.phrases)
    factors = {"length": lengths(dataset.phrases), "frequency": frequency}
    return {name: spearman(human, values) for name, values in factors.items()}, source


def lengths(phrases: pd.DataFrame) -> pd.Series:
    return phrases["phrase"].map(lambda text: len(text.split())).astype(float)


def frequencies(phrases: pd.DataFrame) -> tuple[pd.Series, str]:
    """Each phrase's frequency and its source: the set's own, or an estimate from its words."""
    if phrases["frequency"].notna().any():
        return phrases["frequency"], "the set's own"
    from wordfreq import zipf_frequency

    proxy = phrases["phrase"].map(lambda text: zipf_frequency(text, "en"))
    return proxy.astype(float), "wordfreq, a proxy from single words"


def closer_children(dataset: Dataset) -> pd.DataFrame:
    """For each item, the child that people say contributes more, and whether that is CHIP's.

    A published judgement counts only for a phrase that somebody has rated in this set.
    """
    means = dataset.sensible().groupby("item")[["left_rating", "right_rating"]].mean()
    rated = np.sign(means["left_rating"] - means["right_rating"]).map({1: "left", -1: "right"})
    published = dataset.phrases["phrase"].drop_duplicates().map(dataset.closer).dropna()
    published = published[published.index.isin(dataset.ratings["item"])]
    sides = pd.concat([rated.dropna(), published.drop(means.dropna().index, errors="ignore")])
    return pd.DataFrame({"side": sides, "published": ~sides.index.isin(means.dropna().index)})


def _subphrase(
    closer: pd.DataFrame, left: pd.Series | None, right: pd.Series | None
) -> dict[str, float]:
    """Is the child that people chose also the one whose vector is nearer to the phrase's?"""
    agrees = pd.Series(dtype=float)
    if left is not None and right is not None:
        closer = closer[closer.index.isin(left.index.intersection(right.index))]
        agrees = (left[closer.index] > right[closer.index]) == (closer["side"] == "left")
    published = int(closer.loc[agrees.index, "published"].sum())
    counts = {"subphrase_n": len(agrees), "subphrase_n_published": published}
    return named("subphrase", share_of(agrees)) | counts


def _idiom_pairs(dataset: Dataset) -> pd.DataFrame:
    """The idioms and matches where people rated the idiom lower."""
    columns = {"idiom": dataset.groups(), "human": dataset.human(), "is_idiom": dataset.is_idiom()}
    rated = pd.DataFrame(columns).dropna().rename_axis("item").reset_index()
    is_idiom = rated.pop("is_idiom")
    pairs = rated[is_idiom].merge(rated[~is_idiom], on="idiom", suffixes=("", "_match"))
    return pairs[pairs["human"] < pairs["human_match"]]


def _idiomaticity(pairs: pd.DataFrame, cosine: pd.Series) -> dict[str, float]:
    """The share of pairs in which the model, like people, scores the idiom below its match.

    An idiom's pairs share its score, so the interval takes the idiom as the cluster.
    That is too narrow where few idioms fall on either side. Wilson's then counts each idiom once.
    """
    gap = (pairs["item_match"].map(cosine) - pairs["item"].map(cosine)).dropna()
    if gap.empty:
        return named("idiomaticity", UNDEFINED) | {"idiomaticity_n": 0}
    idioms, one_group = pairs["idiom"][gap.index], pd.Series(0, gap.index)
    _, mean, low, high = clustered_means((gap > 0).astype(float), one_group, idioms).iloc[0]
    if min(idioms[gap > 0].nunique(), idioms[gap <= 0].nunique()) < _FEWEST_IDIOMS:
        low, high = (end[0] for end in wilson(pd.Series([mean]), idioms.nunique()))
    return named("idiomaticity", np.clip([mean, low, high], 0, 1)) | {"idiomaticity_n": len(gap)}
