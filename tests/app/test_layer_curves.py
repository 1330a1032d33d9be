"""Layer curves: sites share an axis, and each chart says which items it is of."""

import json

import pages
import pytest
import revisions
import tiny

import cap_core
from cap_core.results.catalog import SHIPPED

pytestmark = pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")


def drawn(page):
    """The first chart's lines, each from x to y, and its layout."""
    figure = json.loads(page.get("plotly_chart")[0].proto.spec)
    lines = [trace for trace in figure["data"] if "name" in trace]
    return [dict(zip(line["x"], line["y"], strict=True)) for line in lines], figure["layout"]


@pytest.fixture
def own_sweep(tiny_folders, tmp_path, monkeypatch):
    monkeypatch.setenv("CAP_HOME", str(tmp_path))

    def sweep(name, rows, model=tiny_folders["gpt2"], **settings):
        items = tiny.write_items(tmp_path / "items.csv", rows)
        cap_core.sweep(model, items=items, out=tmp_path / "results" / name, **settings)
        return {"models": f"my/{name}", "tasks": "items.csv", "levels": "word"}

    return sweep


@pytest.mark.parametrize("relative", ["false", "true"])
def test_equal_runs_of_two_sites_are_drawn_at_one_place(own_sweep, saved, relative):
    rows = [(f"{word}_{word} is a", "dog") for word in tiny.WORDS]
    asked = own_sweep("stream", rows, protocols=["mean"], all_items=True)
    own_sweep("site", rows, protocols=["mean"], all_items=True, site="mlp-output")
    asked |= {"models": ["my/stream", "my/site"], "protocols": "mean", "relative": relative}
    page = pages.run_page("curves", measure="log_probability_change", **asked)
    lines, layout = drawn(page)
    stream, site = sorted(lines, key=min)
    shared = stream.keys() & site.keys()
    assert len(shared) == len(stream) - 1 > 0
    assert [site[x] for x in shared] == pytest.approx([stream[x] for x in shared], abs=1e-3)
    assert site[min(site)] != pytest.approx(stream[0], abs=1e-3)
    assert layout["xaxis"]["range"][1] > max(site)
    assert f"n = {len(rows)} answers, right or wrong" in layout["annotations"][0]["text"]

    table, why = saved("curves.csv"), "after its whole block has read the separate tokens"
    assert why in pages.text(page)
    assert why in table["view"][0]
    depth = "relative_depth" if relative == "true" else "unpooled_blocks"
    assert sorted(table[depth]) == pytest.approx(sorted([*stream, *site]))


def test_an_own_item_with_nothing_to_pool_is_no_survivor(own_sweep, gpt2):
    rows = [
        ("The Eiffel Tower stands in the city of", "Paris"),  # which breaks at layer 1
        ("The capital of the United", "States"),
    ]
    page = pages.run_page("curves", **own_sweep("two", rows, gpt2, layers=[1]))
    [line], layout = drawn(page)
    assert line == {1: 0}
    assert "n = 1 pooled right answers" in layout["annotations"][0]["text"]
    assert "of 2 right answers, 1 had nothing to pool. Such items are not" in pages.text(page)


def test_the_papers_tasks_can_be_shown_without_the_items_that_had_nothing_to_pool(saved):
    rows = cap_core.read_result(SHIPPED / "gpt2-idm")
    rows = rows.query("level == 'word' and protocol == 'mean' and length_after < length_before")
    asked = {"tasks": "idm", "levels": "word", "protocols": "mean"}
    page = pages.run_page("curves", measure="pooled_survival", **asked)
    [line], _ = drawn(page)
    assert line == pytest.approx(rows.groupby("layer")["correct"].mean().to_dict())
    assert set(saved("curves.csv")["n_pooled"]) == {rows["item"].nunique()}
    assert "paper_survival" not in saved("curves.csv")


def test_revisions_of_one_model_are_drawn_over_training(tmp_path, monkeypatch):
    monkeypatch.setenv("CAP_HOME", str(tmp_path))
    revisions.write(tmp_path / "results", {"step512": "gpt2-sp", "step64": "gpt2-sp"})
    asked = {"models": ["my/step512", "my/step64"], "tasks": "sp"}
    _, layout = drawn(pages.run_page("curves", **asked))
    assert sorted(layout["xaxis"]["ticktext"]) == ["512", "64"]
    lines, _ = drawn(pages.run_page("curves", training="false", paper="false", **asked))
    assert [list(line) for line in lines] == [list(range(12))] * 4


def test_running_text_is_shown_with_its_reports_numbers(saved):
    page = pages.run_page("curves", text="true", texts="gpt2-text")
    assert "this is no perplexity" in pages.text(page)
    expected = cap_core.report(SHIPPED / "gpt2-text")["log_probability_change"]
    assert list(saved("running-text.csv")["log_probability_change"]) == pytest.approx(
        list(expected)
    )


def test_a_table_brings_its_model_and_a_model_its_tables(own_sweep):
    asked = own_sweep("mine", [(f"{word}_{word} is a", "dog") for word in tiny.WORDS])
    assert "items.csv" not in pages.chosen(pages.run_page("curves"), "tasks")
    page = pages.run_page("curves", models=asked["models"])
    assert pages.chosen(page, "tasks") == ["items.csv"]
    assert pages.chosen(pages.run_page("curves", tasks="items.csv"), "models") == ["my/mine"]
    [model] = page.multiselect(pages.key(page, "models")).options[-1:]
    said = f"no curve for “items.csv”. Under Models, these have one: {model}."
    assert said in pages.text(pages.run_page("curves", models="gpt2-hp", tasks="items.csv"))
