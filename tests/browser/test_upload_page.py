"""Your items: roles, joints, warnings, and a file that is edited and uploaded again."""

import re

import pytest
from playwright.sync_api import expect
from served import CHART, choose, settle, upload

from cap_core.reports.kinds import open_result

FIRST = "question,good\nThe Eiffel Tower stands in the city of,Paris\nI don,'t\n"
SECOND = FIRST + "The Golden Gate Bridge is in San,Francisco\n我喜欢吃苹果,。\n"


@pytest.mark.slow
def test_an_edited_upload_is_another_sweep(visit, own_server):
    links = []
    address, home = own_server
    page = visit("items", at=address)
    count = page.locator("p.lead")
    for text, n_items in ((FIRST, 2), (SECOND, 4)):
        file = {"name": "items.csv", "mimeType": "text/csv", "buffer": text.encode()}
        upload(page, "table of prompts", file)
        expect(page.get_by_text("Choose the column of the prompt and")).to_be_visible()
        for role, name in (("Prompt column", "question"), ("Target column", "good")):
            settle(page)
            choose(page, role, name)
        expect(page.locator(".prompt").nth(1)).to_have_text("I don't")
        settle(page)
        page.get_by_role("button", name="Run the sweep").click()
        expect(count).to_contain_text(f"of {n_items} items", timeout=120_000)
        settle(page)
        links.append(page.get_by_role("link", name="See each item").get_attribute("href"))
    expect(page.get_by_text("written without spaces").first).to_be_visible()
    settle(page)
    choose(page, "Your sweeps (2)", re.compile(r"^items\.csv ·"))
    expect(count).to_contain_text("of 2 items")
    settle(page)
    page.goto(f"{address}/tour")
    page.go_back()
    expect(count).to_contain_text("of 2 items")
    expect(page.locator(".prompt")).to_have_count(4)
    expect(page.get_by_role("button", name="Run the sweep")).to_be_disabled()

    assert links[0] != links[1]
    page.goto(f"{address}/{links[0]}")
    expect(page.locator(CHART).first).to_contain_text("items.csv")
    expect(page.locator(CHART).first).to_be_visible()
    expect(page.get_by_text("Golden Gate")).to_have_count(0)
    manifests = [open_result(path).manifest for path in (home / "results").iterdir()]
    kept = {m.counts.scored: (home / m.settings.items).read_text("utf-8") for m in manifests}
    assert kept == {2: FIRST, 4: SECOND}
    assert all("--columns prompt=question,target=good" in m.command for m in manifests)
