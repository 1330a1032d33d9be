"""Small charts in plain HTML, which appear with the text and need no charting library."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from cap_core.figures import numbers

from .markup import Html, tag


class Bar(NamedTuple):
    name: str
    value: float
    low: float
    high: float
    marked: bool = False
    """Whether it is the one that the text speaks of."""


def bars(rows: Sequence[Bar], ends: tuple[str, str], *, shares: bool = False) -> Html:
    """Bars on a scale from 0 to 1, which ``ends`` names, with a line for each interval.

    The scale reaches below 0 if an interval does.
    """
    least = min(0, *(row.low for row in rows))

    def reach(*values: float) -> str:
        start, end = ((value - least) / (1 - least) for value in sorted(values))
        return f"left:{start:.2%};width:{end - start:.2%}"

    def drawn(row: Bar) -> Html:
        value, bounds = numbers.estimate_parts(*row[1:4])
        if shares:
            value, bounds = numbers.percent(row.value), f"({numbers.interval(row.low, row.high)})"
        marks = tag("i", style=reach(0, row.value)), tag("u", style=reach(row.low, row.high))
        return tag(
            "div",
            tag("span", row.name),
            tag("span", tag("b", value), " ", tag("small", bounds)),
            tag("div", marks, cls="rail"),
            cls="measure marked" if row.marked else "measure",
        )

    start = f"margin-left:{-least / (1 - least):.2%}"
    scale = tag("div", (tag("small", end) for end in ends), cls="ends", style=start)
    return tag("div", map(drawn, rows), scale, cls="small-bars")


def survival_lines(curves: dict[str, pd.DataFrame], alt: str) -> Html:
    """The survival of the answers that had something to pool, as thick as its interval.

    ``curves`` has up to two summaries' rows, by name.
    """
    lines = []
    for name, points in curves.items():
        across = points["layer"] / points["layer"].max()
        upper, lower = (
            [
                f"{x:.1%} calc({1 - y:.1%} {side} 1px)"
                for x, y in zip(across, points[end], strict=True)
            ]
            for end, side in (("pooled_survival_ci_high", "-"), ("pooled_survival_ci_low", "+"))
        )
        band = tag("u", style=f"clip-path:polygon({','.join(upper + lower[::-1])})")
        dots = (
            tag(
                "i",
                style=f"left:{x:.1%};bottom:{point.pooled_survival:.1%}",
                title=f"{name}, layer {point.layer}: "
                + numbers.share(
                    point.pooled_survival,
                    point.pooled_survival_ci_low,
                    point.pooled_survival_ci_high,
                ),
            )
            for x, point in zip(across, points.itertuples(), strict=True)
        )
        start = points.iloc[0]
        place = "top:{:.0%}" if (high := start["pooled_survival"] > 0.5) else "bottom:{:.0%}"
        label = tag(
            "span",
            tag("b", name),
            tag("small", f" n = {start['n_pooled']:,}"),
            style=place.format(
                1 - start["pooled_survival_ci_low"] if high else start["pooled_survival_ci_high"]
            ),
        )
        lines.append(tag("div", band, dots, label, cls="line"))
    last = max(points["layer"].max() for points in curves.values())
    return tag(
        "div",
        tag("div", tag("small", "100%"), tag("small", "0%"), cls="ticks"),
        tag("div", lines, cls="plot"),
        tag(
            "div",
            (tag("small", t) for t in ("0", "survival, by layer merged", str(last))),
            cls="ends",
        ),
        cls="small-lines",
        role="img",
        aria_label=alt,
    )


def share_text(share: float, low: float, high: float, n: float) -> list[Html]:
    bounds = tag("small", f" ({numbers.interval(low, high)}, n = {n:,.0f})")
    return [tag("b", numbers.percent(share)), bounds]
