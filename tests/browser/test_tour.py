import re
from xml.etree import ElementTree

from playwright.sync_api import expect
from served import CHART, app_server, open_menu_page, settle

import cap_core
from app.screens.tour.slides import SLIDES
from cap_core.results.catalog import SHIPPED


def saved_svg(page):
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").first.press("Enter")
    return ElementTree.parse(download.value.path()).getroot()


def test_the_first_screen_answers_with_no_server_and_its_link_keeps_the_layer(visit, gpt2):
    page, sent = visit(wait=False, layer=1), []
    page.on("websocket", lambda socket: socket.on("framesent", sent.append))
    page.reload()  # the first socket may have opened unheard
    slider = page.get_by_role("slider", name="Layer at which tokens are merged")
    expect(slider).to_have_value("1")
    settle(page)
    assert sent
    sent.clear()

    def shows(layer):
        run = cap_core.cap(gpt2, "The Eiffel Tower stands in the city of", layer=layer)
        expect(page.locator(".diagram .next")).to_have_text(run.pooled[0].token.strip())
        expect(page.locator(".diagram li small").first).to_have_text(
            f"{run.pooled[0].probability:.1%}"
        )
        expect(page.locator(".diagram circle.one")).to_have_count(12 - layer)
        expect(page.locator(".diagram circle.piece")).to_have_count(3 * layer)
        expect(page).to_have_url(re.compile(f"layer={layer}$"))

    shows(1)
    slider.press("ArrowUp")
    shows(2)
    page.locator(".diagram .said").nth(9).click()
    shows(9)
    assert not sent

    page.get_by_role("link", name="Do the papers hold?").click()
    page.wait_for_url("**/replication")
    settle(page)
    page.go_back()
    expect(slider).to_have_value("9")
    open_menu_page(page, "Tour", "Overview")
    expect(slider).to_have_value("9")
    page.get_by_role("button", name="Play every layer").press("Enter")
    expect(slider).not_to_have_value("9")
    expect(page.get_by_role("button", name="Stop")).to_be_visible()


def test_the_tour_runs_by_keyboard_with_nothing_downloaded(visit, tmp_path):
    names = ("HOME", "CAP_HOME", "HF_HOME", "NLTK_DATA", "CAP_CHIP_DIR")
    with app_server(tmp_path, **{n: tmp_path / n for n in names}, CAP_DATA_SOURCE="disk") as at:
        page, leads = visit("tour", at=at), []
        page.set_viewport_size({"width": 1280, "height": 720})
        for number, slide in enumerate(SLIDES, 1):
            expect(page.locator("h1")).to_have_text(slide.title)
            settle(page)
            expect(page.locator(".notice")).to_have_count(0)
            leads.append(page.locator(".lead, .lessons").inner_text())
            box = page.locator(".st-key-slide-body").bounding_box()
            assert box["y"] + box["height"] <= 720, slide.title
            page.keyboard.press("ArrowRight" if number % 2 else "PageDown")
        page.keyboard.press("PageUp")
        expect(page).to_have_url(re.compile("slide=8"))
        page.reload()
        expect(page.locator("h1")).to_have_text(SLIDES[7].title)

    first = cap_core.report(SHIPPED / "gpt2-hp").query("protocol == 'average'").iloc[0]
    assert f"{first.pooled_survival:.1%}" in leads[2]
    assert f"n = {first.n_pooled:,}" in leads[2]


def test_a_chart_in_the_dark_theme_is_saved_dark_on_white(visit):
    page = visit("tour", slide=3, wait=False)
    page.emulate_media(color_scheme="dark")
    page.reload()
    settle(page)
    expect(page.locator(f"{CHART} .point").first).to_be_attached()
    svg = saved_svg(page)
    assert "rgb(255, 255, 255)" in svg.find("{*}rect").get("style")
    texts = {"".join(text.itertext()): text.get("style") for text in svg.iterfind(".//{*}text")}
    assert "rgb(34, 34, 34)" in texts["Pooled answers that survive"]
    assert any("Hypernyms" in text and "gpt2" in text for text in texts)


def test_a_scored_tree_is_saved_with_its_words_as_text(visit):
    page = visit("sentence", text="(S (NN <b>&) (VP (VB $5) (NN ž)))")
    scores = page.locator(".scored .bar span").all_text_contents()
    texts = [text.text for text in saved_svg(page).iterfind("{*}text")]
    assert [texts[1], *texts[3:5]] == ["<b>&", "$5", "ž"]
    assert [text.split()[-2] for text in texts[0:3:2]] == scores
