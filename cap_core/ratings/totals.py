"""Tell a table's means, totals and other statistics from its ratings, by name or by arithmetic."""

import re
import warnings
from collections.abc import Callable, Collection, Iterable
from functools import partial
from itertools import product
from math import inf
from typing import Any

import numpy as np

_STATISTIC = "mean|average|avg|median|totals?|sum|count|sd|stdev|std|n"
_MEASURE = "rat(er|ing)s?|scores?|responses|participants|annotators"
_TOTAL = re.compile(
    rf"((grand|row|column|overall)_)?({_STATISTIC})|({_MEASURE})_({_STATISTIC})"
    rf"|({_STATISTIC}|se|min|max|num|(no|number)_of)_?({_MEASURE})"
)
_MEAN = re.compile(r"(^|_)(mean|average|avg|median|total|stdev|std|stddev|variance)(_|$)")

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "mean": np.nanmean,
    "sum": np.nansum,
    "standard deviation": partial(np.nanstd, ddof=1),
    "population standard deviation": np.nanstd,
    "variance": partial(np.nanvar, ddof=1),
    "median": np.nanmedian,
    "minimum": np.nanmin,
    "maximum": np.nanmax,
    "count": lambda values, axis: np.isfinite(values).sum(axis),
}
_ONE_DECIMAL = 0.051
_EDGE = 6
"""Statistics are looked for among this many first and last columns."""
_ENOUGH_ROWS = 5
"""In fewer rows, a rater often equals the median or the rounded mean of the others by chance."""


def named_as_statistics(names: Iterable[str], among: str) -> set[str]:
    """The names among those of phrases or of raters that stand for a statistic in English.

    A phrase must say nothing else: "Mean rating", but not "mean streak". SD, N and Max may be
    raters, unless there is a mean beside them.
    """
    words = {name: _words(name) for name in names}
    present = set(words.values())
    found = set(filter(_TOTAL.fullmatch, present))
    if among == "rater":
        found = (found - {"sd", "n"}) | set(filter(_MEAN.search, present))
        if {"m", "sd"} <= present:
            found.add("m")
        if found:
            found |= {"sd", "se", "n"} | ({"min", "max"} if {"min", "max"} <= present else set())
    return {name for name in words if words[name] in found}


def _words(name: str) -> str:
    """``mean_rating`` for "Mean rating:" and ``meanRating``. An ID such as R_3aVg stays whole."""
    spaced = name if "_" in name else re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", name)
    return "_".join(re.findall(r"[^\W_]+", spaced.casefold()))


def computed_columns(values: np.ndarray, suspects: Collection[int], among: str) -> dict[int, str]:
    """By place, the statistic of a run of other columns that a column equals in every row.

    ``among`` says whether the columns are raters or phrases. Empty cells are NaN. For ``suspects``,
    whose names already suggest a statistic, any match is enough.
    """
    others = [at for at in range(values.shape[1]) if at not in suspects]
    edges = {*suspects, *others[:_EDGE], *others[-_EDGE:]}
    rounding = {at: _rounding(values[:, at]) for at in edges}
    starts, ends = range(_EDGE), range(len(others), max(len(others) - _EDGE, 0), -1)
    found: dict[int, str] = {}
    for start, end in product(starts, ends):
        beside = [*others[:start], *others[end:]] if end - start > 1 else []
        candidates = [at for at in (*suspects, *beside) if at not in found]
        if start >= end or not candidates:
            continue
        run = values[:, others[start:end]]
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of empty rows
            results = {name: compute(run, axis=1) for name, compute in _ARITHMETIC.items()}
        n_varied = len({row.tobytes() for row in run[results["maximum"] > results["minimum"]]})
        for name, result in results.items():
            known = (results["count"] > 0) & np.isfinite(result)
            if not known.any():
                continue
            errors = np.abs(values[:, candidates] - result[:, None])[known].max(axis=0)
            for at, error in zip(candidates, errors, strict=True):
                if not error <= rounding[at]:
                    continue
                has_fractions = rounding[at] < 0.5  # which no rater hits by chance
                least = 1 if has_fractions else _rows_needed(name, error, among)
                if at in suspects or n_varied >= least:
                    found.setdefault(at, name)
    return found


def _rows_needed(statistic: str, error: float, among: str) -> float:
    """In how many different rows whole numbers must match, before chance is unlikely.

    Raters agree, so many a phrase is the lowest or the middle one for all of them.
    """
    is_exact_mean = statistic == "mean" and error <= _ONE_DECIMAL
    if among == "phrase":
        return 3 if is_exact_mean or statistic == "sum" else inf
    if is_exact_mean:
        return 1
    return 2 if statistic == "sum" else _ENOUGH_ROWS


def _rounding(column: np.ndarray) -> float:
    """How far these numbers may be from what was computed, going by their decimals."""
    is_exact = (np.allclose(column, column.round(n), equal_nan=True) for n in range(3))
    decimals = next((n for n, exact in enumerate(is_exact) if exact), 3)
    return 0.5 * 10.0**-decimals + 1e-9
