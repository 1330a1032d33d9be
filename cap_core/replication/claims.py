"""A claim, our figure for it, and the two rules that give its verdict."""

from typing import TYPE_CHECKING, Literal

from cap_core.results.manifest import Record

if TYPE_CHECKING:  # it loads SciPy, which reading stored claims does not need
    from cap_core.results.estimates import Estimate

Unit = Literal["share", "points", "bits", "number"]
Verdict = Literal["holds", "differs", "not run"]
REVERSE = "the reverse"


class Figure(Record):
    """One of our estimates, with its 95% interval."""

    what: str
    unit: Unit = "share"
    value: float | None = None
    """None if no stored result gives it."""
    low: float | None = None
    high: float | None = None
    n: int = 0

    @classmethod
    def of(cls, what: str, estimate: "Estimate | None", unit: Unit = "share") -> "Figure":
        if estimate is None or estimate.low != estimate.low:
            return cls(what=what, unit=unit)
        return cls(what=what, unit=unit, **estimate._asdict())

    def __str__(self) -> str:
        if self.value is None or self.low is None or self.high is None:
            return ""
        bare = "number" if self.unit in ("bits", "number") else "percent"
        low, high = (spell(end, bare, self.high - self.low) for end in (self.low, self.high))
        return f"{spell(self.value, self.unit, self.high - self.low)} ({low} to {high})"


class Claim(Record):
    text: str
    ours: Figure
    paper: str
    """The paper's own figure, and where it stands."""
    verdict: Verdict
    note: str = ""


class Replication(Record):
    format_version: Literal[1] = 1
    pooling: tuple[Claim, ...]
    composition: tuple[Claim, ...]
    copying: tuple[Figure, ...]
    """What the near-total drop at the first layer is made of."""


def reproduces(text: str, ours: Figure, value: float, source: str, rounding: float = 0) -> Claim:
    """A printed value holds if it lies in our interval, give or take its own rounding."""
    paper = f"{spell(value, ours.unit)} ({source})"
    if ours.low is None or ours.high is None:
        return Claim(text=text, ours=ours, paper=paper, verdict="not run")
    inside = ours.low - rounding <= value <= ours.high + rounding
    return Claim(text=text, ours=ours, paper=paper, verdict="holds" if inside else "differs")


def exceeds(text: str, ours: Figure, paper: str, threshold: float = 0, sign: int = 1) -> Claim:
    """A direction holds if our whole interval lies above the threshold (below, for sign −1)."""
    if ours.low is None or ours.high is None:
        return Claim(text=text, ours=ours, paper=paper, verdict="not run")
    nearest, furthest = sorted(sign * (end - threshold) for end in (ours.low, ours.high))
    if nearest > 0:
        return Claim(text=text, ours=ours, paper=paper, verdict="holds")
    note = REVERSE if furthest < 0 else "no clear effect"
    return Claim(text=text, ours=ours, paper=paper, verdict="differs", note=note)


def spell(value: float, unit: str, spread: float = 1) -> str:
    """With more digits where an interval of this ``spread`` would not show."""
    digits = next((n for n in range(2, 7) if spread >= 2 * 10**-n), 7)
    text = {
        "share": f"{value:.1%}",
        "percent": f"{value * 100:z.1f}",
        "points": f"{value * 100:+z.1f} points",
        "bits": f"{value:.2f} bits",
    }.get(unit, f"{value:z.{digits}f}")
    return text.replace("-", "−")
