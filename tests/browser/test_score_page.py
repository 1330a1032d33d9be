"""Score phrases, as a visitor who has no password."""

import pandas as pd
import pytest
from playwright.sync_api import expect
from served import plotted, press

import cap_core
from cap_core.literalness.scored import stored_texts

VISITOR = {"X-Forwarded-For": "192.0.2.1"}


def tip(word):
    return word.evaluate("word => getComputedStyle(word, '::after').content").strip('"')


def test_the_page_opens_on_a_text_whose_words_show_their_scores(visit):
    page = visit("score", headers=VISITOR)
    marked = stored_texts()[page.get_by_role("textbox", name="Your phrases").input_value()]
    expect(page.locator(".marked-text")).to_have_text(marked.text)
    idioms = [marked.text[idiom.start : idiom.end] for idiom in marked.idioms]
    assert idioms
    expect(page.locator(".marked-text mark")).to_have_text(idioms)
    words, scores = page.locator(".marked-text span"), [f"{w.score:.2f}" for w in marked.words]
    assert tip(words.nth(3)) == "none"
    words.nth(3).hover()
    assert tip(words.nth(3)) == scores[3]
    words.nth(5).click()
    page.keyboard.press("ArrowRight")
    assert [tip(words.nth(at)) for at in (3, 6)] == ["none", scores[6]]


def test_each_line_says_how_it_was_read_and_the_csv_holds_just_those(visit):
    page = visit("score", headers=VISITOR)
    sentence = "The <b>clerk</b> spilled the beans to *a* reporter."
    lines = [
        sentence.replace("spilled the beans", "[spilled the beans]"),
        "black sheep\tThe blacksmith sold his sheep.",
        "red herring, hot potato, beans",
        "I don't think so.",
    ]
    page.get_by_role("textbox", name="Your phrases").fill("\n".join(lines))
    with page.expect_download() as download:  # with no click on Score first
        page.get_by_role("button", name="CSV").click()
    saved = pd.read_csv(download.value.path())
    saved = saved[saved["line"] < 4]
    assert list(saved["phrase"]) == [
        *("spilled the beans", "black sheep", "red herring", "hot potato", "beans")
    ]
    assert list(saved["score"].isna()) == [False, True, False, False, True]
    [score] = cap_core.score([("spilled the beans", sentence)])["score"]
    assert saved["score"][0] == plotted(page)[0]["x"][0] == pytest.approx(score, abs=1e-4)

    blocks = page.locator(".scored-lines section")
    expect(blocks).to_contain_text(["in brackets", "a tab", "a list", "running text"])
    expect(blocks.first).to_contain_text(lines[0])
    expect(blocks.nth(1)).to_contain_text("No score")
    expect(page.get_by_text("not found in its sentence")).to_be_visible()
    press(page, "A phrase a line")
    expect(blocks.last).to_contain_text("Line 4, read as a phrase on its own")
