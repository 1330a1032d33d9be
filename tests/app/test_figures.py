from dataclasses import replace

from app.data import shipped
from app.data.curves import curves_of
from app.figures.curves import curves_figure
from app.figures.style import PROTOCOL_COLOURS
from app.parts.markup import tag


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
    assert curves_figure([first], title="").data[1].line.color == PROTOCOL_COLOURS["max"]

    lines = curves_figure([first, second], title="", relative=True, bands=False).data
    assert [line.x[-1] for line in lines] == [1, 0.5]
    assert lines[1].name == "Words · &lt;s&gt;"
    assert lines[0].marker.symbol != lines[1].marker.symbol


def test_only_our_own_markup_is_markup():
    built = tag("p", "<i>&", tag("b", ["x", "<"]), title='"><')
    assert built == '<p title="&quot;&gt;&lt;">&lt;i&gt;&amp;<b>x&lt;</b></p>'
