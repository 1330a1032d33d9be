"""People and models, and Try it. Uploaded ratings here are simulated."""

import json

import pytest
from playwright.sync_api import expect
from rating_page import type_keys
from served import CHART, choose, open_menu_page, plotted, upload

import cap_core
from cap_core.study import tryouts
from cap_core.study.storage.database import open_database

N_TESTS = 3
"""The charts of our score's tests, which come first."""


def test_try_it_remembers_its_visitor(visit, chip):
    page = visit("try")
    phrase = page.locator(".rating .phrase")
    seen = []
    for key in "12312":
        seen.append(phrase.text_content())
        type_keys(page, key, "Enter")
        expect(page.locator(".reveal .heading")).to_have_text(seen[-1])
        expect(phrase).not_to_have_text(seen[-1])
    expect(page.locator(".reveal")).to_contain_text("CHIP’s raters")
    expect(page.locator(".so-far")).to_contain_text("Over your 5 ratings")
    waiting = phrase.text_content()
    open_menu_page(page, "Studies")
    expect(page.get_by_text("CAP_ADMIN_PASSWORD")).to_be_visible()
    page.reload()
    open_menu_page(page, "Is it an idiom?", "Try it")
    expect(phrase).to_have_text(waiting)
    assert list(tryouts.tried(open_database())["phrase"]) == seen


def test_people_against_models(visit, chip, cli):
    page = visit("people")
    expect(page.locator(".figures").first).to_contain_text("0.6633")
    scores = json.loads(cli("chip", "--probes", "aff", "--json")[1])["scores"]
    ours, paper = plotted(page, N_TESTS)
    assert ours["x"][:2] == pytest.approx([row["spearman"] for row in scores])
    assert (len(ours["x"]), paper["x"][1]) == (6, 0.1283)
    others, idioms = plotted(page, N_TESTS + 1)
    assert len(others["x"]) + len(idioms["x"]) == 878
    assert {others["type"], idioms["type"]} == {"scatter"}  # SVG, so any number of them show
    assert "gravy train" in "".join(idioms["hovertext"])
    expect(page.locator(".compact tbody tr")).to_have_count(12)
    page.get_by_text("Show our score instead").click()
    expect(page.locator(CHART).nth(N_TESTS + 1)).to_contain_text("Our score")


def test_without_chip_the_page_offers_it_and_shows_the_starter_set(visit, bare_server):
    page = visit("people", at=bare_server.address)
    expect(page.get_by_role("button", name="Fetch CHIP")).to_be_visible()
    assert [len(trace["y"]) for trace in plotted(page, N_TESTS)] == [60, 20]


def test_an_upload_is_asked_about_its_sentences_and_outlasts_a_visit_elsewhere(visit, tmp_path):
    rows = [
        ("red tape", "The permit was held up by red tape for a year.", 1),
        ("red tape", "She sealed the box with red tape and string.", 5),
        ("night owl", "Tom is a night owl who works until dawn.", 2),
    ]
    file = tmp_path / "simulated.csv"
    file.write_text("phrase,Context,mean\n" + "".join(f"{a},{b},{c}\n" for a, b, c in rows))
    page = visit("people", data="starter", own="true")
    upload(page, "A table of phrases", file)
    expect(page.get_by_text("hold the sentence?")).to_be_visible()
    choose(page, "Sentence column", "Context")
    choose(page, "Rating column", "mean")
    said = page.get_by_text("3 were scored in their sentences")
    expect(said).to_be_visible()
    open_menu_page(page, "Score phrases")
    expect(said).to_have_count(0)
    open_menu_page(page, "People and models")
    expect(said).to_be_visible()
    expect(page.locator(CHART).nth(N_TESTS)).to_contain_text("higher is more literal")
    [points] = plotted(page, N_TESTS)
    assert points["x"] == [1, 5, 2]
    expected = cap_core.score([row[:2] for row in rows])["score"]
    assert points["y"] == pytest.approx(list(expected), abs=1e-4)
