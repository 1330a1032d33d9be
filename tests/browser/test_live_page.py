import math
import re

import pandas as pd
import pytest
from playwright.sync_api import expect
from served import CHART, box_of, choose, click_point, open_menu_page, settle

import cap_core

SHOWS = """([row, probability]) =>
  Math.abs(document.querySelector(`${row} data`)?.value / probability - 1) < 0.002"""
TOWER = "The Eiffel Tower stands in the city of"


def expect_run(page, model, prompt, **settings):
    """The page's word is the library's greedy one, with the library's two probabilities."""
    word = re.match(r" ?\w+", cap_core.cap(model, prompt, layer=0, generate=3).clean_text)[0]
    score = cap_core.cap(model, prompt, answer=word, **settings).answer
    for side, found in (
        ("after", score.pooled_log_probability),
        ("before", score.clean_log_probability),
    ):
        page.wait_for_function(SHOWS, arg=[f".{side} .answer", math.exp(found)])
    expect(page.locator(".before .token").first).to_have_text(word)


def test_a_typed_definition_is_segmented_pooled_and_answered(visit, gpt2):
    page = visit("live", kind="idm", level="phrase", view="parse")
    page.get_by_label("Your definition").fill("a bloodsucking undead creature")
    page.keyboard.press("Enter")
    prompt = 'a bloodsucking undead creature is called a "'
    expect_run(page, gpt2, prompt, layer=3, level="phrase")
    expect(page.locator(".tree .marked > .label")).to_have_count(2)
    expect(page.get_by_text("A start token was put first")).to_be_visible()
    expect(page.locator(".chip").first).to_have_text("<|endoftext|>")

    settle(page)
    page.get_by_role("slider").press("ArrowRight")
    expect_run(page, gpt2, prompt, layer=4, level="phrase", start_token="on")


@pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")
def test_spans_are_made_by_mouse_keys_and_map_and_survive_a_reload(visit, gpt2):
    page = visit("live")
    pooled, chip = page.locator(".span.pooled"), page.locator(".chip")
    expect(pooled).to_have_text(["Eiffel"])
    chip.nth(4).drag_to(chip.nth(2))  # from inside a word, which is taken whole
    expect(pooled).to_have_text(["Eiffel Tower"])
    settle(page)
    chip.nth(7).press("Enter")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("Enter")
    expect(pooled).to_have_text(["Eiffel Tower", "the city"])
    settle(page)
    page.get_by_role("button", name="Split “el” and “Tower”").click()
    expect(pooled).to_have_text(["Eiffel", "the city"])
    page.reload()
    expect_run(page, gpt2, TOWER, layer=3, spans=["Eiffel", "the city"])
    open_menu_page(page, "Tour", "Does my answer survive?")
    expect(pooled).to_have_text(["Eiffel", "the city"])

    settle(page)
    page.get_by_role("button", name="“in the city” at layer 1:").press("ArrowRight")
    page.keyboard.press("Enter")
    expect_run(page, gpt2, TOWER, layer=2, spans=["in the city"])
    expect(page.locator(".span-map [aria-current]")).to_be_focused()
    expect(page).to_have_url(re.compile("layer=2"))
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    rows = pd.read_csv(download.value.path())
    assert (~rows["correct"]).sum() == page.locator(".span-map .breaks").count()
    [cell] = rows.query("span == 'in the city' and layer == 2")["probability"]
    assert page.evaluate(SHOWS, [".after .answer", cell])

    chip.nth(0).drag_to(chip.nth(5))
    both = ["The Eiffel Tower stands", "in the city"]
    expect_run(page, gpt2, TOWER, layer=2, spans=both, start_token="on")
    settle(page)
    page.get_by_role("button", name="“Eiffel” at layer 5:").click()  # it keeps the map's framing
    expect_run(page, gpt2, TOWER, layer=5, spans=["Eiffel"], start_token="on")
    settle(page)
    page.get_by_role("button", name="Undo my edits").click()
    expect(chip.first).to_have_text("The")
    expect(pooled).to_have_text(["Eiffel"])


@pytest.mark.parametrize(
    ("path", "query", "result"),
    [
        ("live", {}, ".after .token"),
        ("controls", {}, CHART),
        ("controls", {"view": "two"}, CHART),
    ],
)
def test_a_phone_shows_the_result_on_its_first_screen(visit, path, query, result):
    page = visit(path, width=390, **query)
    assert box_of(page.locator(result).first)["y"] < 700


@pytest.mark.slow
def test_examples_and_chart_clicks_set_the_controls(visit):
    page = visit("live", view="protocols")
    click_point(page, chart=0, line=2, point=9)  # the chosen protocol, mean, is drawn last
    expect(page.locator(".after .heading")).to_have_text("Last token at layer 9")
    expect(page).to_have_url(re.compile("layer=9"))
    page.get_by_role("button", name="Examples").click()
    page.get_by_role("menuitem", name="A landmark").click()
    expect(page.locator(".before .token").first).to_have_text("Paris")
    settle(page)
    choose(page, "Type", "Hypernym")
    expect(page.get_by_label("Your word")).to_have_value("labrador")


@pytest.mark.parametrize(
    "text", ["$5 or $6 a:b *x* :smile: <s>\n\n{0} <|endoftext|> <img src=x>", "žena 🙂 中文"]
)
def test_text_is_shown_as_typed(visit, text):
    page = visit("live", kind="free", prompt=text, view="parse", start="tokenizer")
    expect(page.locator(".tree")).to_be_visible()
    expect(page.locator(".chip").first).to_be_visible()
    assert "".join(page.locator(".chip").all_text_contents()) == text
    assert "".join(page.locator(".tree .word").all_text_contents()) == "".join(text.split())


def test_only_the_owner_names_models(visit, tiny_folders):
    folder = str(tiny_folders["llama"])
    owner = visit("live", model=folder, versus="org/absent")
    expect(owner.locator(".chip").first).to_have_text("<s>")
    expect(owner.get_by_role("button", name="Download it")).to_be_visible()

    visitor = visit("live", model=folder, headers={"X-Forwarded-For": "127.0.0.2"})
    expect(visitor.locator(".model-name b")).to_have_text("gpt2")


@pytest.mark.slow
def test_a_first_start_with_nothing_downloaded(visit, bare_server):
    address = bare_server.address
    expect(visit(at=address).get_by_text("to die").first).to_be_attached()
    curves = visit("curves", at=address, point="true")
    expect(curves.locator(CHART)).to_have_count(1)
    expect(curves.get_by_role("button", name="Fetch WordNet")).to_be_visible()
    live = visit("live", at=address)
    expect(live.locator(".before .token").first).to_have_text("Paris")
    expect(live.locator(".span-map")).to_be_visible()
    expect(live.get_by_role("alert").first).to_contain_text("forbids downloads")

    visitor = visit("curves", at=address, point="true", headers={"Forwarded": "for=127.0.0.2"})
    expect(visitor.get_by_text("owner can fetch it")).to_be_visible()
    expect(visitor.get_by_role("button", name="Fetch WordNet")).to_have_count(0)
    log = (bare_server.home / "server.log").read_text()
    assert f"URL: {address}" in log
    assert not re.search("Network URL|Traceback|[Ee]mail|usage statistics", log)
