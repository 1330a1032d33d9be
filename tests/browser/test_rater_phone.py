"""A rater on a small phone, with real touches."""

import time

import pandas as pd
import pytest
from playwright.sync_api import expect
from rating import opened
from rating_page import at_step

from cap_core.study.records import read_records
from cap_core.study.storage.database import open_database

# Each id is also the name of something that a form or an object has in JavaScript.
QUESTIONS = [{"id": id, "text": f"How {id}?"} for id in ("first", "focus", "append", "constructor")]
QUESTIONS.append({"id": "response", "kind": "text", "text": "Why?"})


@pytest.fixture
def phone(browser, server, request):
    """At the first of two items."""
    phrases = pd.DataFrame({"phrase": ["red herring", "cold feet"]})
    design = {"questions": QUESTIONS, "instructions": "Rate.", "practice": [], "examples": []}
    study = opened(open_database(), request.node.name, phrases, checks=0, **design)
    context = browser.new_context(viewport={"width": 360, "height": 480}, has_touch=True)
    context.set_default_timeout(60_000)
    page = context.new_page()
    page.goto(f"{server}/?study={study.key}&PROLIFIC_PID=p")
    for name in ("I agree", "Begin"):
        page.get_by_role("button", name=name).click()
    at_step(page, "Item 1 of 2")
    yield page, study
    context.close()


def option(page, question, point):
    return page.locator(".rating fieldset").nth(question).locator("label").nth(point - 1)


def chosen(page):
    return page.locator(".rating label:has(:checked)").all_inner_texts()


def double_tap(page, target):
    """Each touch carries its own time, so that a busy machine cannot stretch the gap."""
    target.scroll_into_view_if_needed()
    box, device = target.bounding_box(), page.context.new_cdp_session(page)
    point, start = {"x": box["x"] + 10, "y": box["y"] + box["height"] / 2}, time.time()
    for at in (start, start + 0.15):
        for kind, points in (("touchStart", [point]), ("touchEnd", [])):
            touch = {"type": kind, "touchPoints": points, "timestamp": at}
            device.send("Input.dispatchTouchEvent", touch)
        page.wait_for_timeout(150)
    page.wait_for_timeout(400)


def fill_in(page, point, text):
    for question in range(4):
        option(page, question, point).click()
    page.get_by_role("textbox", name="Why?").fill(text)


def test_a_double_tap_gives_one_answer(phone):
    page, _ = phone
    for question in range(4):
        double_tap(page, option(page, question, 2))
        assert chosen(page) == ["2"] * (question + 1)


def test_going_back_keeps_the_item_that_is_half_answered(phone):
    page, study = phone
    fill_in(page, 1, "one")
    page.get_by_role("button", name="Next").click()
    at_step(page, "Item 2 of 2")
    option(page, 1, 4).click()
    page.get_by_role("textbox", name="Why?").fill("half")
    page.get_by_role("button", name="Back one").click()
    at_step(page, "Item 1 of 2")
    option(page, 0, 5).click()
    page.get_by_role("button", name="Next").click()
    at_step(page, "Item 2 of 2")
    assert chosen(page) == ["4"]
    expect(page.get_by_role("textbox", name="Why?")).to_have_value("half")
    [row] = read_records(open_database(), study).export().to_dict("records")
    assert [row[question["id"]] for question in QUESTIONS] == [5, 1, 1, 1, "one"]


def test_a_rater_whose_network_is_down_is_told(phone):
    page, _ = phone
    told = page.get_by_text("The connection is lost")
    expect(told).to_be_hidden()
    page.context.set_offline(True)
    expect(told).to_be_in_viewport()
    fill_in(page, 3, "offline")
    page.context.set_offline(False)
    expect(told).to_be_hidden()
    page.get_by_role("button", name="Next").click()
    at_step(page, "Item 2 of 2")
