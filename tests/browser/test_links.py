"""The address restores the view, also after a change in what a control offers."""

from functools import partial

import pytest
from playwright.sync_api import expect
from served import choose, open_menu_page, press, settle

slow = partial(pytest.param, marks=pytest.mark.slow)
VIEW = """main => [
  [...main.querySelectorAll("[role=combobox]")].map(box => box.value),
  [...main.querySelectorAll(".stHtml, [data-testid=stCaptionContainer]")].map(e => e.textContent),
]"""
CHANGED = f"""before =>
  JSON.stringify(({VIEW})(document.querySelector(".stMain"))) !== JSON.stringify(before)"""


def view(page):
    return page.get_by_test_id("stMain").evaluate(VIEW)


def phrases(page):
    page.get_by_role("button", name="Phrases", exact=True).click()


@pytest.mark.parametrize(
    ("path", "query", "steps"),
    [
        slow("types", {}, [lambda page: choose(page, "Model", "gpt2")]),
        slow(
            "types",
            {"type": "NP → JJ NN", "versus": "NP → DT NN"},
            [lambda page: press(page, "Labels")],
        ),
        (
            "curves",
            {"tasks": "sp", "curve": "gpt2-sp.phrase.average", "layer": 10},
            [phrases, phrases],
        ),
        slow(
            "controls",
            {},
            [lambda page, name=name: press(page, name) for name in ("Token reduction", "Phrases")],
        ),
        slow(
            "controls",
            {"beside": "gpt2-hp-start-token"},
            [
                lambda page, task=task: choose(page, "Task", task)
                for task in ("Synonyms", "Hypernyms")
            ],
        ),
    ],
)
def test_a_reload_shows_the_same(visit, path, query, steps):
    page = visit(path, **query)
    for step in steps:
        before = view(page)
        step(page)
        page.wait_for_function(CHANGED, arg=before)
        settle(page)
    shown = view(page)
    page.reload()
    settle(page)
    assert view(page) == shown


def test_one_step_back_returns_from_the_live_page(visit):
    page = visit("curves", tasks="hp", layer=5)
    page.get_by_role("link", name="Open live").first.click()
    expect(page.locator(".verdict")).to_be_visible()
    settle(page)
    page.go_back()
    expect(page.locator("h1")).to_have_text("Layer curves")


def test_back_and_forward_return_to_the_choices_made_on_each_page(visit):
    page = visit("replication")
    press(page, "Differs")
    page.wait_for_url("**show=differs")
    settle(page)
    left = page.url, view(page)
    page.get_by_role("link", name="Tour").click()
    page.wait_for_url("**/tour")
    settle(page)
    page.go_back()
    expect(page.locator("h1")).to_have_text("Replication")
    settle(page)
    assert (page.url, view(page)) == left
    page.go_forward()
    page.wait_for_url("**/tour")

    open_menu_page(page, "Is a phrase its parts?", "Phrase types")
    page.wait_for_url("**/types")
    expect(page).to_have_title("Phrase types · CAP Explorer")
    for marked in ("Is a phrase its parts?", "Phrase types"):
        expect(page.get_by_role("link", name=marked, exact=True)).to_have_css("--chosen", "1")
