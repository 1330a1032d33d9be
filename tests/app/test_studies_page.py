"""The page Studies, without a browser. The ratings here are simulated."""

from unittest import mock

import pages
import pytest

from app.data import studies


@pytest.fixture(autouse=True)
def password(stored_home, monkeypatch):
    monkeypatch.setenv("CAP_ADMIN_PASSWORD", "x")


def press(page, label, at=0):
    [button for button in page.button if button.label == label][at].click().run()


def field(widgets, label):
    return [widget for widget in widgets if widget.label == label][-1]


@pytest.mark.parametrize(
    "part", ["link", "raters", "coverage", "pilot", "settings", "design", "preview", "results"]
)
def test_it_reads_the_records_once_a_run(part):
    with mock.patch.object(studies, "read_records", wraps=studies.read_records) as read:
        page = pages.run_page("studies", admin=True, name="simulated", part=part)
    assert not pages.errors(page)
    assert read.call_count == 1


@pytest.mark.parametrize("part", ["coverage", "results"])
def test_an_imported_study_lists_its_phrases(part):
    page = pages.run_page("studies", admin=True, name="imported", part=part)
    assert not pages.errors(page)
    assert studies.records("imported").phrases["phrase"][0] in pages.text(page)


def test_an_imported_rater_was_never_seen():
    assert studies.records("imported").rater_table()["last_seen"].isna().all()
    assert studies.records("simulated").rater_table()["last_seen"].notna().all()


def test_an_edit_that_upgrades_the_database_says_so():
    page = pages.run_page("studies", admin=True, name="simulated", part="settings")
    field(page.number_input, "Ratings per phrase").set_value(7).run()
    assert "A copy of it as it was is kept in" in pages.text(page)


def test_questions_are_added_moved_and_removed_and_a_draft_is_deleted(cli):
    cli("study", "create", "new", "--design", "in-context")
    page = pages.run_page("studies", admin=True, name="new", part="design")
    press(page, "Add one more question")
    field(page.text_input, "Question").input("Familiar?").run()
    press(page, "Move up", 2)
    press(page, "Remove", 1)
    press(page, "Save")
    ids = [question.id for question in studies.records("new").study.questions]
    assert ids == ["rating", "question_2", "paraphrase"]
    press(page, "Delete for good")
    assert "new" not in studies.studies()


def test_a_new_study_keeps_what_was_typed_when_its_design_is_changed():
    page = pages.run_page("studies", admin=True, job="new")
    field(page.text_input, "Name").input("new")
    field(page.text_input, "Completion code").input("C0DE ")
    field(page.number_input, "Ratings per phrase").set_value(7).run()
    page.button_group(pages.key(page, "design")).set_value("in-context").run()
    assert field(page.number_input, "Phrases per rater").value == 40  # which was not typed
    press(page, "Create the study")
    design = studies.studies()["new"].design
    assert (design.completion_code, design.quota, design.items) == ("C0DE", 7, 40)
    assert design.main.high == 5
