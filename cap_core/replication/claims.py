"""A claim, our figure for it, and the rules that give its verdict."""

from collections.abc import Sequence
from typing import Literal

from cap_core.base.records import Record

Unit = Literal["share", "points", "bits", "number"]
Verdict = Literal["holds", "differs", "not run"]
REVERSE = "the reverse"
HINDSIGHT = "hangs on a choice made after seeing the result"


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
        """``estimate`` is a value, the ends of its interval, and n."""
        if estimate is None or estimate[0] != estimate[0]:
            return cls(what=what, unit=unit)
        named = zip(("value", "low", "high", "n"), estimate, strict=True)
        numbers = {name: number for name, number in named if number == number}
        return cls.model_validate(
            numbers | {"what": what, "unit": unit, "view": view, "sources": sources}
        )

    def __str__(self) -> str:
        return "" if self.value is None else "{} ({})".format(*self.parts())

    def parts(self) -> tuple[str, str]:
        """The value and its interval, in words."""
        if self.value is None:
            return "undefined", "no interval"
        if self.low is None or self.high is None:
            return spell(self.value, self.unit), "no interval"
        bare = "number" if self.unit in ("bits", "number") else "percent"
        low, high = (spell(end, bare, self.high - self.low) for end in (self.low, self.high))
        return spell(self.value, self.unit, self.high - self.low), f"{low} to {high}"


class Claim(Record):
    text: str
    ours: Figure
    paper: str
    """The paper's own figure, and where it stands."""
    verdict: Verdict
    note: str = ""
    rule: str = ""
    """All that decides the verdict, in words."""
    other: "Claim | None" = None
    """The same claim under another choice."""

    def explained(self, more: str) -> "Claim":
        return self.model_copy(update={"rule": f"{self.rule} {more}"})

    def noting(self, more: str) -> "Claim":
        return self.model_copy(update={"note": "; ".join(filter(None, (self.note, more)))})

    def beside(self, other: "Claim", choice: str, hangs: str = HINDSIGHT) -> "Claim":
        """With a second reading. If its verdict is not the same, ours says so."""
        claim = self.explained(choice).model_copy(update={"other": other})
        disagree = {self.verdict, other.verdict} == {"holds", "differs"}
        return claim.noting(hangs) if disagree else claim


class Replication(Record):
    format_version: Literal[1] = 1
    pooling: tuple[Claim, ...]
    composition: tuple[Claim, ...]
    copying: tuple[Figure, ...]
    """What the near-total drop at the first layer is made of."""


def reproduces(text: str, ours: Figure, value: float, source: str, rounding: float = 0) -> Claim:
    rule = "Holds if the paper's value lies inside our 95% interval"
    rule += f", widened by {rounding * 100:g} points on each side." if rounding else "."
    verdict: Verdict = "not run"
    if ours.low is not None and ours.high is not None:
        verdict = "holds" if ours.low - rounding <= value <= ours.high + rounding else "differs"
    paper = f"{spell(value, ours.unit)} ({source})"
    return Claim(text=text, ours=ours, paper=paper, verdict=verdict, rule=rule)


def exceeds(text: str, ours: Figure, paper: str, threshold: float = 0, sign: int = 1) -> Claim:
    bound = f"{threshold:.0%}" if ours.unit == "share" else f"{threshold:g}"
    rule = f"Holds if our whole 95% interval lies {'above' if sign > 0 else 'below'} {bound}."
    if ours.low is None or ours.high is None:
        return Claim(text=text, ours=ours, paper=paper, verdict="not run", rule=rule)
    nearest, furthest = sorted(sign * (end - threshold) for end in (ours.low, ours.high))
    if nearest > 0:
        return Claim(text=text, ours=ours, paper=paper, verdict="holds", rule=rule)
    note = REVERSE if furthest < 0 else "no clear effect"
    return Claim(text=text, ours=ours, paper=paper, verdict="differs", note=note, rule=rule)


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
