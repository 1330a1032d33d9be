"""Where each panel of a figure goes.

Every size is worked out here, so that the browser need not measure the chart and draw it again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from cap_core.figures.forms import Form
from cap_core.figures.lines import EndLabel, Line, Trace, label_heights

Axis = dict[str, Any]
"""Plotly's properties of an axis, with a plain string as its ``title``."""
Labels = Sequence[Sequence[EndLabel]]
"""Those of each panel."""

_NARROWEST_PLOT = 235
_WIDEST_CELL = 720


@dataclass(frozen=True)
class Panel:
    """Titles are as they are to be read, not escaped."""

    title: str
    subtitle: str
    x_axis: Axis
    y_axis: Axis
    """If it has no ``range``, it gets one that holds the lines of all panels with this axis."""
    lines: Sequence[Line] = ()
    traces: Sequence[Trace] = ()
    """Anything else to draw, as Plotly's dicts, with no shorthands."""
    shapes: Sequence[Trace] = ()
    height: int | None = None
    """Of the plot on a screen, if not the usual."""


class Cell(NamedTuple):
    """One panel's place, and its texts, wrapped and escaped."""

    across: list[float]
    up: list[float]
    """The plot's edges, as shares of the room inside the margins."""
    height: float
    heading: list[str]
    x_title: list[str]
    y_title: list[str]
    has_y_ticks: bool
    has_labels: bool


class Grid(NamedTuple):
    """In pixels. ``width`` includes the margins, and ``height`` does not."""

    cells: list[Cell]
    width: int
    height: float
    left: float
    right: float
    bottom: float


class _Columns(NamedTuple):
    n: int
    plot_width: float
    gap: float
    all_labelled: bool
    """If not, only the last panel of a row names its lines, which include those of the others."""


def plan_grid(panels: Sequence[Panel], labels: Labels, form: Form, in_a_row: int) -> Grid:
    heights = [_plot_height(panel, own, form) for panel, own in zip(panels, labels, strict=True)]
    y_titles = [
        form.wrapped(panel.y_axis.get("title", ""), height * 1.15)
        for panel, height in zip(panels, heights, strict=True)
    ]
    left = max(_tick_room(panel.y_axis, form) for panel in panels)
    left += max(len(title) * form.line_height + 8 if title else 0 for title in y_titles)
    letters = [len(row) for own in labels for label in own for row in label.rows]
    right = max(letters, default=0) * form.letter_width + 18 * form.scale
    shares_y = all(panel.y_axis == panels[0].y_axis for panel in panels)
    columns = _columns(labels, form, in_a_row, left, right, shares_y)

    step = columns.plot_width + columns.gap
    width = columns.n * step - columns.gap
    text_width = columns.plot_width + (right if columns.n == 1 else columns.gap - 10)
    headings = [_heading(panel, text_width, form) for panel in panels]
    x_titles = [
        form.wrapped(_x_title(panels, n, columns.n), text_width + left / 2)
        for n in range(len(panels))
    ]

    # How far each row's plots lie below the top, and their height.
    rows, depth, below = [], 0.0, 0.0
    for start in range(0, len(panels), columns.n):
        row = slice(start, start + columns.n)
        depth += below + max(map(len, headings[row])) * form.line_height + 8 * form.scale
        rows.append((depth, max(heights[row])))
        depth += max(heights[row])
        below = (2.2 + max(map(len, x_titles[row]))) * form.line_height

    cells = []
    for n in range(len(panels)):
        top, height = rows[n // columns.n]
        column = n % columns.n
        has_y_axis = column == 0 or not shares_y
        ends_row = column == columns.n - 1 or n == len(panels) - 1
        cell = Cell(
            across=[column * step / width, min((column * step + columns.plot_width) / width, 1)],
            up=[1 - (top + height) / depth, 1 - top / depth],
            height=height,
            heading=headings[n],
            x_title=x_titles[n],
            y_title=y_titles[n] if has_y_axis else [],
            has_y_ticks=has_y_axis,
            has_labels=columns.all_labelled or ends_row,
        )
        cells.append(cell)
    return Grid(cells, round(left + width + right), depth, left, right, below)


def _columns(
    labels: Labels, form: Form, most: int, left: float, right: float, shares_y: bool
) -> _Columns:
    """As many as leave the plots wide enough. ``left`` is an axis's room, ``right`` the labels'."""
    for count in range(min(most, len(labels)), 0, -1):
        room = min(form.width, count * _WIDEST_CELL) - left - right
        for all_labelled in (True, False) if _last_names_all(labels, count) else (True,):
            gap = (right if all_labelled else 16) + (10 if shares_y else left)
            columns = _Columns(count, (room - gap * (count - 1)) / count, gap, all_labelled)
            if columns.plot_width >= _NARROWEST_PLOT:
                return columns
    return columns


def _last_names_all(labels: Labels, n_columns: int) -> bool:
    """Whether the last panel of each row has every line of that row, drawn alike."""
    keys = [{(*label.rows, label.look) for label in own} for own in labels]
    rows = [keys[start : start + n_columns] for start in range(0, len(keys), n_columns)]
    return all(own <= row[-1] for row in rows for own in row)


def _plot_height(panel: Panel, labels: Sequence[EndLabel], form: Form) -> float:
    """A plot grows if its labels need it to."""
    usual = panel.height * form.scale if panel.height else form.plot_height
    return max(usual, sum(label_heights(labels, form)))


def _tick_room(axis: Axis, form: Form) -> float:
    if not axis.get("showticklabels", True):
        return 4
    usual = "100%" if "%" in axis.get("tickformat", "") else "−0.255"
    return max(map(len, axis.get("ticktext", [usual]))) * form.letter_width + 10 * form.scale


def _x_title(panels: Sequence[Panel], n: int, n_columns: int) -> str:
    """A panel leaves its title to the one below it, if that has the same."""
    title = str(panels[n].x_axis.get("title", ""))
    below = n + n_columns
    return "" if below < len(panels) and panels[below].x_axis.get("title") == title else title


def _heading(panel: Panel, width: float, form: Form) -> list[str]:
    title = [f"<b>{row}</b>" for row in form.wrapped(panel.title, width / 1.1)]
    return title + form.wrapped(panel.subtitle, width)
