"""What Replication says of the four tests follows from their numbers."""

import json

import pages
import pytest

import cap_core
from cap_core.replication.finding_sentences import conclusions, headline
from cap_core.replication.findings import about
from cap_core.replication.tables import read_replication
from cap_core.results.catalog import SHIPPED

FINDINGS = read_replication().findings


def with_intervals(finding, low, high):
    points = [point.model_copy(update={"low": low, "high": high}) for point in finding.points]
    return finding.model_copy(update={"points": tuple(points)})


def test_a_headline_gives_each_model_its_own_answer():
    first, second, third = about(FINDINGS, "brackets")
    changed = [with_intervals(*each) for each in ((first, -2, -1), (second, -1, 1), (third, 1, 2))]
    expected = f": yes in {third.model}, no in {first.model}, unclear in {second.model}."
    assert headline(changed, "brackets").endswith(expected)


def test_a_model_that_cannot_be_read_is_named_and_not_counted():
    assert "GPT-2" not in [finding.model for finding in about(FINDINGS, "entries")]
    assert "GPT-2 cannot be read" in headline(FINDINGS, "entries")


def test_unclear_numbers_say_nothing_against_the_paper():
    unclear = [with_intervals(finding, -99, 99) for finding in FINDINGS]
    assert any(title.startswith("Against") for title, _ in conclusions(FINDINGS))
    assert not any(title.startswith("Against") for title, _ in conclusions(unclear))


def test_the_page_draws_what_report_gives():
    page = pages.run_page("replication", paper="inside")
    assert not pages.errors(page)
    charts = [json.loads(chart.proto.spec)["data"] for chart in page.get("plotly_chart")]
    assert len(charts) == 4
    report = cap_core.report(SHIPPED / "smollm2-135m-entries").dropna(subset="layer")
    expected = report.query("measure == 'gain' and protocol == 'mean'")
    drawn = next(trace for trace in charts[2] if trace.get("name") == "Mean")
    assert drawn["x"] == list(expected["layer"])
    assert drawn["y"] == pytest.approx(list(expected["value"]))
