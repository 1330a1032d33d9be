import re
from xml.etree import ElementTree

from playwright.sync_api import expect
from served import CHART, settle

from app.screens.tour.slides import SLIDES


def saved_svg(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").first.press("Enter")
    return ElementTree.parse(download.value.path()).getroot()


def test_the_tour_runs_by_keyboard_with_nothing_downloaded(visit, bare_server):
    page = visit("tour", at=bare_server.address)
    page.set_viewport_size({"width": 1280, "height": 720})
    for number, slide in enumerate(SLIDES, 1):
        expect(page.locator("h1")).to_have_text(slide.title)
        settle(page)
        expect(page.locator(".notice")).to_have_count(0)
        box = page.locator(".st-key-slide-body").bounding_box()
        assert box["y"] + box["height"] <= 720, slide.title
        page.keyboard.press("ArrowRight" if number % 2 else "PageDown")
    page.keyboard.press("PageUp")
    expect(page).to_have_url(re.compile(f"slide={len(SLIDES) - 1}"))
    page.reload()
    expect(page.locator("h1")).to_have_text(SLIDES[-2].title)


def test_a_chart_in_the_dark_theme_is_saved_dark_on_white(visit):
    page = visit("tour", slide=6, wait=False)
    page.emulate_media(color_scheme="dark")
    page.reload()
    settle(page)
    expect(page.locator(f"{CHART} .point").first).to_be_attached()
    svg = saved_svg(page)
    assert "rgb(255, 255, 255)" in svg.find("{*}rect").get("style")
    texts = {"".join(text.itertext()): text.get("style") for text in svg.iterfind(".//{*}text")}
    assert "rgb(34, 34, 34)" in texts["Pooled answers that survive"]
    assert all(name in " ".join(texts) for name in ("Hypernyms", "gpt2"))


def test_a_scored_tree_is_saved_with_its_words_as_text(visit):
    page = visit("sentence", text="(S (NN <b>&) (VP (VB $5) (NN ž)))")
    scores = page.locator(".scored .bar span").all_text_contents()
    texts = [text.text for text in saved_svg(page).iterfind("{*}text")]
    assert [texts[1], *texts[3:5]] == ["<b>&", "$5", "ž"]
    assert [text.split()[-2] for text in texts[0:3:2]] == scores
