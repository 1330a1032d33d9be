"""Score phrases, as a visitor who has no password."""

import pytest
from playwright.sync_api import expect
from served import plotted

import cap_core
from cap_core.literalness.scored import reference


def test_a_visitor_scores_a_phrase_in_their_own_sentence(visit):
    page = visit("score", headers={"X-Forwarded-For": "192.0.2.1"})
    cards = page.locator(".phrase-cards > li")
    expect(cards.first).to_contain_text(f"{reference()['spill the beans'].score:.2f}")
    sentence = "The <b>clerk</b> spilled the beans to *a* reporter."
    box = page.get_by_role("textbox", name="Your phrases")
    box.fill(sentence.replace("spilled the beans", "[spilled the beans]") + "\nbeans")
    box.press("Control+Enter")
    expect(cards).to_have_count(1)
    expect(cards).to_contain_text(sentence)
    expect(page.get_by_text("needs two words or more")).to_be_visible()
    [score] = cap_core.score([("spilled the beans", sentence)])["score"]
    assert [pytest.approx(score)] in [trace["x"] for trace in plotted(page)]
