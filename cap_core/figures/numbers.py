"""Numbers and their intervals, written for people to read. NaN is "undefined"."""

import math
from collections.abc import Iterable

_SHARES = ("survival", "pooled_survival")
"""The measures that are shares of right answers. The others are in nats."""


def percent(share: float, digits: int = 1) -> str:
    return "undefined" if math.isnan(share) else f"{share:.{digits}%}"


def interval(low: float, high: float) -> str:
    return "" if math.isnan(low) else f"{low * 100:.1f}–{high:.1%}"


def share(value: float, low: float, high: float) -> str:
    return f"{percent(value)} ({interval(low, high)})"


def measured(measure: str, value: float, low: float, high: float) -> str:
    if measure in _SHARES:
        return f"{percent(value)} survive ({interval(low, high)})"
    return f"a change of {estimate(value, low, high)} nats"


def span_of_counts(counts: Iterable[int]) -> str:
    """The one count, or the least and the most, as in "12 to 1,500"."""
    least, *others = sorted(set(counts))
    return f"{least:,} to {others[-1]:,}" if others else f"{least:,}"


def number(value: float) -> str:
    """Three significant digits, never as a power of ten."""
    return "undefined" if math.isnan(value) else _fixed(value, max(2 - _magnitude(value), 0))


def cosine(value: float) -> str:
    """With enough digits to tell apart values that all start 0.999."""
    if math.isnan(value):
        return "undefined"
    return _fixed(value, min(max(3, 1 - _magnitude(1 - value)), 7))


def estimate(value: float, low: float, high: float) -> str:
    return " ".join(estimate_parts(value, low, high)).rstrip()


def estimate_parts(value: float, low: float, high: float, digits: int = 2) -> tuple[str, str]:
    """A value and its interval, with more digits if the interval's width would not show."""
    if math.isnan(value) or math.isnan(low):
        return cosine(value) if 0.9 < value < 1 else number(value), ""
    digits = min(max(digits, -_magnitude((high - low) / 2)), 7)
    between = " to " if low < 0 else "–"
    return _fixed(value, digits), f"({_fixed(low, digits)}{between}{_fixed(high, digits)})"


def times(ratio: float) -> str:
    return "undefined" if math.isnan(ratio) else f"× {ratio:.2f}"


def ordinal(share: float) -> str:
    rank = round(share * 100)
    if rank in (0, 100):
        return ">99th" if rank else "<1st"
    ending = "th" if 10 < rank < 14 else {1: "st", 2: "nd", 3: "rd"}.get(rank % 10, "th")
    return f"{rank}{ending}"


def _fixed(value: float, digits: int) -> str:
    return f"{value:z.{digits}f}".replace("-", "−")


def _magnitude(value: float) -> int:
    return max(math.floor(math.log10(abs(value))), -9) if value else 0
