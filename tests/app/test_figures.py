from dataclasses import replace

import cap_core
from app.figures.curves import Curve, curves_figure
from app.figures.style import PROTOCOL_COLOURS
from app.parts.markup import tag
from cap_core.analysis.papers import paper_drops
from cap_core.results.catalog import SHIPPED


def test_models_of_different_depth_share_a_relative_axis():
    points = cap_core.report(SHIPPED / "gpt2-sp").query("level == 'word' and protocol == 'max'")
    first = Curve("gpt2", "sp", "word", "max", 12, points, paper_drops("none", 12))
    second = replace(first, model="<s>", n_layers=23)
    assert curves_figure([first], title="").data[1].line.color == PROTOCOL_COLOURS["max"]

    lines = curves_figure([first, second], title="", relative=True, bands=False).data
    assert [line.x[-1] for line in lines] == [1, 0.5]
    assert lines[1].name == "Words · &lt;s&gt;"
    assert lines[0].marker.symbol != lines[1].marker.symbol


def test_only_our_own_markup_is_markup():
    built = tag("p", "<i>&", tag("b", ["x", "<"]), title='"><')
    assert built == '<p title="&quot;&gt;&lt;">&lt;i&gt;&amp;<b>x&lt;</b></p>'
