import re

import pytest
from playwright.sync_api import expect
from served import CHART, app_server, click_point, settle

import cap_core


def expect_predictions(page, result):
    for side, ranked in (("before", result.clean), ("after", result.pooled)):
        rows = page.locator(f".{side} li")
        expect(rows).to_have_text([f"{p.token}{p.probability:.1%}" for p in ranked[:8]])


def test_a_typed_definition_is_segmented_pooled_and_answered(visit, gpt2):
    page = visit("live")
    page.get_by_label("Your definition").fill("a bloodsucking undead creature")
    page.keyboard.press("Enter")
    prompt = 'a bloodsucking undead creature is called a "'
    expect_predictions(page, cap_core.cap(gpt2, prompt, layer=3, level="phrase"))
    expect(page.locator(".tree .marked > .label")).to_contain_text(["NP", "VP"])

    page.get_by_role("radio", name="Words", exact=True).click()
    expect(page.locator(".count")).to_have_text("10 tokens → 8 spans")
    expect(page.locator(".span.pooled")).to_have_text(["bloodsucking"])
    settle(page)
    page.get_by_role("slider").press("ArrowRight")
    expect_predictions(page, cap_core.cap(gpt2, prompt, layer=4))


def test_merged_and_split_spans_survive_a_reload(visit, gpt2):
    page = visit("live", kind="Hypernym", text="knife_fight", level="Words")
    page.get_by_role("button", name="Split “_” and “fight”").click()
    expect(page.locator(".count")).to_have_text("8 tokens → 7 spans")
    settle(page)
    page.get_by_role("button", name="Merge “is” and “a”").press("Enter")
    edited = cap_core.cap(gpt2, 'knife_fight is a type of "', layer=3, spans=[(0, 2), (3, 5)])
    expect_predictions(page, edited)
    page.reload()
    expect_predictions(page, edited)
    page.get_by_role("button", name="Undo my edits").click()
    expect(page.locator(".span.pooled")).to_have_text(["knife_fight"])


@pytest.mark.slow
def test_examples_and_chart_clicks_set_the_controls(visit):
    page = visit("live")
    click_point(page, chart=0, line=2, point=9)  # the chosen protocol, mean, is drawn last
    expect(page.locator(".after .heading")).to_have_text("Last token at layer 9")
    expect(page).to_have_url(re.compile("layer=9"))
    page.get_by_role("radio", name="A landmark").click()
    expect(page.locator(".before .token").first).to_have_text("Paris")
    page.get_by_role("radio", name="Hypernym", exact=True).click()
    expect(page.get_by_label("Your word")).to_have_value("labrador")


@pytest.mark.parametrize(
    "text", ["$5 or $6 a:b *x* :smile: <s>\n\n{0} <|endoftext|> <img src=x>", "žena 🙂 中文"]
)
def test_text_is_shown_as_typed(visit, text):
    page = visit("live", kind="Free prompt", prompt=text)
    expect(page.locator(".verdict")).to_be_visible()
    assert "".join(page.locator(".chip").all_text_contents()) == text
    assert "".join(page.locator(".tree .word").all_text_contents()) == "".join(text.split())


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"text": " "}, "The prompt is empty"),
        ({"text": "a " * 200}, "this page takes 128"),
        ({"answer": "a " * 2000}, "tokens"),
        ({"model": "*no* <b>model</b>"}, "Unknown model '*no* <b>model</b>'"),
    ],
)
def test_bad_input_is_explained(visit, query, message):
    expect(visit("live", **query).get_by_role("alert")).to_contain_text(message)


def test_two_tabs_each_get_their_own_answer(visit, gpt2):
    words = ["snowstorm", "chardonnay_grape"]
    pages = [visit("live", kind="Hypernym", text=w, level="Words", wait=False) for w in words]
    for page, word in zip(pages, words, strict=True):
        expect_predictions(page, cap_core.cap(gpt2, f'{word} is a type of "', layer=3))


def test_only_the_owner_names_models(visit, tiny_folders):
    folder = str(tiny_folders["llama"])
    owner = visit("live", model=folder)
    expect(owner.locator(".chip").first).to_have_text("<s>")
    expect(
        visit("live", model="org/absent").get_by_role("button", name="Download it")
    ).to_be_visible()

    visitor = visit("live", model=folder, headers={"X-Forwarded-For": "127.0.0.2"})
    expect(visitor.locator(".before .token").first).to_have_text("king")


@pytest.mark.slow
def test_a_first_start_with_nothing_downloaded(visit, tmp_path):
    empty = {name: tmp_path / name for name in ("HOME", "CAP_HOME", "HF_HOME", "NLTK_DATA")}
    with app_server(tmp_path, **empty, CAP_DATA_SOURCE="disk") as address:
        expect(visit(at=address).locator(".findings section")).to_have_count(3)
        curves = visit("curves", at=address, point="true")
        expect(curves.locator(CHART)).to_have_count(3)
        expect(curves.get_by_role("button", name="Fetch WordNet")).to_be_visible()
        live = visit("live", at=address)
        expect(live.locator(".before .token").first).to_have_text("king")
        expect(live.get_by_role("alert").first).to_contain_text("forbids downloads")

        visitor = visit("curves", at=address, point="true", headers={"Forwarded": "for=127.0.0.2"})
        expect(visitor.get_by_text("owner can fetch it")).to_be_visible()
        expect(visitor.get_by_role("button", name="Fetch WordNet")).to_have_count(0)
    log = (tmp_path / "server.log").read_text()
    assert f"URL: {address}" in log
    assert not re.search("Network URL|Traceback|[Ee]mail|usage statistics", log)
