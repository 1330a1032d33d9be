"""A claim, our figure for it, and the rules that give its verdict."""

import math
from collections.abc import Sequence
from typing import Literal

from cap_core.base.records import Record

Unit = Literal["share", "points", "bits", "number"]
Verdict = Literal["holds", "differs", "not run"]
REVERSE = "the reverse"
HINDSIGHT = "hangs on a choice made after seeing the result"
_MOST_DIGITS = 7


class Source(Record):
    """The part of a stored result that a figure is computed from."""

    result: str
    """Its folder's name."""
    level: str = ""
    protocol: str = ""
    positions: tuple[int, ...] = ()
    target_in_prompt: bool | None = None
    representation: str = ""


class Figure(Record):
    """One of our estimates, with its 95% interval."""

    what: str
    unit: Unit = "share"
    value: float | None = None
    """None if no stored result gives it."""
    low: float | None = None
    high: float | None = None
    n: int = 0
    view: str = ""
    """The kind of view in the app that shows it."""
    sources: tuple[Source, ...] = ()

    @classmethod
    def of(
        cls,
        what: str,
        estimate: Sequence[float] | None,
        unit: Unit,
        view: str = "",
        *sources: Source,
    ) -> "Figure":
        """``estimate`` is a value, the ends of its interval, and n. NaN becomes None."""
        if estimate is None or math.isnan(estimate[0]):
            return cls(what=what, unit=unit)
        value, low, high, n = estimate
        return cls(
            what=what,
            unit=unit,
            value=value,
            low=None if math.isnan(low) else low,
            high=None if math.isnan(high) else high,
            n=int(n),
            view=view,
            sources=sources,
        )

    def __str__(self) -> str:
        if self.value is None:
            return ""
        value, interval = self.parts()
        return f"{value} ({interval})"

    def parts(self) -> tuple[str, str]:
        """The value and its interval, in words."""
        if self.value is None:
            return "undefined", "no interval"
        if self.low is None or self.high is None:
            return spell(self.value, self.unit), "no interval"
        width = self.high - self.low
        unit_of_ends = "number" if self.unit in ("bits", "number") else "percent"
        low, high = (spell(end, unit_of_ends, width) for end in (self.low, self.high))
        return spell(self.value, self.unit, width), f"{low} to {high}"

    def side_of(self, threshold: float) -> int:
        """1 if the whole interval is above the threshold, -1 if it is below, and otherwise 0."""
        if self.low is not None and self.low > threshold:
            return 1
        if self.high is not None and self.high < threshold:
            return -1
        return 0


class Claim(Record):
    text: str
    ours: Figure
    paper: str
    """The paper's own figure, and where the paper prints it."""
    verdict: Verdict
    note: str = ""
    rule: str = ""
    """All that decides the verdict, in words."""
    other: "Claim | None" = None
    """The same claim under another choice of method."""

    def with_rule(self, sentence: str) -> "Claim":
        return self.model_copy(update={"rule": f"{self.rule} {sentence}"})

    def with_note(self, note: str) -> "Claim":
        return self.model_copy(update={"note": f"{self.note}; {note}" if self.note else note})

    def with_other_reading(self, other: "Claim", choice: str, note: str = HINDSIGHT) -> "Claim":
        """``choice`` says how the readings differ. ``note`` is added if their verdicts do too."""
        claim = self.with_rule(choice).model_copy(update={"other": other})
        disagree = {self.verdict, other.verdict} == {"holds", "differs"}
        return claim.with_note(note) if disagree else claim


def reproduces(text: str, ours: Figure, value: float, source: str, rounding: float = 0) -> Claim:
    """A claim that our figure is the ``value`` that the paper prints."""
    rule = "Holds if the paper's value lies inside our 95% interval"
    rule += f", widened by {rounding * 100:g} points on each side." if rounding else "."
    verdict: Verdict = "not run"
    if ours.low is not None and ours.high is not None:
        verdict = "holds" if ours.low - rounding <= value <= ours.high + rounding else "differs"
    paper = f"{spell(value, ours.unit)} ({source})"
    return Claim(text=text, ours=ours, paper=paper, verdict=verdict, rule=rule)


def exceeds(text: str, ours: Figure, paper: str, threshold: float = 0, sign: int = 1) -> Claim:
    """A claim that our figure is above a threshold, or below it if ``sign`` is -1."""
    bound = f"{threshold:.0%}" if ours.unit == "share" else f"{threshold:g}"
    rule = f"Holds if our whole 95% interval lies {'above' if sign > 0 else 'below'} {bound}."
    if ours.low is None or ours.high is None:
        return Claim(text=text, ours=ours, paper=paper, verdict="not run", rule=rule)
    side = ours.side_of(threshold)
    if side == sign:
        return Claim(text=text, ours=ours, paper=paper, verdict="holds", rule=rule)
    note = REVERSE if side == -sign else "no clear effect"
    return Claim(text=text, ours=ours, paper=paper, verdict="differs", note=note, rule=rule)


def spell(value: float, unit: str, width: float = 1) -> str:
    """A plain number gets enough digits for an interval of this ``width`` to show."""
    digits = 2
    while digits < _MOST_DIGITS and width < 2 * 10**-digits:
        digits += 1
    with_unit = {
        "share": f"{value:.1%}",
        "percent": f"{value * 100:z.1f}",
        "points": f"{value * 100:+z.1f} points",
        "bits": f"{value:.2f} bits",
    }
    return with_unit.get(unit, f"{value:z.{digits}f}").replace("-", "−")
