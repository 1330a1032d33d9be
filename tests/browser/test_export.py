"""The exported page in a browser, and the app's button that makes it."""

import re
from zipfile import ZipFile

from playwright.sync_api import expect
from studies import HOSTILE, write_study

import cap_core
from cap_core.figures.export.files import FILES


def test_the_page_draws_offline_and_its_text_stays_text(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", str(tmp_path / "no-chrome"))
    report, *_ = cap_core.export(write_study(tmp_path), tmp_path / "paper", by="kind")
    events = []
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.on("request", lambda request: events.append(request.url))
        page.on("console", lambda line: line.type != "error" or events.append(line.text))
        page.on("pageerror", events.append)
        page.goto(report.as_uri())
        expect(page.locator("#chart-1 .scatterlayer .trace").first).to_be_visible()
        expect(page.locator("table.numbers")).to_contain_text(HOSTILE)
        expect(page.locator(".items mark").first).to_have_text(re.compile(r"^\w+ \w+$"))
        expect(page.locator("img, table b")).to_have_count(0)

        shown = page.locator(".items tbody tr:visible")
        expect(shown).to_have_count(120)
        page.get_by_role("searchbox").fill("onerror")
        expect(shown).to_have_count(60)
    assert events == [report.as_uri()]


def test_the_button_gives_a_visitor_every_file(visit):
    page = visit("controls", headers={"X-Forwarded-For": "203.0.113.9"})
    with page.expect_download() as download:
        page.get_by_role("button", name="Export for a paper").click()
    with ZipFile(download.value.path()) as archive:
        assert tuple(archive.namelist()) == FILES
