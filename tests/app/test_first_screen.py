"""The overview's cards, the tour's arrows, and Replication's squares."""

import json
import re

import pages
import pytest

import cap_core
from app.widgets.diagram import phrase_ends
from app.widgets.small_charts import Bar, bars
from cap_core.inside.results import Merges
from cap_core.replication.claims import HINDSIGHT
from cap_core.replication.tables import read_replication
from cap_core.results.catalog import SHIPPED


def markup(page):
    return "".join(part.proto.body for part in page.get("html"))


def test_the_overviews_curves_are_the_reports_and_its_links_open():
    page = pages.run_page("overview", layer="nan")
    assert not pages.errors(page)
    reports = (cap_core.report(SHIPPED / f"gpt2-{task}") for task in ("idm", "hp"))
    curves = (rows.query("level == 'word' and protocol == 'average'") for rows in reports)
    expected = [f"{share:.1%}" for rows in curves for share in rows["pooled_survival"]]
    assert re.findall(r'<i style="left:[^;]+;bottom:([^"]+)"', markup(page)) == expected
    assert set(re.findall(r'href="(\w+)', markup(page))) <= set(pages.PATHS)


def test_the_overview_counts_only_the_definitions_that_had_something_to_pool():
    rows = cap_core.read_result(SHIPPED / "gpt2-idm").query("level == 'word' and layer == 0")
    pooled = rows[rows["length_after"] < rows["length_before"]]
    said = pages.text(pages.run_page("overview"))
    assert f"a word to merge, {pooled['correct'].mean():.1%}" in said
    assert f"n = {pooled['item'].nunique()})" in said


@pytest.mark.parametrize("slide", ["6", "8", "10", "11"])
def test_a_slides_arrows_point_at_the_numbers_that_its_sentence_cites(slide):
    page = pages.run_page("tour", slide=slide)
    figure = json.loads(page.get("plotly_chart")[0].proto.spec)
    notes = [note for note in figure["layout"]["annotations"] if "arrowhead" in note]
    arrows = {note["text"]: (note["x"], note["y"]) for note in notes}
    assert set(arrows) == set(re.findall("<b>.*?</b>", markup(page)))
    points = [
        point
        for trace in figure["data"]
        if "markers" in trace.get("mode", "")
        for row, (x, y) in enumerate(zip(trace["x"], trace["y"], strict=True))
        for point in ((x, y), (x, row))  # a category is known by its name or its row
    ]
    assert all(arrow in points for arrow in arrows.values())


def test_a_bar_starts_at_zero_on_a_scale_that_holds_its_interval():
    drawn = bars([Bar("<a>", -0.125, -0.25, 0.5)], ("0", "1"))
    places = [tuple(map(float, found)) for found in re.findall(r"left:(\S+)%;width:(\S+)%", drawn)]
    assert places == [(10, 10), (0, 60)]
    assert "<a>" not in drawn


@pytest.mark.parametrize("numbers", ["true", "false"])
def test_replication_has_a_square_for_each_check_and_marks_hindsight(numbers):
    drawn = markup(pages.run_page("replication", numbers=numbers))
    squares = re.findall(r'<i class="([^"]+)" title=', drawn)
    assert [("holds" in cls, "hindsight" in cls) for cls in squares] == [
        (claim.verdict == "holds", HINDSIGHT in claim.note) for claim in read_replication().pooling
    ]
    assert (' open="' in drawn) == (numbers == "true")


def test_a_full_stop_is_read_only_when_it_is_chosen():
    merges = Merges(model="m", n_layers=9, tokens=("red", " tape", "."), layers=(2, 5))
    assert phrase_ends(merges, None) == [8]
    assert phrase_ends(merges, (0, 9)) == [9, 8]
