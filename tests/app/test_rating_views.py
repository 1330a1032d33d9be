"""People and models, and Studies. The ratings here are simulated."""

import json
from unittest import mock

import pages
import pytest

from app.data import shipped, studies
from app.views import people
from cap_core.composition.embedding import score_pairs
from cap_core.jobs.scores import stored_probes
from cap_core.ratings.phrase_sets import starter_set


@pytest.fixture(autouse=True)
def password(stored_home, monkeypatch):
    monkeypatch.setenv("CAP_ADMIN_PASSWORD", "x")


@pytest.fixture
def add_study(stored_home, cli):
    def add(name, *more_phrases):
        phrases = [*starter_set().phrases["phrase"][:5], *more_phrases]
        rows = (f"simulated,{phrase},{1 + n % 3}\n" for n, phrase in enumerate(phrases))
        (stored_home / "r.csv").write_text("rater,phrase,rating\n" + "".join(rows))
        assert cli("ratings", "import", stored_home / "r.csv", "--study", name)[0] == 0

    return add


def test_the_owner_can_score_the_phrases_that_a_model_lacks(add_study, monkeypatch, bert):
    result = shipped.probed("bert-probes")
    monkeypatch.setattr(people, "available_results", lambda: {"bert-probes": result})
    add_study("mixed", "purple teapots")
    page = pages.run_page("people", admin=True, data="study/mixed")
    assert "The app’s owner can score them" in pages.text(page)
    assert not page.button

    monkeypatch.setattr(people, "is_owner", lambda: True)
    [button] = page.run().button
    assert button.label == "Score them"
    button.click().run()
    assert not pages.errors(page)
    assert not page.button
    assert "Left out" not in pages.text(page)
    drawn = {
        text.partition("</b>")[0].removeprefix("<b>"): y
        for trace in json.loads(page.get("plotly_chart")[-1].proto.spec)["data"]
        for text, y in zip(trace["hovertext"], trace["y"], strict=True)
    }
    probes = stored_probes(bert, result.manifest, result.fits())
    [error] = score_pairs(bert, probes, ["purple"], ["teapots"])["avg"][12]["aff"]
    assert len(drawn) == 6
    assert drawn["purple teapots"] == pytest.approx(1 - error, abs=1e-4)


@pytest.mark.parametrize(
    "part", ["link", "raters", "coverage", "pilot", "settings", "design", "preview", "results"]
)
def test_the_studies_page_reads_the_records_once_a_run(part):
    with mock.patch.object(studies, "read_records", wraps=studies.read_records) as read:
        page = pages.run_page("studies", admin=True, name="simulated", part=part)
    assert not pages.errors(page)
    assert page.session_state["part"] == part
    assert read.call_count == 1


@pytest.mark.parametrize("part", ["coverage", "results"])
def test_an_imported_study_lists_its_phrases(part):
    page = pages.run_page("studies", admin=True, name="imported", part=part)
    assert not pages.errors(page)
    assert studies.records("imported").phrases["phrase"][0] in pages.text(page)


def test_questions_are_added_moved_and_removed_and_a_draft_is_deleted(cli):
    def press(label, at=0):
        [button for button in page.button if button.label == label][at].click().run()

    cli("study", "create", "new", "--design", "in-context")
    page = pages.run_page("studies", admin=True, name="new", part="design")
    press("Add one more question")
    [field for field in page.text_input if field.label == "Question"][-1].input("Familiar?").run()
    press("Move up", 2)
    press("Remove", 1)
    press("Save")
    assert [question.id for question in studies.records("new").study.questions] == [
        *("rating", "question_2", "paraphrase")
    ]
    press("Delete for good")
    assert "new" not in studies.studies()


@pytest.mark.parametrize("data", ["study/simulated", "study/unheard of", "try-it", "Try it"])
def test_collected_ratings_need_the_password_however_a_link_names_them(data):
    page = pages.run_page("people", data=data)
    assert "which need the password" in pages.text(page)
    assert not page.get("plotly_chart")


@pytest.mark.parametrize("name", ["Starter set", "Try it"])
def test_a_study_is_not_taken_for_the_set_whose_name_it_has(add_study, name):
    add_study(name)
    page = pages.run_page("people", admin=True, data=f"study/{name}")
    *_, before, last = page.code[-1].value.splitlines()
    assert last.endswith(f"--study '{name}'")
    assert " probe " in before
