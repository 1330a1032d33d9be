"""Which curves share a panel, and how they are told apart."""

from dataclasses import replace

import pytest

from cap_core.figures.curve_data import curves_in, curves_table
from cap_core.figures.curves import CurveView, curves_drawing, curves_figure
from cap_core.pooling.analysis.loaded_sweep import open_sweep
from cap_core.pooling.analysis.stored_summary import stored_summary
from cap_core.results.catalog import SHIPPED


def curves(*names, protocols=("average",)):
    found = []
    for sweep in (open_sweep(SHIPPED / name) for name in names):
        found += curves_in(sweep, stored_summary(sweep.entry.folder).by_copying[None])
    return [curve for curve in found if curve.protocol in protocols and "random" not in curve.level]


def test_two_models_meet_in_a_panel_for_each_task_and_level():
    both = curves("gpt2-sp", "gpt2-hp", "pythia-160m-sp", "pythia-160m-hp")
    panels = curves_drawing(both, CurveView(paper=False)).panels
    assert [panel.title for panel in panels] == [
        "Synonyms · Words",
        "Hypernyms · Words",
        "Synonyms · Phrases",
        "Hypernyms · Phrases",
    ]
    assert {len(panel.lines) for panel in panels} == {2}
    [alone] = curves_drawing(curves("gpt2-hp"), CurveView(paper=False)).panels
    words, phrases = (line.look for line in alone.lines)
    assert words.colour == phrases.colour == panels[0].lines[0].look.colour
    assert words.marker != phrases.marker


@pytest.mark.parametrize("protocols", [["max"], ["max", "mean"], ["max", "mean", "sum", "average"]])
def test_every_point_reports_its_own_curve_and_layer(protocols):
    drawn = curves("gpt2-sp", "gpt2-large-sp", protocols=protocols)
    figure = curves_figure(drawn, relative=True)
    seen = set()
    for line in (trace for trace in figure.data if trace.mode == "lines+markers"):
        for (index, layer), y in zip(line.customdata, line.y, strict=True):
            assert y == drawn[index].points.set_index("layer")["grouped_accuracy"][layer]
            seen.add(index)
    assert seen == set(range(len(drawn)))


def test_the_papers_value_is_saved_at_a_layer_that_we_did_not_run():
    curve = curves("gpt2-sp")[0]
    table = curves_table([replace(curve, points=curve.points[:2])]).set_index("layer")
    assert list(table["paper_survival"].dropna().index) == [0, 3, 8, 11]
    assert list(table["survival"].dropna().index) == [0, 1]
