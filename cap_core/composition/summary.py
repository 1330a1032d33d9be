"""Scores, error ratios, learning curves and weights of probes, with 95% intervals over folds."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from cap_core.base.records import Row
from cap_core.composition.probes import NO_SPREAD
from cap_core.stats.estimates import Estimate, mean_of, named, student_margin

SETTING = ["representation", "layer", "probe"]


def summarise_fits(fits: pd.DataFrame) -> pd.DataFrame:
    """One row for each representation, layer and probe.

    ``cosine`` is the mean over all phrases, each scored by the fold that held it out. ``auc`` is
    the area under the learning curve, on a linear axis of unit width as in the paper.
    """
    table = _over_folds(fits[fits["train_share"] == 1], SETTING, _summary)
    areas = learning_curves(fits).groupby(SETTING)[["train_share", "cosine"]].apply(_area)
    return table.join(areas.rename("auc"), on=SETTING)


def learning_curves(fits: pd.DataFrame) -> pd.DataFrame:
    """One row for each representation, layer, probe and share of the training set."""
    keys = [*SETTING, "train_share"]
    return _over_folds(fits, keys, lambda f: {"n_train": int(f["n_train"].min())} | _cosine(f))


def affine_lead(fits: pd.DataFrame) -> Estimate:
    """For one view, the affine probe's cosine less the next best's, paired over the folds."""
    whole = fits[fits["train_share"] == 1]
    errors = whole.pivot(index="fold", columns="probe", values="distance")
    lead = mean_of(errors[errors.drop(columns="aff").mean().idxmin()] - errors["aff"])
    return lead._replace(n=int(whole.loc[whole["probe"] == "aff", "n_test"].sum()))


def _over_folds(
    fits: pd.DataFrame, keys: list[str], columns: Callable[[pd.DataFrame], Row]
) -> pd.DataFrame:
    groups = fits.groupby(keys, sort=False)
    return pd.DataFrame(dict(zip(keys, key, strict=True)) | columns(folds) for key, folds in groups)


def _summary(folds: pd.DataFrame) -> Row:
    distances, controls = folds["distance"], folds["control_distance"]
    distance, control = (np.average(x, weights=folds["n_test"]) for x in (distances, controls))
    ratio = distance / control if control > NO_SPREAD else np.nan
    ratios = distances / controls.where(controls > NO_SPREAD)
    row = _cosine(folds) | _with_interval("error_ratio", ratio, ratios, (0, np.inf))
    row["control_cosine"] = 1 - control
    total = folds["left_weight"].abs() + folds["right_weight"].abs()
    for side in ("left_weight", "right_weight"):
        row |= _with_interval(side, (folds[side] / total).mean(), folds[side] / total)
    return row | {"table_error": folds["table_error"].max()}


def _cosine(folds: pd.DataFrame) -> Row:
    cosines, sizes = 1 - folds["distance"], folds["n_test"]
    mean = np.average(cosines, weights=sizes)
    return {"n_phrases": int(sizes.sum())} | _with_interval("cosine", mean, cosines)


def _with_interval(
    name: str, value: float, folds: pd.Series, limits: tuple[float, float] = (-1, 1)
) -> Row:
    """A value with Student's interval from its spread over the folds."""
    if folds.count() > 1 and folds.nunique() == 1:  # as for a probe whose weights are fixed
        return named(name, (value, value, value))
    [margin] = student_margin(pd.Series([folds.sem()]), pd.Series([folds.count()]))
    low, high = np.maximum(value - margin, limits[0]), np.minimum(value + margin, limits[1])
    return named(name, (value, low, high))


def _area(curve: pd.DataFrame) -> float:
    shares = curve["train_share"].to_numpy()
    if len(shares) < 2:
        return np.nan
    return float(np.trapezoid(curve["cosine"], shares) / (shares[-1] - shares[0]))
