import re
from itertools import combinations

import pandas as pd
import pytest
import tiny
from playwright.sync_api import expect
from served import CHART, box_of, click_point, settle

import cap_core
from cap_core.results.catalog import SHIPPED

AWKWARD = "$5 or $6 a:b *x* :smile: <s>"


def reported(task, level, layer, protocol="average", **options):
    table = cap_core.report(SHIPPED / f"gpt2-{task}", **options)
    rows = table[(table.level == level) & (table.layer == layer) & (table.protocol == protocol)]
    return rows.iloc[0]


@pytest.mark.slow
def test_from_a_point_to_an_item_to_the_live_page(visit):
    page = visit("curves", levels="word")
    expect(page.locator(f"{CHART} .subplot")).to_have_count(3)
    click_point(page, chart=0, line=3, point=9)  # each panel has ours, the paper's, and labels
    page.wait_for_url(re.compile("layer=9"))
    settle(page)
    page.get_by_text("Click a point").click()
    page.wait_for_url(re.compile(r"\?levels=\w+$"))  # shutting the list forgets its point
    settle(page)
    click_point(page, chart=0, line=6, point=10)
    expect(page.get_by_role("combobox", name="Curve")).to_have_value(
        "Hypernyms · Words · Average · gpt2"
    )
    expect(page.locator(".items a").first).to_have_attribute("href", re.compile("layer=10"))

    page.get_by_label("Search").fill("_FISH")
    page.keyboard.press("Enter")
    expect(page.get_by_text("match the search")).to_be_visible()
    settle(page)
    shown = page.locator(".items tbody").inner_text()
    assert all("_fish" in line for line in shown.strip().splitlines())
    page.reload()
    settle(page)
    assert page.locator(".items tbody").inner_text() == shown

    row = page.locator(".items tbody tr").first
    prompt, wrong = row.locator(".prompt").inner_text(), row.locator(".lost").first.text_content()
    row.get_by_role("link").click()
    expect(page.locator(".verdict")).to_contain_text("The answer breaks")
    expect(page.locator(".chip").first).to_be_visible()
    assert "".join(page.locator(".chip").all_text_contents()) == prompt
    assert page.locator(".after .token").first.text_content().startswith(wrong)


def test_charts_show_and_export_the_reported_numbers(visit):
    page = visit("curves", tasks="sp", levels="word", protocols="max")
    row = reported("sp", "word", 11, "max")
    lines = page.locator(CHART).evaluate("chart => chart.data.map(trace => trace.y)")
    band, curve, paper = lines[:3]
    assert (band[11], curve[11], band[12]) == (row.ci_high, row.grouped_accuracy, row.ci_low)
    assert paper[-1] == pytest.approx(1 - 0.0673)
    expect(page.locator(CHART)).to_contain_text("Paper")
    page.get_by_text("Drops, beside the paper’s").click()
    expect(page.locator(".drops")).to_contain_text(f"{row['drop']:.1%}")
    expect(page.locator(".drops")).to_contain_text("6.73%")

    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").first.click()
    assert pd.read_csv(download.value.path())["survival"][11] == pytest.approx(curve[11])
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").press("Enter")
    picture = download.value.path().read_text(encoding="utf-8")
    assert all(
        text in picture for text in ("Answers that survive", "Words", "Paper", "Pooling: max")
    )

    page.get_by_text("Relative depth", exact=True).click()
    expect(page.locator(f"{CHART} .xtitle")).to_have_text("Relative depth of pooling")
    page.get_by_role("radio", name="No", exact=True).click()
    others = reported("sp", "word", 11, by="target_in_prompt")
    expect(page.locator(CHART)).to_contain_text(f"n = {others.n_correct} right answers")
    expect(page.locator(CHART)).not_to_contain_text("Paper")
    expect(page.locator(".drops")).to_contain_text(f"n = {others.n_correct}")
    assert {"drops=true", "relative=true", "copied=no"} <= set(re.split("[?&]", page.url))


@pytest.mark.slow
def test_a_users_results_appear_beside_the_shipped_ones(visit, own_server, tmp_path):
    rows = [(f"{AWKWARD}\n\nThe Eiffel Tower stands in the city of", "Paris")]
    results = own_server.home / "results"
    for name, items in (("<b>$x$ *y*", rows), ("none", [("a dog is a", "tea")])):
        file = tiny.write_items(tmp_path / f"{name}.csv", items)
        cap_core.sweep("openai-community/gpt2", items=file, layers=[11], out=results / name)
    (results / "broken").mkdir()
    (results / "broken" / "manifest.json").write_text("[]")

    tasks = ["<b>$x$ *y*.csv", "none.csv"]
    page = visit("curves", at=own_server.address, tasks=tasks, point="true")
    expect(page.locator(f"{CHART} .gtitle")).to_contain_text("gpt2 · start token")
    expect(page.locator(f"{CHART} .annotation")).to_contain_text("<b>$x$ *y*.csv")
    expect(page.get_by_text("none.csv · gpt2: undefined")).to_be_visible()
    expect(page.get_by_text("manifest.json is damaged")).to_be_visible()
    assert page.locator(".items .prompt").inner_text() == rows[0][0]


@pytest.mark.parametrize(
    "path",
    [
        *("", "curves", "live", "controls", "information", "replication", "items"),
        *("probes", "types", "sentence", "score", "people", "try", "tour", "studies"),
    ],
)
@pytest.mark.slow
def test_every_page_opens_with_no_error_and_fits_a_phone(visit, path):
    main = visit(path, width=390).get_by_test_id("stMain")
    assert main.locator(".notice.error").all_inner_texts() == []
    assert main.evaluate("main => main.scrollWidth <= main.clientWidth")
    if path in ("curves", "information", "probes", "types", "sentence"):
        assert box_of(main.locator(f"{CHART}, .scored").first)["y"] < 550


def test_panels_stack_when_the_window_narrows_and_no_text_is_cut_off_or_covered(visit):
    page = visit("curves", width=1280, models=["gpt2-hp", "smollm2-hp"])
    columns = """count => new Set([...document.querySelectorAll(".js-plotly-plot .nsewdrag")]
      .map(plot => plot.getAttribute("x"))).size === count"""
    for width, n_columns in ((1280, 3), (390, 1)):
        page.set_viewport_size({"width": width, "height": 1000})
        page.wait_for_function(columns, arg=n_columns)
        settle(page)
        frame = box_of(page.locator(CHART))
        boxes = page.locator(f"{CHART} text:not(:empty)").evaluate_all(
            "texts => texts.map(text => ({...text.getBoundingClientRect().toJSON(), "
            "text: text.textContent}))"
        )
        assert any("SmolLM2" in box["text"] for box in boxes)
        for box in boxes:
            assert frame["x"] - 1 <= box["left"] < box["right"] <= frame["x"] + frame["width"] + 1
        for one, other in combinations(boxes, 2):
            across = min(one["right"], other["right"]) - max(one["left"], other["left"])
            down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
            assert min(across, down) < 2, (one["text"], other["text"])


def test_on_a_phone_a_button_leads_to_the_controls_under_the_charts(visit):
    page = visit("curves", width=390)
    levels = page.get_by_role("button", name="Phrases", exact=True)
    expect(levels).not_to_be_in_viewport()
    page.get_by_role("button", name="More choices").click()
    expect(levels).to_be_in_viewport()
