"""Panels as one figure: where they stand, and how their lines are named."""

import itertools
import random

import pytest

from cap_core.figures import style
from cap_core.figures.forms import COLUMN, MEDIUM, PHONE, WIDE
from cap_core.figures.lines import Line, series_look
from cap_core.figures.panels import Panel, panels_figure

FORMS = [WIDE, MEDIUM, PHONE, COLUMN]


def panel(ends, title="A panel", y_axis=style.SURVIVAL_AXIS):
    lines = [
        Line(name, [0, 1], [0.5, end], series_look(n), [0.4, end - 0.01], [0.6, end + 0.01])
        for n, (name, end) in enumerate(ends.items())
    ]
    return Panel(title, "n = 10", style.layer_axis(2), y_axis, lines)


def labels_of(figure):
    return [trace for trace in figure.data if trace.mode == "markers+text"]


def plot_height(figure, axis):
    layout = figure.layout
    return (layout.height - layout.margin.t - layout.margin.b) * (axis.domain[1] - axis.domain[0])


@pytest.mark.parametrize("seed", range(12))
def test_labels_keep_their_lines_order_and_never_touch(seed):
    chance, form = random.Random(seed), FORMS[seed % len(FORMS)]
    ends = {f"line {n}": chance.choice([1, 0, chance.random()]) for n in range(1 + 2 * seed)}
    figure = panels_figure([panel(ends)], form)
    [labels], axis = labels_of(figure), figure.layout.yaxis
    placed = sorted(zip(labels.y, (text.strip() for text in labels.text), strict=True))
    assert [ends[name] for _, name in placed] == sorted(ends.values())
    assert {name for _, name in placed} == set(ends)
    assert all(axis.range[0] < y < axis.range[1] for y, _ in placed)
    pixels = plot_height(figure, axis) / (axis.range[1] - axis.range[0])
    for (lower, _), (upper, _) in itertools.pairwise(placed):
        assert (upper - lower) * pixels > form.font_size


def test_a_label_with_room_stands_level_with_its_lines_last_known_point():
    line = Line("ends early", [0, 1, 2], [0.2, 0.7, float("nan")], series_look(0))
    figure = panels_figure([Panel("", "", style.layer_axis(3), style.SURVIVAL_AXIS, [line])])
    assert labels_of(figure)[0].y == pytest.approx([0.7])


@pytest.mark.parametrize(("form", "n_columns"), list(zip(FORMS, [3, 2, 1, 1], strict=True)))
def test_panels_stack_where_they_would_be_too_narrow(form, n_columns):
    figure = panels_figure([panel({"Words": 0.9, "Phrases": 0.2})] * 6, form)
    across = [tuple(axis.domain) for axis in figure.select_xaxes()]
    up = [tuple(axis.domain) for axis in figure.select_yaxes()]
    assert (len(set(across)), len(set(up))) == (n_columns, 6 // n_columns)
    for edges in (sorted(set(across)), sorted(set(up))):
        assert all(first[1] < second[0] for first, second in itertools.pairwise(edges))
    assert figure.layout.width == form.width
    assert "Phrases" in figure.to_html(include_plotlyjs=False)


def test_a_line_goes_unnamed_only_if_its_rows_last_panel_names_it():
    both = {"a model with long name": 0.9, "another": 0.2}
    assert len(labels_of(panels_figure([panel(both)] * 3))) == 1
    assert len(labels_of(panels_figure([panel(both), panel(both), panel({"third": 0.5})]))) == 3


def test_panels_with_one_axis_share_a_range_that_holds_every_interval():
    axis = style.MEASURE_AXES["margin_change"]
    figure = panels_figure([panel({"a": 3}, y_axis=axis), panel({"a": -2}, y_axis=axis)])
    assert figure.layout.yaxis.range == figure.layout.yaxis2.range
    low, high = figure.layout.yaxis.range
    assert low < -2.01 and high > 3.01


def test_users_text_is_no_markup():
    figure = panels_figure([panel({"<s>$x$": 0.5}, title="<s>$x$")], title="<s>$x$")
    texts = figure.layout.title.text, figure.layout.annotations[0].text, *labels_of(figure)[0].text
    assert all("&lt;s&gt;&#36;x&#36;" in text for text in texts)


def test_models_colours_differ_and_last():
    assert len(set(style.model_colours(["gpt2", *"abcdefgh"]).values())) == 9
    variant = "gpt2 · broadcast"
    assert style.model_colour(variant) == style.model_colour("gpt2")
    both = style.model_colours([variant, "gpt2"])
    assert both[variant] != both["gpt2"] == style.model_colour("gpt2")
