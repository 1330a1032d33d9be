"""No answer, place or export goes astray when a connection, a name or the history misleads."""

import pandas as pd
import pytest
from playwright.sync_api import expect
from rating import opened, rate
from rating_page import at_step, start, type_keys
from served import app_server, choose, press, settle, upload

from cap_core.ratings.phrase_sets import starter_set
from cap_core.study.decisions import set_excluded
from cap_core.study.records import read_records
from cap_core.study.storage.database import open_database, open_file
from cap_core.study.studies import create_study, get_study

CONNECTED = "[data-test-connection-state=CONNECTED]"


def test_answers_and_corrections_outlive_the_server(visit, tmp_path):
    database = open_file(tmp_path / "ratings.sqlite")
    study = opened(database, "restarts", starter_set().phrases.head(4), checks=0)
    settings = {"CAP_HOME": tmp_path, "CAP_STUDY_ONLY": 1}

    def stored():
        return list(read_records(database, study).export()["rating"])

    with app_server(tmp_path, **settings) as address:
        page = visit(at=address, study=study.key, PROLIFIC_PID="p")
        start(page)
        first = at_step(page, "Item 1 of 4")
        type_keys(page, *"111", "Enter")
        at_step(page, "Item 2 of 4")
        type_keys(page, "b")
    settings["port"] = int(address.rpartition(":")[2])

    page.wait_for_selector(CONNECTED, state="detached")
    with app_server(tmp_path, **settings):
        page.wait_for_selector(CONNECTED)
        assert at_step(page, "Item 1 of 4") == first
        type_keys(page, *"333", "Enter")
        at_step(page, "Item 2 of 4")
        assert stored() == [3]

    page.wait_for_selector(CONNECTED, state="detached")
    with app_server(tmp_path, **settings):
        page.wait_for_selector(CONNECTED)
        type_keys(page, "b")
        assert at_step(page, "Item 1 of 4") == first
        type_keys(page, *"222", "Enter")
        at_step(page, "Item 2 of 4")
        assert stored() == [2]

    page.wait_for_selector(CONNECTED, state="detached")
    expect(page.get_by_text("The connection is lost")).to_be_visible()
    type_keys(page, *"111", "Enter")
    expect(page.locator(".rating footer")).to_contain_text("Not saved yet")
    with app_server(tmp_path, **settings):
        page.wait_for_selector(CONNECTED)
        type_keys(page, "Enter")
        at_step(page, "Item 3 of 4")
        assert stored() == [2, 1]

    page.wait_for_selector(CONNECTED, state="detached")
    rate(database, study, "p")  # finished on another device
    with app_server(tmp_path, **settings):
        page.wait_for_selector(CONNECTED)
        type_keys(page, *"333", "Enter")
        expect(page.get_by_role("alert")).to_contain_text("the earlier answer stands")
        expect(page.locator(".rating fieldset")).to_have_count(0)
        assert stored() == [2, 1, 2, 2]


def test_typing_a_name_never_opens_anothers_place(visit):
    database = open_database()
    study = opened(database, "names", starter_set().phrases.head(3), checks=0)

    def enter(page, name):
        page.get_by_label("Your participant ID").fill(name)
        type_keys(page, "Enter")
        return page

    kim, rival = (enter(visit(study=study.key), "Kim") for _ in range(2))
    expect(rival.get_by_role("button", name="I agree")).to_be_visible()
    start(kim)
    phrase = at_step(kim, "Item 1 of 3")
    shown = kim.locator(".rating .phrase, .rating .child, .example .alone")
    assert shown.evaluate_all("all => all.map(each => each.translate)") == [False] * 6

    rival.get_by_role("button", name="I agree").click()
    rival.get_by_role("link", name="Choose another ID").click()
    for name in ("Kim", "kim"):
        rival.reload()
        expect(enter(rival, name).get_by_role("alert")).to_contain_text("already has that ID")
    expect(enter(rival, "Kim L").get_by_role("button", name="I agree")).to_be_visible()
    rival.goto(kim.url.partition("&code=")[0])
    expect(rival.get_by_role("alert")).to_contain_text("already has that ID")

    rival.goto(kim.url)  # her own address, on another device
    assert at_step(rival, "Item 1 of 3") == phrase
    kim.goto(kim.url.partition("&")[0])  # the invitation, in her own browser
    enter(kim, "kim").get_by_role("button", name="That was me").click()
    assert at_step(kim, "Item 1 of 3") == phrase
    assert list(read_records(database, study).raters["name"]) == ["Kim"]


def sign_in(page):
    page.get_by_role("textbox", name="Admin password").fill("secret")
    type_keys(page, "Enter")


@pytest.fixture
def admin(visit, own_server):
    database = open_file(own_server.home / "ratings.sqlite")
    for name in ("first", "second"):
        study = opened(database, name, starter_set().phrases.head(4), checks=0, quota=2)
        rate(database, study, f"in {name}")
    page = visit("studies", at=own_server.address)
    sign_in(page)
    choose(page, "Study", "second")
    settle(page)
    return page, database, study


def test_the_studies_page_acts_on_the_study_on_screen_as_it_is_now(admin, tmp_path):
    page, database, study = admin
    page.get_by_role("button", name="Compare with the probes").click()
    expect(page.get_by_role("combobox", name="Ratings")).to_have_value("Study: second")
    settle(page)
    page.go_back()
    expect(page.get_by_role("combobox", name="Study", exact=True)).to_have_value("second")
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Export ratings").click()
    assert download.value.suggested_filename == "second-ratings.csv"
    rows = pd.read_csv(download.value.path())
    assert set(zip(rows["study"], rows["rater"], strict=True)) == {("second", "in second")}

    page.get_by_label("The address at which").fill("http://[bad")
    type_keys(page, "Enter")
    expect(page.get_by_role("alert")).to_contain_text("Cannot make a link")
    press(page, "Raters")
    expect(page.locator(".figures")).to_contain_text("1 more needed")
    expect(page.locator(".items tbody tr")).to_have_count(1)
    set_excluded(database, study, "in second", True)
    for name in ("left", "returned"):
        rate(database, study, name, 1)
    expect(page.locator(".items tbody tr")).to_have_count(3)  # with nothing pressed
    expect(page.locator(".figures")).to_contain_text("1 excluded, 0 more needed")

    choose(page, "Rater", "left")
    page.get_by_role("button", name="Release phrases").click()
    expect(page.get_by_text("Released 'left' in the study 'second'")).to_be_visible()
    expect(page.locator(".figures")).to_contain_text("1 more needed")
    export = tmp_path / "prolific.csv"
    export.write_text("Submission id,Participant id,Status\n1,returned,RETURNED\n2,x,RETURNED\n")
    page.get_by_text("Release those who left on Prolific").click()
    upload(page, "Prolific", export)
    page.get_by_role("button", name="Release their phrases").click()
    expect(page.locator(".items tbody tr", has_text="released")).to_have_count(2)
    expect(page.get_by_text("left before they consented")).to_be_visible()


def test_edits_outlive_a_reload_show_in_the_preview_and_are_asked_about(admin):
    page, database, _ = admin
    study = create_study(database, "edited", starter_set().phrases.head(4))
    press(page, "Design")
    settle(page)
    choose(page, "Study", "edited")
    question = page.get_by_role("textbox", name="Question", exact=True).first
    question.fill("How odd is it?")
    page.get_by_role("textbox", name="Consent").fill("May we?")  # and the box is never left
    expect(page.get_by_text("not saved yet: Consent, Questions.")).to_be_visible()
    page.reload()
    sign_in(page)
    expect(question).to_have_value("How odd is it?")
    page.get_by_role("textbox", name="Consent").fill("May we, please?")
    press(page, "Preview")
    expect(page.locator(".rating .prose")).to_have_text("May we, please?")
    page.get_by_role("button", name="Open to raters").click()
    expect(page.get_by_role("dialog")).to_contain_text("not saved them: Consent, Questions.")
    assert get_study(database, "edited") == study
    page.get_by_role("button", name="Save them and open").click()
    expect(page.get_by_text("Raters can start now")).to_be_visible()
    design = get_study(database, "edited").design
    questions = [study.design.questions[0].model_copy(update={"text": "How odd is it?"})]
    edits = {"consent": "May we, please?", "questions": questions + study.design.questions[1:]}
    assert design == study.design.model_copy(update=edits)
