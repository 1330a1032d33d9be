"""How the findings write their numbers and name their layers."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import pandas as pd

from cap_core.stats.estimates import Estimate


class Conclusion(NamedTuple):
    gist: str
    """A few words, which claim no more than the text does."""
    text: str


def listed(parts: Sequence[str], joint: str = "and") -> str:
    """Such as: a, b and c."""
    *first, last = parts
    return f"{', '.join(first)} {joint} {last}" if first else last


def layers_named(layers: Sequence[int]) -> str:
    """Such as: layers 0 to 3 and 7."""
    parts = []
    for _, numbered in groupby(enumerate(layers), key=lambda pair: pair[1] - pair[0]):
        run = [str(layer) for _, layer in numbered]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return f"{'layers' if len(layers) > 1 else 'layer'} {listed(parts)}"


def percent(share: Estimate) -> str:
    """Such as: 19% (8 to 37)."""
    return f"{share.value:.0%} ({100 * share.low:.0f} to {100 * share.high:.0f})"


def points(gap: Estimate) -> str:
    """A difference of shares, such as: +12 points (+3 to +21)."""
    digits = 1 if 0 < abs(gap.value) < 0.01 else 0
    return _with_interval([100 * end for end in gap[:3]], digits, "points")


def nats(change: Estimate) -> str:
    """Such as: −0.52 nats (−0.80 to −0.24)."""
    return _with_interval(change[:3], 2, "nats")


def signed(number: float, digits: int) -> str:
    return f"{number:+z.{digits}f}".replace("-", "−")


def _with_interval(numbers: Sequence[float], digits: int, unit: str) -> str:
    value, low, high = (signed(number, digits) for number in numbers)
    return f"{value} {unit}" if pd.isna(numbers[1]) else f"{value} {unit} ({low} to {high})"
