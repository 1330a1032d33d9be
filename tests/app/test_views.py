"""What every view owes: a link that restores it, and a way to take its charts away."""

import pages
import pytest

from app.screens.overview import page as overview
from app.screens.tour.slides import SLIDES
from cap_core import CapError
from cap_core.base.notices import warn
from cap_core.base.settings import home
from cap_core.ratings.phrase_sets import starter_set

VIEWS = [
    *((path, {}) for path in pages.PATHS),
    *(("tour", {"slide": str(number)}) for number in range(2, len(SLIDES) + 1)),
    *(("probes", {"view": view}) for view in ("learning", "layers", "weights")),
    *(("types", {"view": view}) for view in ("entity", "length")),
    *(("studies", {"name": "simulated", "part": part}) for part in ("coverage", "pilot")),
    ("controls", {"view": "reduction"}),
    ("controls", {"view": "two"}),
    ("controls", {"model": "gpt2-blimp-controls", "task": "blimp", "measure": "margin_change"}),
    ("curves", {"models": "bert-idm", "measure": "log_probability_change"}),
    ("people", {"data": "study/simulated"}),
    ("people", {"data": "try-it"}),
]
NOT_OF_THE_VIEW = {
    "Or try an example",
    "Or an example, chosen after seeing its result",
    "The address at which raters reach this app",
    "Rater",
}


@pytest.mark.parametrize(("path", "query"), VIEWS, ids=str)
def test_inputs_are_the_pages_own_and_in_its_link_and_charts_can_be_taken_away(
    stored_home, monkeypatch, path, query
):
    monkeypatch.setenv("CAP_ADMIN_PASSWORD", "x")
    page = pages.run_page(path, admin=True, **query)
    assert not pages.errors(page)
    keys = {widget.id.split("-", 2)[2]: widget for widget in pages.inputs(page)}
    assert [key for key in keys if not key.endswith(f"--{path}")] == []  # so no page shares one
    linked = {pages.key(page, name) for name in page.choices}
    assert {keys[key].label for key in keys.keys() - linked} <= NOT_OF_THE_VIEW

    n_charts = len(page.get("plotly_chart"))
    assert sum('class="save-svg"' in part.proto.body for part in page.get("html")) == n_charts
    assert sum(b.proto.label == "CSV" for b in page.get("download_button")) >= n_charts
    assert sum("python -m " in code.value for code in page.code) >= n_charts


def test_a_page_that_explains_an_error_does_not_count_as_open(monkeypatch):
    def show():
        warn(f"{home()} has <b>one</b> phrase.")
        raise CapError("It is damaged.")

    monkeypatch.setattr(overview, "show", show)
    page = pages.run_page("overview")
    assert not page.exception
    assert len(pages.errors(page)) == 1
    assert pages.text(page) == "CAP_HOME has <b>one</b> phrase.\nIt is damaged."


def test_a_link_to_a_study_asks_for_the_password(stored_home, monkeypatch):
    monkeypatch.setenv("CAP_ADMIN_PASSWORD", "x")
    page = pages.run_page("people", data="study/simulated")
    assert not page.get("plotly_chart")
    page.text_input[0].set_value("x")
    assert page.button[0].click().run().selectbox("data--people").value == "study/simulated"


def test_models_are_compared_on_the_same_phrases_or_not_at_all(stored_home, monkeypatch, cli):
    monkeypatch.setenv("CAP_ADMIN_PASSWORD", "x")
    phrases = [*starter_set().phrases["phrase"][:5], "an unscored phrase"]
    rows = (f"simulated,{phrase},{1 + n % 3}\n" for n, phrase in enumerate(phrases))
    (stored_home / "r.csv").write_text("rater,phrase,rating\n" + "".join(rows))
    cli("ratings", "import", stored_home / "r.csv", "--study", "mixed")
    shown = pages.text(pages.run_page("people", admin=True, data="study/mixed"))
    assert "every phrase: bert-base-uncased, gpt2, roberta-base" in shown
    assert "Holm p" not in shown
