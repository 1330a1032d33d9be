from dataclasses import replace

import plotly.graph_objects as go
import pytest

from app.data import shipped
from app.data.curves import curves_of, curves_table
from app.widgets.markup import tag
from cap_core.figures.curves import curves_figure
from cap_core.figures.direct_labels import Marks, names_trace
from cap_core.figures.style import model_colours


def curves(*names, protocols=("average",)):
    found = (curve for name in names for curve in curves_of(shipped.sweep(name)))
    return [curve for curve in found if curve.protocol in protocols]


def names_in(figure):
    return {text.partition("</span> ")[2].strip() for text in figure.data[-1].text}


def test_a_panel_of_one_model_is_named_and_keeps_its_colour():
    both = curves_figure(curves("gpt2-sp", "gpt2-large-sp"), title="")
    [colour] = {line.line.color for line in both.data if "large" in (line.name or "")}
    alone = curves_figure(curves("gpt2-large-hp"), title="Hypernyms")
    assert alone.layout.title.text == "Hypernyms · gpt2-large"
    words, phrases = (line for line in alone.data if line.name)
    assert words.line.color == phrases.line.color == colour != both.data[1].line.color
    assert words.marker.symbol != phrases.marker.symbol
    assert names_in(alone) == {"Words", "Phrases", "Paper, words", "Paper, phrases"}
    assert len(set(model_colours(["gpt2", *"abcdefgh"]).values())) == 9
    variant, others = "gpt2 · broadcast", ["pythia-160m", "gpt2-medium", "flan-t5-base"]
    assert model_colours([variant])[variant] == model_colours(["gpt2"])["gpt2"]
    assert (
        model_colours(["gpt2", variant])[variant] not in model_colours(["gpt2", *others]).values()
    )


@pytest.mark.parametrize(
    ("protocols", "options"),
    [
        (["max"], {"measure": "log_probability_change"}),
        (["max", "mean"], {"relative": True}),
        (["max", "mean", "sum", "average"], {}),
    ],
)
def test_plotly_accepts_what_is_drawn_unchecked(protocols, options):
    drawn = curves("gpt2-sp", protocols=protocols)
    figure = curves_figure(drawn, title="", marked=(drawn[0], 3), **options)
    assert figure.to_dict()["layout"].get("template") is None
    assert go.Figure(figure.to_dict()).to_dict()["data"] == figure.to_dict()["data"]
    assert figure.layout.showlegend == (len(protocols) == 4)
    assert any("hrases" in name for name in names_in(figure))


def test_names_of_close_lines_go_to_their_own_sides():
    lines = [Marks([0, 1], [0.52, 0.52], "Upper"), Marks([0, 1], [0.5, 0.5], "Lower")]
    trace = names_trace([*lines, Marks([0], [float("nan")], "Undefined")], (0, 1), (0, 1), 300)
    assert [place.split()[0] for place in trace["textposition"]] == ["top", "bottom"]
    assert trace["y"][0] > 0.52 > 0.5 > trace["y"][1]
    between = [*lines, Marks([0, 1], [0.48, 0.48])]
    [clear] = names_trace(between, (0, 1), (0, 1), 300, only_clear=True)["text"]
    assert "Upper" in clear


def test_the_papers_value_is_saved_at_a_layer_that_we_did_not_run():
    curve = curves("gpt2-sp")[0]
    table = curves_table([replace(curve, points=curve.points[:2])]).set_index("layer")
    assert list(table["paper_survival"].dropna().index) == [0, 3, 8, 11]
    assert list(table["survival"].dropna().index) == [0, 1]


def test_models_of_different_depth_share_a_relative_axis():
    sweep = shipped.sweep("gpt2-sp")
    [first] = (c for c in curves_of(sweep) if (c.level, c.protocol) == ("word", "max"))
    first = replace(first, paper=first.paper[:0])
    model = sweep.manifest.model.model_copy(update={"n_layers": 23})
    folder = replace(
        sweep.entry.folder, manifest=sweep.manifest.model_copy(update={"model": model})
    )
    deeper = replace(sweep, entry=replace(sweep.entry, folder=folder, label="<s>"), model_id="deep")
    second = replace(first, sweep=deeper)

    lines = curves_figure([first, second], title="", relative=True, bands=False).data[:2]
    assert [line.x[-1] for line in lines] == [1, 0.5]
    assert lines[1].name == "&lt;s&gt;"
    assert lines[0].marker.symbol != lines[1].marker.symbol


def test_only_our_own_markup_is_markup():
    built = tag("p", "<i>&", tag("b", ["x", "<"]), title='"><')
    assert built == '<p title="&quot;&gt;&lt;">&lt;i&gt;&amp;<b>x&lt;</b></p>'
