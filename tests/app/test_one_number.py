"""Replication, the views that it links to and the tour all give the same numbers."""

import html
import json
import re
from collections import defaultdict
from urllib.parse import parse_qs, urlsplit

import pages
import pytest

import cap_core
from cap_core.literalness.accuracy import CHIP, NCTTI_SENTENCES, OURS, PROBE, accuracy
from cap_core.pooling.analysis.summary import estimate_in
from cap_core.replication.claims import HINDSIGHT, Figure
from cap_core.replication.tables import SHARED_RULES, read_replication
from cap_core.results.catalog import SHIPPED

CHECKED = read_replication()
CLAIMS = [*CHECKED.pooling, *CHECKED.composition]
NUMBER = re.compile(r"(?<![\d.])−?\d+\.\d+")


def figure(what):
    return next(f for f in (*(c.ours for c in CLAIMS), *CHECKED.copying) if f.what == what)


def markup(page):
    return "\n".join(part.proto.body for part in page.get("html"))


def numbers_on(page):
    """In order, from the text and from what hovering over a chart shows."""
    texts = [html.unescape(re.sub(r"<[^>]+>", " ", markup(page)))]
    texts += [part.value for part in (*page.markdown, *page.caption)]
    for chart in page.get("plotly_chart"):
        texts += [str(trace.get("hovertext")) for trace in json.loads(chart.proto.spec)["data"]]
    return [number.replace("−", "-") for number in NUMBER.findall(" ".join(texts))]


def shows(numbers, found):
    """Whether a value and its interval stand together, rounded to the digits that are shown."""

    def rounds_to(value, shown):
        return abs(value - float(shown)) <= 0.5001 * 10 ** -len(shown.partition(".")[2])

    return any(
        all(map(rounds_to, [scale * x for x in (found.value, found.low, found.high)], three))
        for scale in ((1, 100) if found.unit in ("share", "points") else (1,))
        for three in zip(numbers, numbers[1:], numbers[2:], strict=False)
    )


@pytest.mark.slow
@pytest.mark.parametrize("part", ["pooling", "composition"])
def test_each_number_links_to_a_view_that_shows_it(chip, part):
    claims = getattr(CHECKED, part)
    figures = [c.ours for claim in claims for c in (claim, claim.other) if c]
    figures += CHECKED.copying if part == "pooling" else ()
    hrefs = re.findall(r'<a href="([^"]+)"', markup(pages.run_page("replication", paper=part)))
    linked = defaultdict(list)
    for href, found in zip(hrefs, (f for f in figures if f.value is not None), strict=True):
        linked[html.unescape(href)].append(found)
    for href, wanted in linked.items():
        address = urlsplit(href)
        page = pages.run_page(address.path, **parse_qs(address.query))
        assert not pages.errors(page), href
        numbers = numbers_on(page)
        assert [found.what for found in wanted if not shows(numbers, found)] == [], href


def test_late_information_is_the_charts_own_number_and_has_both_readings():
    claim = next(c for c in CLAIMS if c.text == "Information about the answer comes late")
    page = pages.run_page("information")
    traces = json.loads(page.get("plotly_chart")[0].proto.spec)["data"]
    gain = next(trace["y"] for trace in traces if trace.get("name") == "Definitions")
    assert claim.ours.value == pytest.approx((gain[12] - gain[6]) - (gain[6] - gain[0]))
    assert claim.other.ours.value == pytest.approx((gain[12] - gain[6]) - gain[6])
    assert (claim.verdict, claim.other.verdict) == ("differs", "holds")
    assert HINDSIGHT in claim.note
    for found in (claim.ours, claim.other.ours):
        assert shows(numbers_on(page), found)
    assert "chosen after seeing the result" in pages.text(page)


def test_each_verdict_follows_from_the_rule_that_is_shown_with_it(cli):
    shown = "".join(
        pages.text(pages.run_page("replication", paper=p)) for p in ("pooling", "composition")
    )
    for rule in (*SHARED_RULES, *(claim.rule for claim in CLAIMS)):
        assert rule in shown
    for claim in (c for c in CLAIMS if c.verdict != "not run"):
        scale = 100 if claim.ours.unit in ("share", "points") else 1
        low, high = claim.ours.low * scale, claim.ours.high * scale
        if side := re.search(r"lies (above|below) (\d+)", claim.rule):
            holds = low > int(side[2]) if side[1] == "above" else high < int(side[2])
        else:
            slack = float((re.findall(r"widened by ([\d.]+)", claim.rule) or [0])[0])
            holds = (
                low - slack
                <= float(claim.paper.split()[0].strip("%").replace("−", "-"))
                <= high + slack
            )
        assert (claim.verdict == "holds") == holds, claim
        assert ("hangs on" in claim.note) == bool(
            claim.other and claim.other.verdict != claim.verdict
        )
    _, out, err = cli("replication", SHIPPED / "gpt2-sp")
    assert "widened by 0.5 points" in out
    assert all(rule in err for rule in SHARED_RULES)


def test_the_overview_and_the_tour_give_the_reports_numbers():
    ratio = figure("Error ratio (1 is chance), BERT avg")
    first = cap_core.report(SHIPPED / "gpt2-hp").query("protocol == 'average'").iloc[0]
    survive = Figure.of("", estimate_in(first, "pooled_survival"), "share")
    overview = numbers_on(pages.run_page("overview"))
    for slide, found in (("6", survive), ("10", ratio)):
        assert shows(overview, found)
        assert shows(numbers_on(pages.run_page("tour", slide=slide)), found)
    for method in (OURS, PROBE):
        rho = accuracy().result(NCTTI_SENTENCES, method).value
        assert f"ρ = {rho:.2f}" in pages.text(pages.run_page("tour", slide="11"))
    probe = accuracy().result(CHIP, PROBE)
    assert probe.value == pytest.approx(figure("ρ with CHIP's ratings, RoBERTa cls").value)
    last = pages.text(pages.run_page("tour", slide="12"))
    assert f"{sum(claim.verdict == 'holds' for claim in CLAIMS)} hold" in last
    assert f"{sum(HINDSIGHT in claim.note for claim in CLAIMS)} verdicts hang on" in last
