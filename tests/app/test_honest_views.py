"""A page claims no more than its data can carry, and its files hold what is on screen."""

import json
import re

import pages
import pytest

import cap_core
from app.data import shipped, sweeps
from app.data.probes import probe_results
from app.runtime import loaders
from cap_core.base.notices import listening
from cap_core.base.settings import DEFAULT_PROBED_MODEL
from cap_core.composition.stored_scores import fitted_key, stored_scores
from cap_core.reports.kinds import open_result
from cap_core.results.catalog import SHIPPED


def test_a_tag_filter_gives_a_true_message_and_the_same_in_every_file(stored_home, saved):
    rows = cap_core.report(stored_home / "results" / "own-items", by="tag")
    expected = rows[rows["n_correct"] > 0].sort_values("n_items").iloc[0]
    tag = expected["tag"]
    asked = {"tasks": ["items.csv", "idm"], "show": "survived", "drops": "true"}
    page = pages.run_page("curves", tag=tag, **asked)
    assert f"gpt2, tag {tag}: undefined, because no item fits this filter." in pages.text(page)
    assert "answered correctly" not in pages.text(page).replace("answers correctly", "")
    for file in ("curves.csv", "drops.csv"):
        table = saved(file).query("task == 'items.csv'")
        assert set(table["tag"]) == {tag}
        assert set(table["n_tested"]) == {expected["n_correct"]}
    assert saved("items.csv")["view"].str.endswith(f"tag {tag}").all()


def test_replications_file_holds_the_rows_that_are_shown(saved):
    pages.run_page("replication", show="differs")
    table = saved("pooling.csv")
    assert set(table["verdict"]) == {"differs"}
    assert table["rule"].str.startswith("Holds if").all()
    assert {"our_value", "our_ci_low", "our_n", "paper_value"} <= set(table)
    assert not {"value", "paper", "n"} & set(table)


def test_files_name_their_result(saved):
    pages.run_page("controls", task="idm", tests="true")
    [view] = set(saved("paired-tests.csv")["view"])
    assert view.startswith("gpt2, Definitions, Words, Average, beside gpt2 · controls.")
    pages.run_page("probes", models=["gpt2-probes", "gpt2-layers"])
    assert saved("probes.csv")["result"].nunique() == 2


def test_the_minimum_count_follows_the_models_sample():
    page = pages.run_page("types")
    large = page.number_input("min_rule--types").value
    page.selectbox("model--types").select("gpt2-layers").run()
    assert page.number_input("min_rule--types").value < large / 10
    page.number_input("min_rule--types").set_value(9).run()
    assert (
        page.selectbox("probe--types").select("add").run().number_input("min_rule--types").value
        == 9
    )
    assert (
        page.selectbox("model--types")
        .select("gpt2-probes")
        .run()
        .number_input("min_rule--types")
        .value
        == large
    )


def test_a_sentence_is_not_ranked_where_every_score_is_one(monkeypatch):
    monkeypatch.setattr("app.screens.sentence.page.loaders.encoder", lambda *_: None)
    monkeypatch.setattr("app.screens.sentence.page.watch", lambda *_: None)
    monkeypatch.setattr("app.screens.sentence.page.watch_parser", lambda *_: None)
    page = pages.run_page("sentence", model="bert-layers", representation="cls", layer="0")
    assert not pages.errors(page)
    assert "every score is 1" in pages.text(page)
    assert "Less compositional" not in pages.text(page)


@pytest.mark.parametrize(
    ("text", "cause"), [("Der Hund jagt die Katze", "English"), ("I love 🙂 cats", "[UNK]")]
)
def test_a_sentence_that_the_model_cannot_read_gets_no_score(text, cause):
    loaders.encoder(
        DEFAULT_PROBED_MODEL, shipped.probed("bert-probes").manifest.model.revision
    ).wait()
    loaders.PARSER.wait()
    shown = pages.text(pages.run_page("sentence", text=text))
    assert cause in shown
    assert "Less compositional" not in shown


def test_the_papers_values_do_not_stand_beside_own_text(stored_home, saved):
    own = "my/own-trees"
    assert "The paper’s value" in pages.text(pages.run_page("types", view="length"))
    assert "The paper’s value" not in pages.text(pages.run_page("types", model=own, view="length"))
    pages.run_page("probes", models=own)
    assert saved("probes.csv")["paper_error_ratio"].isna().all()


@pytest.mark.parametrize(
    ("path", "query"),
    [
        ("curves", {"tasks": "items.csv"}),
        ("controls", {"task": "items.csv"}),
        ("controls", {"on": "items.csv", "view": "two"}),
        ("probes", {"models": "my/own-trees"}),
        ("types", {"model": "my/own-trees"}),
        ("people", {"model": "my/own-trees", "data": "starter"}),
    ],
    ids=str,
)
def test_a_page_repeats_what_the_run_warned_of(stored_home, path, query):
    for file in stored_home.glob("results/own-*/manifest.json"):
        file.write_text(
            json.dumps(json.loads(file.read_text()) | {"warnings": ["It is <German>."]})
        )
    assert "It is <German>." in pages.text(pages.run_page(path, **query))


def test_stored_scores_repeat_their_warnings_for_their_own_phrases_alone(stored_home, monkeypatch):
    monkeypatch.setenv("CAP_SHARE_RESULTS", "1")
    [file] = stored_home.glob("scores/*/manifest.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"warnings": ["It is unknown."]}))
    pairs = open_result(file.parent).read("pairs")
    phrases = pairs.assign(phrase=pairs["left"] + " " + pairs["right"])
    key = json.loads(file.read_text())["fitted_sha256"]
    [fitted] = [p.entry.folder for p in probe_results()[0] if fitted_key(p.entry.folder) == key]
    for wanted, expected in ((phrases, ["It is unknown."]), (phrases[:1], [])):
        with listening() as heard:
            stored_scores(wanted, fitted)
        assert [told.text for told in heard] == expected


def test_a_protocol_that_the_chosen_model_lacks_is_said_to_be_elsewhere():
    said = "no curve for “Last token”"
    page = pages.run_page("curves", protocols=["average", "last"])
    assert said in pages.text(page)
    other = re.search("these have one: ([^;<]*)", pages.text(page))[1]
    [model] = {sweep.model_id for sweep in sweeps.sweeps()[0] if sweep.entry.label == other}
    assert said not in pages.text(pages.run_page("curves", protocols="last", models=model))


def test_answers_with_nothing_to_pool_are_counted_beside_the_curve():
    rows = cap_core.read_result(SHIPPED / "gpt2-idm").query("level == 'word' and layer == 0")
    untouched = rows.loc[rows["length_before"] == rows["length_after"], "item"].nunique()
    assert f"{untouched:,} had nothing to pool" in pages.text(pages.run_page("curves"))
