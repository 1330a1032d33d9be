"""Charts of the three instruments. Each has the layers along its x axis."""

import math
import textwrap
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import plotly.graph_objects as go

from cap_core.engine.variants import PROTOCOL_NAMES
from cap_core.figures import style
from cap_core.figures.forms import WIDE, Form
from cap_core.figures.inside_text import heads_summary, visible
from cap_core.figures.lines import Line, Trace, series_look
from cap_core.figures.panels import Panel, panels_figure
from cap_core.inside.options import LIMITS, SMALL_CHANGE
from cap_core.inside.results import HeadChange, Heads, Meaning, Merges, Reading, Result
from cap_core.inside.tree import Node, token_tree

_TREE_COLOUR = style.PROTOCOL_COLOURS["last"]
_LOWERS, _RAISES = "#e0700f", "#3d8fd6"
_CHANGE_COLOURS = [
    [0, _LOWERS],
    [0.47, style.translucent(_LOWERS, 0.12)],
    [0.5, style.translucent(style.NEUTRAL, 0.1)],
    [0.53, style.translucent(_RAISES, 0.12)],
    [1, _RAISES],
]


def merges_figure(merges: Merges, form: Form = WIDE, standalone: bool = False) -> go.Figure:
    """A line for each token, which ends where the token merges into the tokens after it."""
    tree = token_tree(merges)
    leaves = tree.leaves()
    row_of = {leaf.tokens[1]: row for row, leaf in enumerate(leaves)}

    def row(node: Node) -> int:
        """A node goes on along the row of its last token."""
        return row_of[node.tokens[1]]

    strokes = [[(-0.5, row(tree)), (merges.n_layers - 0.5, row(tree))]]
    joins = []
    for node in tree.walk():
        if node.layer is None or not node.children:
            continue
        for child in node.children[:-1]:
            if node.layer < merges.n_layers:
                corner = (node.layer, row(child))
                strokes.append([(-0.5, row(child)), corner, (node.layer, row(node))])
            else:
                strokes.append([(-0.5, row(child)), (node.layer - 0.5, row(child))])
        if node.layer < merges.n_layers:
            joins.append(node)

    points = [point for stroke in strokes for point in (*stroke, (None, None))]
    lines: Trace = {
        "type": "scatter",
        "mode": "lines",
        "x": [x for x, _ in points],
        "y": [y for _, y in points],
        "line": {"color": style.NEUTRAL, "width": 1.5},
        "hoverinfo": "skip",
    }
    dots: Trace = {
        "type": "scatter",
        "mode": "markers",
        "x": [node.layer for node in joins],
        "y": [row(node) for node in joins],
        "marker": {"color": _TREE_COLOUR, "size": 9},
        "hovertext": [f"<b>Layer {node.layer}</b><br>{_hover(node.text)}" for node in joins],
        "hoverinfo": "text",
    }
    names = [style.plain(_cut(visible(leaf.text) or "␣", 18)) for leaf in leaves]
    panel = Panel(
        "When the tokens merge",
        _subtitle("A token’s line ends where later tokens stop needing it.", merges),
        _layer_axis(merges.n_layers) | {"showgrid": True},
        _rows_axis(len(leaves)) | {"tickvals": list(range(len(leaves))), "ticktext": names},
        traces=[lines, dots],
        height=24 * len(leaves),
    )
    return _figure([panel], form, [merges], LIMITS["merges"], standalone)


def meaning_figure(*meanings: Meaning, form: Form = WIDE, standalone: bool = False) -> go.Figure:
    """A panel of readings for each meaning, and one of its candidates if it has any."""
    panels = [_readings_panel(meaning, form) for meaning in meanings]
    panels += [_candidates_panel(meaning) for meaning in meanings if meaning.candidates]
    return _figure(panels, form, meanings, LIMITS["meaning"], standalone)


def _readings_panel(meaning: Meaning, form: Form) -> Panel:
    """A row for each text, in the order of their first layers, marked where it is the reading."""
    layers_of: dict[str, list[int]] = {}
    for reading in meaning.layers:
        if reading.trusted_text is not None:
            layers_of.setdefault(reading.trusted_text, []).append(reading.layer)
    colour = style.PROTOCOL_COLOURS.get(meaning.protocol, style.NEUTRAL)
    cells = [
        (layer, row, text) for row, (text, own) in enumerate(layers_of.items()) for layer in own
    ]
    bars: Trace = {
        "type": "bar",
        "orientation": "h",
        "base": [layer - 0.45 for layer, _, _ in cells],
        "x": [0.9] * len(cells),
        "y": [row + 0.27 for _, row, _ in cells],
        "width": 0.3,
        "offset": -0.15,
        "marker": {"color": colour, "line": {"width": 0}},
        "hovertext": [f"<b>Layer {layer}</b><br>{_hover(text)}" for layer, _, text in cells],
        "hoverinfo": "text",
    }
    letters = int(min(form.width - 50, 480) / form.letter_width)
    names = [style.plain(_cut(visible(text), letters)) for text in layers_of] or ["No reading"]
    labels: Trace = {
        "type": "scatter",
        "mode": "text",
        "x": [-0.5] * len(names),
        "y": [row - 0.16 for row in range(len(names))],
        "text": names,
        "textposition": "middle right",
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    shading = _unreadable_shading(meaning.layers)
    about = "Plain words cannot be read in the grey layers." if shading else ""
    return Panel(
        f"What {_named(meaning)} reads as",
        _subtitle(about, meaning),
        _layer_axis(meaning.n_layers),
        _rows_axis(len(names)) | {"showticklabels": False},
        traces=[bars, labels],
        shapes=shading,
        height=max(60, 32 * len(names)),
    )


def _candidates_panel(meaning: Meaning) -> Panel:
    layers = [reading.layer for reading in meaning.layers]
    lines = [
        Line(
            visible(candidate),
            layers,
            [reading.log_probabilities[candidate] for reading in meaning.layers],
            series_look(index),
        )
        for index, candidate in enumerate(meaning.candidates)
    ]
    return Panel(
        f"The chances of each meaning of {_named(meaning)}",
        "Follow each line across the layers. A longer text is less probable in itself.",
        _layer_axis(meaning.n_layers),
        {"title": "Log-probability"},
        lines=lines,
        shapes=_unreadable_shading(meaning.layers),
    )


def _unreadable_shading(readings: Sequence[Reading]) -> list[Trace]:
    shapes = []
    for readable, run in groupby(readings, key=lambda reading: reading.readable):
        layers = [reading.layer for reading in run]
        if not readable:
            place = {"x0": layers[0] - 0.5, "x1": layers[-1] + 0.5, "y0": 0, "y1": 1}
            look = {"fillcolor": style.translucent(style.NEUTRAL, 0.16), "line": {"width": 0}}
            shapes.append({"type": "rect", "yref": "y domain", "layer": "below", **place, **look})
    return shapes


def heads_figure(heads: Heads, form: Form = WIDE, standalone: bool = False) -> go.Figure:
    """A cell for each head and MLP, coloured by what cutting it alone does to the answer."""
    rows = [*map(str, sorted({part.head for part in heads.heads})), "MLP"]
    changes: list[list[float | None]] = [[None] * heads.layer for _ in rows]
    hover = [[""] * heads.layer for _ in rows]
    parts = heads.ranked()
    for part in parts:
        row = part.head if isinstance(part, HeadChange) else len(rows) - 1
        changes[row][part.layer] = part.change
        hover[row][part.layer] = f"<b>{part.name}</b><br>{part.change:+.3f}"
    # A small change never gets the full colour, so that where no head matters, none seems to.
    largest = max([SMALL_CHANGE, *(abs(part.change) for part in parts)])
    grid: Trace = {
        "type": "heatmap",
        "z": changes,
        "zmin": -largest,
        "zmax": largest,
        "colorscale": _CHANGE_COLOURS,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hovertext": hover,
        "hoverinfo": "text",
        "hoverongaps": False,
    }
    panel = Panel(
        f"What carries “{_cut(visible(heads.span), 60)}” into its last token",
        _subtitle(_colours_of_heads(heads), heads),
        _layer_axis(heads.layer) | {"ticks": ""},
        _rows_axis(len(rows))
        | {"title": "Head", "tickvals": list(range(len(rows))), "ticktext": rows},
        traces=[grid],
        height=20 * len(rows),
    )
    return _figure([panel], form, [heads], f"{heads_summary(heads)} {LIMITS['heads']}", standalone)


def _colours_of_heads(heads: Heads) -> str:
    """The strongest cell is named, since it sets the scale."""
    answer = _cut(visible(heads.answer.strip() or heads.answer), 40)
    key = f"Cutting an orange part makes “{answer}” less likely, and a blue one more."
    if not heads.mlps:
        return key
    strongest = heads.ranked()[0]
    times = math.exp(abs(strongest.change))
    factor = f"{times:.1f}" if times < 10 else f"{times:,.0f}"
    return f"{key} Largest change: {factor}-fold, by {strongest.name}."


def _figure(
    panels: Sequence[Panel], form: Form, results: Sequence[Result], limits: str, standalone: bool
) -> go.Figure:
    """A ``standalone`` figure has no page around it, and so holds its own caption."""
    notes = dict.fromkeys(note for result in results for note in result.notes)
    caption = " ".join([*notes, limits])
    in_a_row = 1 if standalone else 2
    return panels_figure(panels, form, caption=caption, in_a_row=in_a_row, show_caption=standalone)


def _layer_axis(n_layers: int) -> dict[str, Any]:
    return style.layer_axis(n_layers) | {"title": "Layer"}


def _rows_axis(n_rows: int) -> dict[str, Any]:
    """Row 0 is at the top."""
    return {"range": [n_rows - 0.5, -0.5], "showgrid": False, "ticks": ""}


def _subtitle(about: str, result: Result) -> str:
    return f"{about} Model: {result.model.rpartition('/')[2]}.".strip()


def _named(meaning: Meaning) -> str:
    protocol = PROTOCOL_NAMES.get(meaning.protocol, meaning.protocol)
    return f"the {protocol} of “{_cut(visible(meaning.span), 60)}”"


def _cut(text: str, letters: int) -> str:
    return text if len(text) <= letters else f"{text[: letters - 1]}…"


def _hover(text: str) -> str:
    return "<br>".join(map(style.plain, textwrap.wrap(visible(text), 40)))
