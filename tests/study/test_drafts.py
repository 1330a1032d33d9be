"""Unsaved edits to a design."""

import pytest

from cap_core import CapError
from cap_core.study import drafts
from cap_core.study.design import Design
from cap_core.study.presets import PRESETS
from cap_core.study.studies import get_study


@pytest.fixture
def study(database, cli):
    cli("study", "create", "pilot")
    return get_study(database, None)


def edit(database, study, **fields):
    drafts.edit_draft(database, study, lambda typed: typed.update(fields))


@pytest.mark.parametrize("preset", PRESETS)
def test_a_design_is_read_back_from_its_form(preset):
    checks = [{"phrase": "a b", "answer": 1}]
    design = Design.checked(**PRESETS[preset] | {"attention_checks": checks}, completion_code="c")
    assert drafts.with_draft(Design(), drafts.as_typed(design)) == design


def test_an_unfinished_edit_is_kept_and_changes_nothing_until_it_is_saved(database, study):
    def label(text):
        drafts.edit_draft(database, study, lambda typed: typed["questions"][0].update(labels=text))

    label("1 Never")
    with pytest.raises(CapError, match="Cannot use the label '1 Never'"):
        drafts.save_draft(database, study)
    assert drafts.read_draft(database, study)["questions"][0]["labels"] == "1 Never"
    assert get_study(database, None) == study
    label("1 = Never ")
    drafts.save_draft(database, study)
    assert get_study(database, None).design.questions[0].labels == {1: "Never"}
    assert drafts.read_draft(database, study) == {}


def test_an_edit_that_is_typed_back_leaves_no_draft(database, study):
    edit(database, study, quota=9)
    edit(database, study, quota=study.design.quota)
    assert drafts.read_draft(database, study) == {}


@pytest.mark.parametrize(("choice", "is_saved"), [("save", True), ("discard", False)])
def test_opening_asks_about_unsaved_edits(database, study, cli, choice, is_saved):
    edit(database, study, consent="May we?", quota=9)
    cli("study", "edit", "--quota", 4)
    status, _, said = cli("study", "open")
    assert (status, get_study(database, None).status) == (1, "draft")
    assert "unsaved edits from the page Studies, to: consent." in said
    assert cli("study", "open", "--edits", choice)[0] == 0
    opened = get_study(database, None)
    assert (opened.status, opened.design.quota) == ("open", 4)
    assert (opened.design.consent == "May we?") == is_saved
