"""The map of spans by layers: each cell's colour, and the whole as an SVG file."""

import math
import re
import textwrap
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

from cap_core.engine.reads import Score
from cap_core.figures.style import shade_colour, translucent
from cap_core.text.tokens import Span

FACTOR = 10
"""The change in probability, or in a pair's odds, at which a colour is at its strongest."""
_CELL, _LETTER, _LINE = 28, 7, 17
_NOT_XML = re.compile("[\0-\x1f\ufffe\uffff]")


class MapRow(NamedTuple):
    span: Span
    text: str
    label: str
    caveats: Sequence[str]
    scores: Sequence[Score]


def tint(change: float) -> tuple[str, float]:
    """The colour and opacity of a change in nats."""
    strength = min(abs(change) / math.log(FACTOR), 1)
    return shade_colour(float(change > 0))[0], round(0.9 * strength, 3)


def css_tint(change: float) -> str:
    return translucent(*tint(change))


def map_svg(rows: Sequence[MapRow], unpooled: Score, title: str, about: str) -> str:
    """Dark on white whatever the page's theme, with its title, its choices and its key."""
    left = max(_LETTER * max(len(row.label) for row in rows) + 36, 120)
    n_layers = len(rows[0].scores)
    width = max(left + _CELL * max(n_layers, 12) + 12, 560)
    lines = [line for text in (title, about) for line in textwrap.wrap(text, width * 2 // 13)]
    top = _LINE * len(lines) + 42
    parts = [_text(8, _LINE * n, line, "start") for n, line in enumerate(lines, 1)]
    parts.append(_text(left - 8, top - 7, "Pooled at layer", "end"))
    parts += [_text(left + _CELL * (n + 0.5), top - 7, str(n)) for n in range(n_layers)]
    for number, row in enumerate(rows):
        parts += _row(row, unpooled, left, top + _CELL * number)
    y = top + _CELL * len(rows) + 14
    for n, power in enumerate((-1, -0.5, 0, 0.5, 1)):
        x, sign = left + _CELL * n, "÷" if power < 0 else "×"
        parts.append(_square(x, y, power * math.log(FACTOR)))
        parts.append(_text(x + 13, y + 42, f"{sign}{FACTOR ** abs(power):.0f}"))
    measure = "Probability" if unpooled.margin is None else "Odds"
    parts.append(_text(left - 8, y + 18, measure, "end"))
    parts.append(_text(left + 6 * _CELL, y + 18, "× the answer breaks", "start"))
    if any(score.changes_word(unpooled) for row in rows for score in row.scores):
        parts.append(_text(left + 6 * _CELL, y + 36, "+ it becomes a longer word", "start"))
    notes = [f"(!) {text}" for row in rows for text in row.caveats]
    notes = [line for text in notes for line in textwrap.wrap(text, width * 2 // 13)]
    parts += [_text(8, y + 66 + _LINE * n, line, "start") for n, line in enumerate(notes)]
    height = y + 60 + _LINE * len(notes)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" '
        f'font-size="12" fill="#222"><rect width="100%" height="100%" fill="white"/>'
        f"{''.join(parts)}</svg>"
    )


def _row(row: MapRow, unpooled: Score, left: int, y: int) -> list[str]:
    label = f"{row.label} (!)" if row.caveats else row.label
    parts = [_text(left - 8, y + 18, label, "end")]
    for layer, score in enumerate(row.scores):
        x = left + _CELL * layer
        parts.append(_square(x, y, score.change_from(unpooled)))
        if score.breaks(unpooled):
            parts.append(_text(x + _CELL / 2 - 1, y + 18, "×"))
        if score.changes_word(unpooled):
            parts.append(_text(x + _CELL / 2 - 1, y + 18, "+"))
    return parts


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(_NOT_XML.sub(" ", text))}</text>'


def _square(x: float, y: float, change: float) -> str:
    colour, opacity = tint(change)
    size = f'width="{_CELL - 2}" height="{_CELL - 2}"'
    return f'<rect x="{x}" y="{y}" {size} fill="{colour}" fill-opacity="{opacity}" stroke="#ddd"/>'
