"""Names beside the lines that they name, so that a chart reads without a legend."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from cap_core.figures import style

Range = Sequence[float]
Pixels = NDArray[np.float64]

LONGEST = 26
"""In characters. Longer names need a legend."""
SHARES = (-0.1, 1.1)
"""The range of an axis of shares, with room for a name at either end."""
_WIDTHS = (290, 400)
"""Of a plot on a phone, and beside another. On a wider one, a name needs less of the room found."""
_LETTER, _LINE, _GAP = 6.4, 14, 8
_PAD = "\xa0" * 3
"""The gap to the side is of spaces, as the plot's width is not known here."""
_BOX = np.array(list(product(np.linspace(-1, 1, 9), (-1, 0, 1))))
_ACROSS, _UP = {"center": 0, "left": -1, "right": 1}, {"top": 1, "bottom": -1, "middle": 0}
_PLACES = [*product(("top", "bottom"), _ACROSS, (0, _LINE))]
"""Above or below a point, to which side, and how many pixels further off than need be."""
_BESIDE = [("middle", "left", 0), ("middle", "right", 0)]
"""For lone markers only. On a wide plot, a line would run through such a name."""
_GLYPHS = {
    **{"circle": "●", "square": "■", "diamond": "◆", "cross": "✚", "x": "✕", "star": "★"},
    **{"triangle-up": "▲", "triangle-down": "▼", "triangle-right": "►", "triangle-left": "◄"},
    **{"circle-open": "○", "square-open": "□", "circle-open-dot": "⊙"},
    **{"solid": "—", "dash": "- -", "dot": "···", "dashdot": "- ·"},
}


class Marks(NamedTuple):
    """Points to keep clear of. If they have a ``name``, it is put beside one of them."""

    x: Sequence[float]
    y: Sequence[float]
    name: str = ""
    """As ``style.plain`` gives it."""
    symbols: tuple[str, ...] = ()
    """Plotly's names of a dash or a marker, which are drawn before the name."""
    colour: str = style.NEUTRAL
    joined: bool = True


def label_lines(figure: go.Figure, y_range: Range) -> go.Figure:
    """Names the lines of ``style.add_line``. The legend stays only if one has no clear place."""
    lines = [
        Marks(line.x, line.y, line.name, (line.marker.symbol,), line.line.color)
        for line in figure.data
        if line.name
    ]
    layout = figure.update_yaxes(range=y_range).layout
    if all(len(line.name) <= LONGEST for line in lines):
        height = layout.height - layout.margin.t - style.AXIS_ROOM
        plot = layout.xaxis.range, y_range, height
        tries = (names_trace(lines, *plot, width, only_clear=True) for width in _WIDTHS)
        names = max(tries, key=lambda trace: len(trace["text"]))
        figure.add_trace(names).update_layout(showlegend=len(names["text"]) < len(lines))
    return figure


def range_of(*values: Any) -> list[float]:
    """From zero to all of these, with room for a name at either end."""
    every = np.concatenate([[0.0], *(np.asarray(part, dtype=float) for part in values)])
    low, high = float(np.nanmin(every)), float(np.nanmax(every))
    room = 0.1 * (high - low or 1)
    return [low - room, high + room]


def names_trace(
    marks: Sequence[Marks],
    x_range: Range,
    y_range: Range,
    height: int,
    width: int = _WIDTHS[0],
    only_clear: bool = False,
) -> dict[str, Any]:
    """Each name goes where it covers least, and lies furthest from all that it does not name.

    ``only_clear`` leaves a name out if even there it covers a line, or lies nearer to another.
    """
    origin, size = np.array([x_range[0], y_range[0]]), np.array([width, height])
    scale = size / (np.array([x_range[1], y_range[1]]) - origin)
    points = [(np.column_stack([each.x, each.y]) - origin) * scale for each in marks]
    points = [own[np.isfinite(own).all(axis=1)] for own in points]
    inked = [_along(own) if each.joined else own for each, own in zip(marks, points, strict=True)]
    found: list[tuple[float, float, str, str]] = []
    for index, (each, own) in enumerate(zip(marks, points, strict=True)):
        if not each.name or not len(own):
            continue
        half = np.array([_LETTER * (len(each.name) + 1 + 2 * len(each.symbols)), _LINE]) / 2
        if each.joined:
            own = inked[index][:: 1 + len(inked[index]) // 16]
        places = _PLACES + _BESIDE * (not each.joined)
        sides = np.array([(_ACROSS[across], _UP[up]) for up, across, _ in places])
        further = np.array([(0, pixels) for *_, pixels in places])
        centres = (own[:, None] + sides * (half + _GAP + further)).reshape(-1, 2)
        others = [ink for number, ink in enumerate(inked) if number != index]
        to_own, to_others = (_distance(centres, half, ink) for ink in ([inked[index]], others))
        outside = np.maximum(half - centres, centres + half - size).clip(0)
        cost = 20 * (outside.sum(axis=1) + (4 - np.minimum(to_own, to_others)).clip(0))
        unclear = (np.minimum(to_own, to_others) < 0) | (to_own > to_others + 3)
        cost += 200 * unclear + 15 * (to_own - to_others).clip(0)
        cost += 1.5 * np.tile(further[:, 1], len(own))
        cost += np.abs(centres[:, 0] - width / 2) / 50 - np.minimum(to_others, 30)
        cost += 1000 * (_distance(centres, half, inked[len(marks) :]) < 2)  # another name
        best = int(cost.argmin())
        if only_clear and unclear[best]:
            continue
        point, place = divmod(best, len(places))
        inked.append(centres[best] + half * _BOX)
        x, y = (own[point] + (0, sides[place][1] * (_GAP + places[place][2]))) / scale + origin
        glyph = "".join(_GLYPHS.get(symbol, "") for symbol in each.symbols) or _GLYPHS["solid"]
        text = f'{_PAD}<span style="color:{each.colour}">{glyph}</span> {each.name}{_PAD}'
        found.append((float(x), float(y), text, " ".join(places[place][:2])))
    columns = ("x", "y", "text", "textposition")
    return {name: [row[n] for row in found] for n, name in enumerate(columns)} | {
        **{"type": "scatter", "mode": "text", "hoverinfo": "skip"},
        **{"showlegend": False, "cliponaxis": False, "textfont": {"size": 13, "weight": 600}},
    }


def _along(points: Pixels) -> Pixels:
    """Points about every six pixels of the line through these."""
    if len(points) < 2:
        return points
    travelled = np.concatenate([[0], np.hypot(*np.diff(points, axis=0).T).cumsum()])
    steps = np.concatenate([np.arange(0, travelled[-1], 6), travelled])
    return np.column_stack([np.interp(steps, travelled, axis) for axis in points.T])


def _distance(centres: Pixels, half: Pixels, inked: Sequence[Pixels]) -> Pixels:
    """From each box to the nearest ink."""
    ink = np.concatenate([np.empty((0, 2)), *inked]).astype(np.float32)
    across, up = (
        np.abs(centres[:, [axis]].astype(np.float32) - ink[:, axis]) - float(half[axis])
        for axis in (0, 1)
    )
    return np.asarray(np.maximum(across, up).min(axis=1, initial=_WIDTHS[0]), dtype=float)
