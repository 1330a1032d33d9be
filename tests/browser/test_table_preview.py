"""The preview of an upload asks what the file leaves in doubt, and an import can be undone."""

import io

import pandas as pd
import pytest
from playwright.sync_api import expect
from served import choose, press, settle, upload
from survey_files import qualtrics


@pytest.fixture
def start(visit, own_server, monkeypatch):
    """Opens the form with a file in it."""
    address, home = own_server
    monkeypatch.setenv("CAP_HOME", str(home))

    def open_form(text, study, scale):
        (home / f"{study}.csv").write_text(text, encoding="utf-8")
        page = visit("studies", at=address)
        page.get_by_role("textbox", name="Password").fill("secret")
        page.keyboard.press("Enter")
        press(page, "Import ratings")
        for label, typed in (("Into the study", study), ("Scale, lowest to highest", scale)):
            page.get_by_role("textbox", name=label).fill(typed)
            page.keyboard.press("Enter")
            settle(page)
        upload(page, "Ratings", home / f"{study}.csv")
        expect(page.locator(".preview")).to_be_visible()
        settle(page)
        expect(button(page, "Import")).to_be_disabled()
        return page

    return open_form


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tick(page, label):
    page.get_by_text(label, exact=True).click()
    settle(page)


def stored(page, cli, study):
    expect(page.get_by_text("Ready to import")).to_be_visible()
    settle(page)
    button(page, "Import").click()
    expect(page.get_by_text(f"were new to the study '{study}'")).to_be_visible()
    table = pd.read_csv(io.StringIO(cli("ratings", "export", "--study", study)[1]))
    return table[["rater", "phrase", "rating"]].values.tolist()


def test_a_grids_side_and_its_group_are_chosen(start, cli):
    page = start("who,Status,red herring,<b>tall</b> tree\nann,1,1,3\n", "grid", "1-3")
    expect(page.locator(".preview th").last).to_have_text("<b>tall</b> tree")
    choose(page, "Rater column", "who")
    expect(page.get_by_text("As phrases: 'red herring', '<b>tall</b> tree'")).to_be_visible()
    settle(page)
    tick(page, "Group 1")
    assert stored(page, cli, "grid") == [["ann", "red herring", 1], ["ann", "<b>tall</b> tree", 3]]


def test_a_proposal_takes_one_click_and_labels_are_asked_about(start, cli):
    page = start("subject,item,response\nann,red tape,Not at all\nann,old hat,2\n", "words", "1-3")
    button(page, "Yes, read it so").click()
    expect(page.get_by_text("Some answers are words")).to_be_visible()
    settle(page)
    choose(page, "Worth of label 1", "1")
    assert stored(page, cli, "words") == [["ann", "red tape", 1], ["ann", "old hat", 2]]


def test_a_survey_is_imported_by_its_group_and_codes_and_then_undone(start, cli):
    english = [(f"QID1_{n}", f"Your English - {s}", 7, 6) for n, s in enumerate(["Read", "Write"])]
    rated = [("QID2_1", "Literal? - red tape", 1, ""), ("QID2_2", "Literal? - old hat", 7, "")]
    page = start(qualtrics(*english, *rated), "survey", "-3..3")
    tick(page, "Group 2")
    expect(button(page, "Import")).to_be_disabled()
    tick(page, "1 stands for -3, and 7 for 3")
    assert stored(page, cli, "survey") == [["a", "red tape", -3], ["a", "old hat", 3]]
    settle(page)
    page.get_by_role("button", name="Undo an import").click()
    button(page, "Undo this import").click()
    expect(page.get_by_text("Removed the 2 ratings that 'survey.csv' gave")).to_be_visible()
    assert "survey" not in cli("ratings", "imports")[1]
