import sqlite3
from contextlib import closing
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
from playwright.sync_api import expect
from rating import opened, rate
from rating_page import at_step, start, type_keys
from served import CHART, app_server, press, settle, upload

from cap_core.ratings.dataset import phrase_frame
from cap_core.ratings.phrase_sets import starter_set
from cap_core.study.records import read_records
from cap_core.study.storage.database import open_database, open_file
from cap_core.study.studies import get_study

AWKWARD = "$5 or $6 a:b *x* :smile: <s>\n\nend"


def test_a_raters_whole_journey_on_a_phone(visit):
    database = open_database()
    design = {"checks": 1, "completion_code": "C0DE", "consent": AWKWARD, "seed": 1}
    study = opened(database, "journey", starter_set().phrases.head(4), **design)
    link = {"study": study.key, "PROLIFIC_PID": "p1", "STUDY_ID": "s", "SESSION_ID": "x"}
    page = visit(width=390, **link)
    assert page.locator(".prose").first.text_content() == AWKWARD
    expect(page.get_by_text("Layer curves")).to_have_count(0)
    start(page)

    given = {}
    for number in range(1, 6):
        phrase = at_step(page, f"Item {number} of 5")
        assert "C0DE" not in page.content()
        if number == 3:
            page.reload()
            assert at_step(page, "Item 3 of 5") == phrase
            assert page.get_by_test_id("stMain").evaluate("m => m.scrollWidth <= m.clientWidth")
        if phrase == "Attention check":
            asked = page.locator(".rating legend").text_content().split("“")[1][:-2]
            page.locator(".rating label", has_text=asked).click()
        else:
            for group, choice in enumerate((2, 0, 1)):
                page.locator(".rating fieldset").nth(group).locator("label").nth(choice).click()
            given[phrase] = (3, 1, 2)
        page.locator(".rating .next").dblclick()
        if number == 1:
            at_step(page, "Item 2 of 5")
            type_keys(page, "b")
            expect(page.locator(".rating .phrase")).to_have_text(phrase)
            expect(page.locator(".rating :checked")).to_have_count(3)
            type_keys(page, *"1213", "Enter")  # a further key corrects the last question
            given[phrase] = (1, 2, 3)
    expect(page.locator(".completion")).to_have_text("C0DE")

    records = read_records(database, study)
    rows = records.export().set_index("phrase")
    assert {
        p: tuple(r) for p, r in rows[["rating", "left_rating", "right_rating"]].iterrows()
    } == given
    assert (len(rows), rows["seconds"].min() > 0) == (4, True)
    [rater] = records.rater_table().itertuples()
    assert (rater.checks_passed, rater.prolific_session, rater.status) == (1, "x", "finished")


def test_two_tabs_and_a_last_write_that_fails(visit):
    database = open_database()
    phrases = phrase_frame(
        [(AWKWARD, *AWKWARD.split("\n\n"), None, None), ("b c", "b", "c", None, None)]
    )
    study = opened(database, "failing", phrases, checks=0, completion_code="C0DE")
    first = visit(study=study.key)
    first.get_by_label("Your participant ID").fill("<b>*me*")
    type_keys(first, "Enter")
    start(first)
    shown = at_step(first, "Item 1 of 2")
    second = visit(**dict(parse_qsl(urlsplit(first.url).query)))
    for page, keys in ((first, "111"), (second, "333")):
        assert at_step(page, "Item 1 of 2") == shown
        type_keys(page, *keys, "Enter")
        assert {shown, at_step(page, "Item 2 of 2")} == {AWKWARD, "b c"}
    expect(second.get_by_role("alert")).to_contain_text("the earlier answer stands")
    second.reload()
    assert list(read_records(database, study).export()["rating"]) == [1]

    refuse = "CREATE TRIGGER refuse BEFORE UPDATE ON answers BEGIN SELECT RAISE(FAIL, 'full'); END"
    with closing(sqlite3.connect(database.place)) as raw:
        raw.execute(refuse)
        type_keys(first, *"232", "Enter")
        expect(first.get_by_role("alert")).to_contain_text("was not saved")
        expect(first.locator(".rating :checked")).to_have_count(3)
        assert "C0DE" not in first.content()
        raw.execute("DROP TRIGGER refuse")
    at_step(first, "Item 2 of 2")
    type_keys(first, "Enter")
    expect(first.locator(".completion")).to_have_text("C0DE")
    assert list(read_records(database, study).export()["rating"]) == [1, 2]


def test_a_study_only_server_that_restarts(visit, tmp_path):
    database = open_file(tmp_path / "ratings.sqlite")
    study = opened(database, "only", starter_set().phrases.head(3), checks=0)
    settings = {"CAP_HOME": tmp_path, "CAP_STUDY_ONLY": 1}
    with app_server(tmp_path, **settings) as address:
        expect(visit("people", at=address).get_by_text("use the link")).to_be_attached()
        refused = visit(at=address, study=study.key, PROLIFIC_PID="{{%PROLIFIC_PID%}}")
        expect(refused.get_by_role("alert")).to_contain_text("Prolific's placeholder")
        page = visit(at=address, study=study.key, PROLIFIC_PID="p")
        start(page)
        at_step(page, "Item 1 of 3")
        type_keys(page, "0", "Enter")
        phrase = at_step(page, "Item 2 of 3")
    with app_server(tmp_path, port=int(address.rpartition(":")[2]), **settings):
        page.reload()
        assert at_step(page, "Item 2 of 3") == phrase
    assert list(read_records(database, study).export()["no_sense"]) == [True]
    assert "127.0.0.1" not in "".join(sqlite3.connect(database.place).iterdump())


def test_a_linguist_runs_a_study_without_chip(visit, bare_server, tmp_path):
    address, home = bare_server
    page = visit("studies", at=address)
    for typed in ("guess", "sésame"):
        expect(page.get_by_text("New study")).to_have_count(0)
        page.get_by_role("textbox", name="Admin password").fill(typed)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text("not the password")).to_have_count(int(typed == "guess"))
    page.get_by_role("textbox", name="Name").fill("<i>*pilot*")
    page.get_by_role("spinbutton", name="Phrases per rater").fill("12")
    page.get_by_role("textbox", name="Completion code").fill("Half written")
    press(page, "Import ratings")
    expect(page.get_by_text("Give a table with")).to_be_visible()
    settle(page)
    press(page, "New study")
    expect(page.get_by_role("textbox", name="Completion code")).to_have_value("Half written")
    page.get_by_role("button", name="Create the study").click()
    page.get_by_role("button", name="Open to raters").click()
    expect(page.locator(".figures")).to_contain_text("20 more needed")
    expect(page.get_by_text("Raters can start now")).to_be_visible()

    database = open_file(home / "ratings.sqlite")
    study = get_study(database, "<i>*pilot*")
    assert study.design.completion_code == "Half written"
    expect(page.locator("code").first).to_contain_text(f"{address}/?study={study.key}&PROLIFIC")
    press(page, "Design")
    page.get_by_role("textbox", name="Consent").fill("Written")
    press(page, "Link")
    expect(page.get_by_text("For Prolific")).to_be_visible()
    settle(page)
    press(page, "Design")
    expect(page.get_by_text("changes are not saved")).to_be_visible()
    assert get_study(database, study.name).design == study.design
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("changes are not saved")).to_have_count(0)
    assert get_study(database, study.name).design.consent == "Written"

    for name in (AWKWARD, "second"):
        rate(database, study, name, 3)
    press(page, "Raters")
    expect(page.locator(".items tbody tr")).to_have_count(2)
    assert page.locator(".items .prompt").first.text_content() == AWKWARD
    page.get_by_role("combobox", name="Rater").click()
    page.get_by_role("option", name="second").click()
    page.get_by_role("button", name="Exclude").click()
    expect(page.locator(".items .badge")).to_have_text("excluded")
    settle(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Export ratings").click()
    exported = pd.read_csv(download.value.path())
    assert exported.groupby("rater")["excluded"].all().to_dict() == {
        AWKWARD: False,
        "second": True,
    }
    page.get_by_role("button", name="Erase").click()
    page.get_by_role("button", name="Erase for good").click()
    expect(page.locator(".items tbody tr")).to_have_count(1)

    press(page, "Import ratings")
    grid = starter_set().phrases[["phrase"]].assign(a=[1, 5, 4, 5] * 20, b=[2, 5, 5, 3] * 20)
    grid.to_excel(tmp_path / "grid.xlsx", index=False)
    upload(page, "Ratings", tmp_path / "grid.xlsx")
    expect(page.get_by_text("Which of these are the ratings?")).to_be_visible()  # 5 is no 1-3
    expect(page.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    page.get_by_label("Scale, lowest to highest").fill("1-5")
    type_keys(page, "Enter")
    expect(page.get_by_text("Ready to import")).to_be_visible()
    settle(page)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("160 were new")).to_be_visible()
    page.get_by_role("button", name="Compare with the probes").click()
    expect(page.locator(".figures").first).to_contain_text("of 80, by 2 raters")
    expect(page.locator(".numbers tbody tr")).to_have_count(7)

    stranger = visit("people", at=address, data="study/imported")
    expect(stranger.get_by_text("which need the password")).to_be_visible()
    expect(stranger.locator(f".figures, {CHART}")).to_have_count(0)
    stranger.get_by_role("link", name="See the public ratings").click()
    expect(stranger.get_by_role("combobox", name="Ratings")).to_have_value("Starter set")
