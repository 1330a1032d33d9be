import json

import pandas as pd
import pytest

import cap_core
from cap_core.base.settings import ASSETS
from cap_core.recipes.recipe import PAPER_RECIPE, read_recipe
from cap_core.replication import tables
from cap_core.replication.claims import Figure, exceeds, reproduces
from cap_core.replication.findings import points_table
from cap_core.replication.record import Replication
from cap_core.results.catalog import SHIPPED

FIGURE = Figure(what="x", value=0.2, low=0.1, high=0.3, n=50)


def test_verdicts():
    assert [reproduces("", FIGURE, v, "").verdict for v in (0.1, 0.31)] == ["holds", "differs"]
    assert reproduces("", FIGURE, 0.31, "", rounding=0.02).verdict == "holds"
    found = [exceeds("", FIGURE, "", *rule) for rule in ((0,), (0.2,), (0.4,), (0.4, -1))]
    assert [(claim.verdict, claim.note) for claim in found] == [
        ("holds", ""),
        ("differs", "no clear effect"),
        ("differs", "the reverse"),
        ("holds", ""),
    ]
    assert exceeds("", Figure(what="x"), "").verdict == "not run"


def test_the_stored_claims_are_what_the_results_give_today(chip, cli):
    today = Replication.model_validate_json(cli("replication", SHIPPED, "--format", "json")[1])
    stored = tables.read_replication()
    pd.testing.assert_frame_equal(tables.numbers_table(today), tables.numbers_table(stored))
    pd.testing.assert_frame_equal(points_table(today.findings), points_table(stored.findings))


def test_a_claim_is_checked_on_the_results_that_are_given(cli):
    found = json.loads(cli("replication", SHIPPED / "gpt2-sp", "--format", "json")[1])
    run = {c["ours"]["what"]: c for c in reversed(found["pooling"]) if c["verdict"] != "not run"}
    assert all("synonyms" in measure for measure in run)
    report = cap_core.report(SHIPPED / "gpt2-sp").set_index(["level", "protocol", "layer"])
    row, ours = report.loc["word", "average", 0], run["Drop, synonyms"]["ours"]
    expected = row[["drop", "drop_ci_low", "drop_ci_high", "n_correct"]].tolist()
    assert [ours[name] for name in ("value", "low", "high", "n")] == pytest.approx(expected)
    assert run["Drop, synonyms"]["paper"] == "99.0% (table 8)"


def test_the_papers_grid_has_every_model_and_level_that_it_prints():
    recipe, printed = read_recipe(PAPER_RECIPE), pd.read_csv(ASSETS / "papers" / "cap-drops.csv")
    ours = set()
    for sweep in recipe.sweeps.values():
        tuning = recipe.finetunes.get(sweep.model)
        assert tuning is None or (tuning.task, tuning.template) == (sweep.task, sweep.template)
        ours |= {((tuning or sweep).model, bool(tuning), sweep.task, x) for x in sweep.levels}
    columns = ["model", "fine_tuned", "task", "level"]
    assert set(printed[columns].dropna().itertuples(index=False, name=None)) <= ours
    assert len(recipe.sweeps) == 10 * 3 * 2
