"""``cap_core.figure`` draws what ``cap_core.report`` says, for every kind of result."""

import shutil

import pytest
import revisions
import tiny

import cap_core
from cap_core.composition.summary import summarise_fits
from cap_core.reports.kinds import open_result
from cap_core.results.catalog import SHIPPED

pytestmark = pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")


def lines(figure, panel=1):
    axis = "x" if panel == 1 else f"x{panel}"
    return {trace.name: trace for trace in figure.data if trace.name and trace.xaxis == axis}


def headings(figure):
    return [note.text for note in figure.layout.annotations]


def copied(folder, *names):
    for name in names:
        shutil.copytree(SHIPPED / name, folder / name)
    return folder


def test_a_sweep_is_drawn_with_its_intervals_and_n():
    figure = cap_core.figure(SHIPPED / "gpt2-sp")
    rows = cap_core.report(SHIPPED / "gpt2-sp").query("protocol == 'average'")
    words = rows.query("level == 'word'")
    assert list(lines(figure)) == ["Words", "Phrases"]
    assert list(lines(figure)["Words"].y) == pytest.approx(list(words["grouped_accuracy"]))
    assert list(figure.data[0].y[:24]) == pytest.approx([*words["ci_high"], *words["ci_low"][::-1]])
    assert f"n = {words['n_tested'].iloc[0]} right answers" in headings(figure)[0]
    assert all(said in figure.layout.meta for said in ("gpt2", "max, mean, sum", "95% intervals"))


def test_a_sweep_with_controls_is_drawn_beside_them():
    folder = SHIPPED / "gpt2-blimp-controls"
    drawn, table = lines(cap_core.figure(folder)), cap_core.controls(folder)
    assert list(drawn["Deleted"].y) == pytest.approx(
        list(table.query("series == 'deleted'")["survival"])
    )
    assert "Random spans" in drawn


def test_a_column_of_a_paper_is_narrow_white_and_readable_in_grey(tmp_path):
    figure = cap_core.figure(copied(tmp_path, "gpt2-sp", "gpt2-large-sp"), column=True)
    layout = figure.layout
    assert layout.width / 96 * 2.54 == pytest.approx(8.5, abs=0.05)
    assert 7 <= layout.font.size * 72 / 96 <= 8
    assert (layout.paper_bgcolor, layout.title.text) == ("white", None)
    small, large = lines(figure)["gpt2"], lines(figure)["gpt2-large"]
    assert small.line.dash != large.line.dash
    assert small.marker.symbol != large.marker.symbol
    assert "166 (gpt2-large), 202 (gpt2)" in headings(figure)[0]
    assert small.x[-1] == large.x[-1] == 1  # the models' depths differ


def test_a_fine_tuned_model_stands_beside_its_original_on_the_same_items(tmp_path):
    figure = cap_core.figure(copied(tmp_path, "gpt2-sp", "gpt2-sp-tuned"))
    assert set(lines(figure)) == {"gpt2 · fine-tuned", "gpt2 · same items"}


def test_revisions_are_drawn_over_training_in_the_order_of_their_steps(tmp_path):
    figure = cap_core.figure(revisions.write(tmp_path), level="word")
    axis = figure.layout.xaxis2
    assert [text for _, text in sorted(zip(axis.tickvals, axis.ticktext, strict=True))] == [
        "512",
        "9k",
        "10k",
    ]
    last = "protocol == 'average' and level == 'word' and layer == 11"
    rows = [cap_core.report(tmp_path / f"step{n}").query(last).iloc[0] for n in (512, 9000, 10000)]
    assert rows[0].grouped_accuracy != rows[1].grouped_accuracy
    assert list(lines(figure, 2)["Layer 11"].y) == pytest.approx([r.grouped_accuracy for r in rows])
    [accuracy] = [t for t in figure.data if t.xaxis == "x" and t.mode == "lines+markers"]
    assert list(accuracy.y) == pytest.approx([row.baseline_accuracy for row in rows])


def test_revisions_that_name_no_step_are_not_put_in_an_order(tmp_path):
    sources = {"step512": "gpt2-sp", "0a1b2c3": "gpt2-sp"}
    figure = cap_core.figure(revisions.write(tmp_path, sources), level="word")
    assert set(lines(figure)) == {"small@step512", "small@0a1b2c3"}


def test_running_text_has_a_line_for_each_protocol_and_says_what_is_saved():
    figure, rows = cap_core.figure(SHIPPED / "gpt2-text"), cap_core.report(SHIPPED / "gpt2-text")
    mean = rows[(rows["level"] == rows["level"][0]) & (rows["protocol"] == "mean")]
    assert list(lines(figure)["Mean"].y) == pytest.approx(list(mean["log_probability_change"]))
    assert "Last token" in lines(figure)
    assert f"{mean['token_reduction'].iloc[0]:.1%}" in headings(figure)[0]


def test_probes_are_compared_at_one_layer_or_drawn_over_many():
    rows = summarise_fits(open_result(SHIPPED / "bert-layers").read("fits"))
    rows = rows.query("representation == 'avg'")
    drawn = lines(cap_core.figure(SHIPPED / "bert-layers", measure="cosine"))
    assert list(drawn["Affine"].y) == pytest.approx(list(rows.query("probe == 'aff'")["cosine"]))
    ours = lines(cap_core.figure(SHIPPED / "bert-probes"))["Ours"]
    assert ours.y[ours.x.index(min(ours.x))] == ours.y[ours.marker.symbol.index("star")] == "Affine"


def test_scores_name_their_extreme_phrases_if_those_are_stored():
    rows = cap_core.read_result(SHIPPED / "gpt2-starter")
    hardest = rows.query("representation == 'avg' and probe == 'aff'").nlargest(1, "error").iloc[0]
    points, names = cap_core.figure(SHIPPED / "gpt2-starter").data
    assert (points.x[0], names.text[0]) == (hardest.error, f"{hardest.left} {hardest.right}")
    [histogram] = cap_core.figure(SHIPPED / "gpt2-chip").data
    assert sum(histogram.y[:-1]) == pytest.approx(1)


def test_a_test_inside_a_span_has_a_panel_for_each_model(tmp_path):
    figure = cap_core.figure(copied(tmp_path, "gpt2-brackets", "smollm2-135m-brackets"))
    first, second = headings(figure)
    assert first.startswith("<b>GPT-2") and second.startswith("<b>SmolLM2-135M")


def test_groups_have_a_line_each():
    figure = cap_core.figure(SHIPPED / "gpt2-sp", by="target_in_prompt", measure="survival")
    rows = cap_core.report(SHIPPED / "gpt2-sp", by="target_in_prompt")
    rows = rows.query("level == 'word' and protocol == 'average'")
    expected = sorted(list(own) for _, own in rows.groupby("target_in_prompt")["grouped_accuracy"])
    for drawn, reported in zip(sorted(t.y for t in lines(figure).values()), expected, strict=True):
        assert list(drawn) == pytest.approx(reported)


def test_a_folder_of_several_kinds_is_one_figure(tmp_path):
    figure = cap_core.figure(copied(tmp_path, "gpt2-sp", "gpt2-chip", "bert-probes"))
    assert len(headings(figure)) == 4
    with pytest.raises(cap_core.CapError, match="take different options"):
        cap_core.figure(tmp_path, level="word")


@pytest.mark.parametrize("controls", [False, True])
def test_a_sweep_with_no_right_answer_says_what_to_draw_instead(tiny_folders, tmp_path, controls):
    items = tiny.write_items(tmp_path / "items.csv", [("dog_dog is a", "dog dog dog dog tea")])
    options = {"levels": ["word"], "controls": controls}
    cap_core.sweep(tiny_folders["gpt2"], items=items, out=tmp_path / "out", **options)
    with pytest.raises(cap_core.CapError, match="--all-items"):
        cap_core.figure(tmp_path / "out")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("nothing", {}, "holds no result"),
        ("gpt2-sp", {"measure": "margin_change"}, "survival"),
        ("gpt2-sp", {"level": "given"}, "word"),
        ("gpt2-sp", {"by": "information"}, "--information"),
        ("gpt2-sp", {"by": "colour"}, "colour"),
        ("bert-probes", {"level": "word"}, "takes no level"),
    ],
)
def test_what_cannot_be_drawn_is_explained(name, options, message):
    with pytest.raises(cap_core.CapError, match=message):
        cap_core.figure(SHIPPED / name, **options)
