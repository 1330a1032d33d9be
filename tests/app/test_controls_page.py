"""The charts of the page Controls cover the same items, and the same runs, as its numbers."""

import json

import pages
import pytest
from planted import matched_items, planted_sweep

import cap_core
from cap_core.results.catalog import SHIPPED


def test_only_the_items_whose_spans_differ_are_in_the_chart_and_the_difference(saved):
    curves = {"first": "gpt2-hp-controls.word.mean", "second": "gpt2-hp-controls.random.mean"}
    page = pages.run_page("controls", view="two", moved="true", **curves)
    rows = cap_core.read_result(SHIPPED / "gpt2-hp-controls")
    rows = rows.query("protocol == 'mean' and layer == 9 and level in ('word', 'random')")
    by_item = rows.pivot(index="item", columns="level")
    differ = by_item[by_item["span_sizes", "word"] != by_item["span_sizes", "random"]]
    assert 0 < len(differ) < len(by_item)

    drawn = saved("two-curves.csv").query("layer == 9").set_index("level")
    assert list(drawn["n_tested"]) == [len(differ)] * 2
    assert drawn["survival"].to_dict() == pytest.approx(differ["correct"].mean().to_dict())
    assert f"n = {len(differ):,}" in pages.text(page)


def test_a_feed_forward_site_is_drawn_on_the_equal_run_of_the_residual_stream():
    page = pages.run_page("controls", task="hp", protocol="mean", beside="gpt2-hp-mlp-output")
    figure = json.loads(page.get("plotly_chart")[0].proto.spec)
    stream, site = (trace for trace in figure["data"] if trace.get("hovertext"))
    assert site["x"]
    on_stream = dict(zip(stream["x"], stream["y"], strict=True))
    assert site["y"] == pytest.approx([on_stream[x] for x in site["x"]], abs=0.005)
    assert f"layer {site['x'][0] - 1:.0f}<" in site["hovertext"][0]
    assert "one layer later" in pages.text(page)


def test_a_tables_groups_are_drawn_and_tested_as_the_command_does(saved, tmp_path, monkeypatch):
    monkeypatch.setenv("CAP_HOME", str(tmp_path))
    items = matched_items()
    out = planted_sweep(tmp_path / "results" / "mine", items, 3 * (items["kind"] == "literal"), 5)
    expected = cap_core.controls(out, by="kind")
    link = {"model": "my/mine", "task": "idioms.csv"}

    page = pages.run_page("controls", groups="true", **link)
    assert (pages.chosen(page, "split"), pages.chosen(page, "paired_by")) == ("kind", "pair")
    assert all(text in pages.text(page) for text in expected.attrs["findings"])
    assert list(saved("controls.csv")["survival"]) == pytest.approx(list(expected["survival"]))
    overall = saved("group-tests.csv").query("layer == 'All'").iloc[0]
    assert overall["p_holm"] == pytest.approx(expected.attrs["contrasts"][0]["p_holm"])

    merged = pages.run_page("controls", split="none", **link)
    assert "group" not in saved("controls.csv")
    assert "“idiom”: Pooling breaks" in pages.text(merged)
