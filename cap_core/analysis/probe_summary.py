"""Scores, error ratios, learning curves and weights of probes, with 95% intervals over folds."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from cap_core.analysis.estimates import Estimate, mean_of
from cap_core.composition.probes import NO_SPREAD

SETTING = ["representation", "layer", "probe"]


def summarise_fits(fits: pd.DataFrame) -> pd.DataFrame:
    """One row for each representation, layer and probe.

    ``cosine`` is the mean over all phrases, each scored by the fold that held it out. ``auc`` is
    the area under the learning curve, on a linear axis of unit width as in the paper.
    """
    whole = fits[fits["train_share"] == 1]
    table = pd.DataFrame(
        dict(zip(SETTING, setting, strict=True)) | dict(_columns(folds))
        for setting, folds in whole.groupby(SETTING, sort=False)
    )
    areas = learning_curves(fits).groupby(SETTING)[["train_share", "cosine"]].apply(_area)
    return table.join(areas.rename("auc"), on=SETTING)


def learning_curves(fits: pd.DataFrame) -> pd.DataFrame:
    """One row for each representation, layer, probe and share of the training set."""
    keys = [*SETTING, "train_share"]
    return pd.DataFrame(
        dict(zip(keys, key, strict=True))
        | {"n_train": int(folds["n_train"].min())}
        | dict(_cosine(folds))
        for key, folds in fits.groupby(keys, sort=False)
    )


def affine_lead(fits: pd.DataFrame) -> Estimate:
    """For one view, the affine probe's cosine less the next best's, paired over the folds."""
    whole = fits[fits["train_share"] == 1]
    errors = whole.pivot(index="fold", columns="probe", values="distance")
    lead = mean_of(errors[errors.drop(columns="aff").mean().idxmin()] - errors["aff"])
    return lead._replace(n=int(whole.loc[whole["probe"] == "aff", "n_test"].sum()))


def _columns(folds: pd.DataFrame) -> Iterator[tuple[str, Any]]:
    yield from _cosine(folds)
    control = np.average(folds["control_distance"], weights=folds["n_test"])
    controls = folds["control_distance"].where(folds["control_distance"] > NO_SPREAD)
    distance = np.average(folds["distance"], weights=folds["n_test"])
    ratio = distance / control if control > NO_SPREAD else np.nan
    yield from _estimate("error_ratio", ratio, folds["distance"] / controls, low=0)
    yield "control_cosine", 1 - control
    total = folds["left_weight"].abs() + folds["right_weight"].abs()
    for side in ("left_weight", "right_weight"):
        yield from _estimate(side, (folds[side] / total).mean(), folds[side] / total)
    yield "table_error", folds["table_error"].max()


def _cosine(folds: pd.DataFrame) -> Iterator[tuple[str, Any]]:
    cosines = 1 - folds["distance"]
    yield "n_phrases", int(folds["n_test"].sum())
    yield from _estimate("cosine", np.average(cosines, weights=folds["n_test"]), cosines)


def _estimate(
    name: str, value: float, folds: pd.Series, low: float = -1
) -> Iterator[tuple[str, float]]:
    """A value with Student's interval from its spread over the folds."""
    margin = folds.sem() * stats.t.ppf(0.975, folds.count() - 1)
    yield name, value
    yield f"{name}_ci_low", np.maximum(value - margin, low)
    yield f"{name}_ci_high", np.minimum(value + margin, 1 if low < 0 else np.inf)


def _area(curve: pd.DataFrame) -> float:
    shares = curve["train_share"].to_numpy()
    if len(shares) < 2:
        return np.nan
    return float(np.trapezoid(curve["cosine"], shares) / (shares[-1] - shares[0]))
