"""People and models. The ratings here are simulated."""

import json

import pages
import pandas as pd
import pytest

from app.data import shipped
from app.screens.people import page as people
from cap_core.composition.embedding import score_pairs
from cap_core.composition.phrase_scores import stored_probes
from cap_core.figures.people import scatter_figure
from cap_core.literalness.accuracy import accuracy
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


@pytest.mark.parametrize("data", ["study/simulated", "study/unheard of", "try-it"])
def test_collected_ratings_need_the_password_however_a_link_names_them(data):
    page = pages.run_link("people", data=data)
    assert "which need the password" in pages.text(page)
    assert not page.get("plotly_chart")


@pytest.mark.parametrize("name", ["Starter set", "Try it"])
def test_a_study_is_not_taken_for_the_set_whose_name_it_has(add_study, name):
    add_study(name)
    page = pages.run_page("people", admin=True, data=f"study/{name}")
    *_, before, last = page.code[-1].value.splitlines()
    assert last.endswith(f"--study '{name}'")
    assert " probe " in before


def test_every_result_is_drawn_with_its_interval_and_n():
    charts = pages.run_page("people", data="starter").get("plotly_chart")[:3]
    drawn = [
        (trace["name"], x, x - below, x + above, text)
        for chart in charts
        for trace in json.loads(chart.proto.spec)["data"]
        for x, below, above, text in zip(
            trace["x"],
            trace["error_x"]["arrayminus"],
            trace["error_x"]["array"],
            trace["hovertext"],
            strict=True,
        )
    ]
    assert len(drawn) == len(accuracy().results)
    for result in accuracy().results:
        [(*bounds, text)] = [
            rest for name, x, *rest in drawn if (name, x) == (result.method, result.value)
        ]
        assert bounds == pytest.approx([result.low, result.high])
        assert f"n = {result.n:,} {result.unit}" in text


def test_rated_phrases_stand_at_their_values():
    points = pd.DataFrame({"phrase": list("abc"), "human": [5, 5, 1.5], "score": [0.9, 0.8, 0.1]})
    [trace] = scatter_figure(points.assign(is_idiom=None), "Score").data
    assert (trace.x, trace.y) == ((5, 5, 1.5), (0.9, 0.8, 0.1))
