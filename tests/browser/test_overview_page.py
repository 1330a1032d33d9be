"""The first screen: playing, choosing a phrase, links, and a sentence of one's own."""

import re
from xml.etree import ElementTree

from playwright.sync_api import expect
from served import CHART, settle

import cap_core
from app.data import shipped
from cap_core.inside.options import DEFAULT_MODEL


def word(page, text):
    return page.locator(".diagram .word").filter(has_text=text)


def expect_phrase(page, text):
    expect(page.locator(".phrase h2")).to_have_text(f"“{text}”")
    settle(page)


def test_a_stored_example_plays_and_is_explored_with_nothing_downloaded(visit, bare_server):
    example = shipped.tree_examples()["idiom"]
    page = visit(at=bare_server.address)
    slider, tip = page.get_by_role("slider", name="Layer"), page.locator(".diagram .tip.last")
    expect(slider).to_have_value("30")  # with reduced motion it waits to be asked
    expect(page.locator(".diagram .pill.last", has_text="to die")).to_be_visible()

    page.get_by_role("button", name="Play").click()
    expect(tip).to_have_text("to die")
    page.get_by_role("button", name="Pause").click()
    slider.fill("0")
    expect(tip).to_have_text("a container")
    slider.fill("28")
    needed = 1 + sum(layer > 28 for layer in example.merges.layers)
    expect(page.locator(".diagram .count")).to_contain_text(f"{needed} of")
    slider.fill("6")
    expect(page).to_have_url(re.compile("layer=6$"))

    word(page, "kicked").press("ArrowDown")
    page.keyboard.press("Enter")
    expect_phrase(page, "the")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect_phrase(page, "the bucket")
    expect(page.locator(CHART)).to_have_count(2)

    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").first.click()
    saved = ElementTree.parse(download.value.path()).getroot()
    assert {"bucket", "to die"} <= {text.text for text in saved.iterfind(".//{*}text")}

    page.get_by_role("link", name="Do the papers hold?").click()
    page.wait_for_url("**/replication")
    settle(page)
    page.go_back()
    expect_phrase(page, "the bucket")
    expect(slider).to_have_value("6")

    word(page, "kicked").drag_to(word(page, "bucket"))
    expect_phrase(page, "kicked the bucket")
    page.locator(".diagram .parsed").get_by_text("S", exact=True).click()
    expect_phrase(page, example.settings.text)
    expect(page.locator(".notice.error")).to_have_count(0)


def test_a_sentence_of_ones_own_gets_the_librarys_tree_on_a_phone(visit):
    text = "<b> hot dog"
    page = visit(width=375)
    box = page.get_by_role("textbox", name="Type a sentence")
    box.fill(text)
    box.press("Enter")
    word(page, "hot").click()
    word(page, "dog").click()
    expect_phrase(page, "hot dog")
    expect(page.locator(CHART)).to_have_count(2)

    merges = cap_core.merges(cap_core.load_model(DEFAULT_MODEL), text)
    rows = page.locator(".diagram").evaluate("root => root.parentElement.diagram.data.rows")
    assert [row["until"] for row in rows[:-1]] == list(merges.layers)
    assert page.locator(".diagram .word text").all_text_contents() == [
        token.strip() for token in merges.tokens
    ]
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
