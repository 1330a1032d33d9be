"""A visitor changes something on every page, and each page keeps its own view."""

import pytest
from playwright.sync_api import expect
from served import choose, press, settle

from app.menu import QUESTIONS, TITLES

CONTROLS = """main => [
  ...[...main.querySelectorAll("input, textarea")].map(
    input => ["checkbox", "radio"].includes(input.type) ? input.checked : input.value),
  ...[...main.querySelectorAll("h1, [data-tag], [aria-checked=true], [aria-pressed=true]")].map(
    element => element.textContent),
]"""


def type_in(page, text):
    box = page.get_by_role("textbox").first
    box.fill(text)
    box.blur()


def open_example_table(page):
    page.get_by_text("Format and limits").click()
    page.get_by_role("button", name="Sweep it yourself").click()


CHANGES = {
    "overview": lambda page: press(page, "A name"),
    "tour": lambda page: page.locator(".st-key-tour-next button").click(),
    "live": lambda page: type_in(page, "The knife_fight was in the city of"),
    "items": open_example_table,
    "curves": lambda page: press(page, "Log-probability"),
    "controls": lambda page: choose(page, "Model", "gpt2-large"),
    "information": lambda page: press(page, "Phrases"),
    "probes": lambda page: press(page, "Weights"),
    "types": lambda page: press(page, "Labels"),
    "sentence": lambda page: type_in(page, "(S (NN cats) (VB purr))"),
    "score": lambda page: type_in(page, "red herring"),
    "people": lambda page: choose(page, "Model", "roberta-base"),
    "try": lambda page: choose(page, "Model", "gpt2"),
    "replication": lambda page: press(page, "Differs"),
}
"""Studies has no choice without the password."""


def open_by_menu(page, path):
    [(question, views)] = [(q, views) for q, views in QUESTIONS.items() if path in views]
    first, header = next(iter(views)), page.get_by_test_id("stHeader")
    tabs = page.locator(".st-key-tabs").get_by_role("link", name=TITLES[path], exact=True)
    if not tabs.count():
        header.get_by_role("link", name=question, exact=True).click()
        arrive(page, first)
    if not page.title().startswith(TITLES[path]):
        tabs.click()
        arrive(page, path)


def arrive(page, path):
    expect(page).to_have_title(f"{TITLES[path]} · CAP Explorer")
    settle(page)
    assert not page.locator(".notice.error, [data-testid=stException]").all_inner_texts()


def view(page):
    return page.url.removesuffix("?"), page.get_by_test_id("stMain").evaluate(CONTROLS)


def change(page, path):
    before = page.url
    CHANGES[path](page)
    expect(page, f"the change on {path} left its address as it was").not_to_have_url(before)
    settle(page)
    return view(page)


@pytest.mark.slow
def test_every_page_keeps_its_own_view(visit):
    """Out and back, so that each page is opened after a change to each of the others."""
    assert set(TITLES) - set(CHANGES) == {"studies"}
    page, left = visit(), {}
    for path in TITLES:
        open_by_menu(page, path)
        assert page.url.partition("?")[2] == "", "it has inherited a choice"
        left[path] = change(page, path) if path in CHANGES else view(page)
    for path in reversed(TITLES):
        open_by_menu(page, path)
        assert view(page) == left[path]


def test_back_and_forward_show_each_view_as_it_was_left(visit):
    page = visit("replication")
    seen = [("replication", view(page))]
    for path, changed in [("probes", True), ("replication", True), ("probes", False)]:
        open_by_menu(page, path)
        seen.append((path, change(page, path) if changed else view(page)))
    for step in (2, 1, 0):
        page.go_back()
        arrive(page, seen[step][0])
        assert view(page) == seen[step][1]
    for jump, step in ((2, 2), (-2, 0), (1, 1)):  # the first two stay on one page
        page.evaluate("jump => history.go(jump)", jump)
        page.wait_for_url(seen[step][1][0])
        arrive(page, seen[step][0])
        assert view(page) == seen[step][1]


def test_text_is_kept_if_the_next_click_is_on_the_menu(visit):
    page = visit("types")
    page.get_by_label("Search").fill("dog")
    open_by_menu(page, "probes")
    open_by_menu(page, "types")
    expect(page.get_by_label("Search")).to_have_value("dog")
