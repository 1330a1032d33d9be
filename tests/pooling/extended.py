"""Run by test_options.py, on a copy of the source with a variant and a protocol added.

The variant ``negated`` and the protocol ``minus`` both negate, so that each checks the other.
"""

import inspect
import io
import json
import shlex

import pages
import pandas as pd
import pytest

import cap_core
from app.runtime import loaders
from app.screens.own_items import page as own_items
from app.widgets.variant_form import variant_state
from cap_core.base.settings import DEFAULT_MODEL, PROGRAM
from cap_core.reports.kinds import open_result
from cap_core.results.catalog import SHIPPED

PROMPT = 'a knife_fight is a type of "'


def test_the_library_and_the_command(gpt2, cli):
    assert inspect.signature(cap_core.cap).parameters["negated"].default is False
    assert "negated: Negate each pooled vector." in cap_core.cap.__doc__
    negated = cap_core.cap(gpt2, PROMPT, layer=3, protocol="sum", negated=True)
    assert negated == cap_core.cap(gpt2, PROMPT, layer=3, protocol="minus")
    assert negated != cap_core.cap(gpt2, PROMPT, layer=3, protocol="sum")

    for command in ("cap", "sweep"):
        assert all(word in cli(command, "--help")[1] for word in ("--negated", "Negate", "minus"))
    printed = cli("cap", PROMPT, "--layer", 3, "--protocol", "sum", "--negated", "--json")[1]
    found = json.loads(printed)["pooled"][0]["probability"]
    assert found == pytest.approx(negated.pooled[0].probability, rel=1e-3)


def test_a_sweep_its_manifest_and_its_pages(gpt2, home, cli, tmp_path):
    [answer] = cap_core.cap(gpt2, PROMPT, layer=0, top=1).clean  # only a right one has a curve
    items, out = [(PROMPT, answer.token)], home / "results" / "negated"
    cap_core.sweep(gpt2, items=items, protocols=["sum", "minus"], negated=True, out=out)
    stored = json.loads((out / "manifest.json").read_text("utf-8"))
    assert stored["settings"]["negated"] is stored["method"]["negated"] is True
    assert set(cap_core.report(out)["variant"]) == {"negated"}
    link = variant_state(open_result(out).manifest.settings)
    assert link == {"negated": "true", "start": "tokenizer"}
    assert cli(*shlex.split(stored["command"])[1:-1], tmp_path / "again")[0] == 0
    rows = cap_core.read_result(tmp_path / "again")
    pd.testing.assert_frame_equal(rows, cap_core.read_result(out), rtol=1e-3)

    page = pages.run_page("curves", models="my/negated", tasks="items.json", protocols="minus")
    assert not pages.errors(page)
    assert "--negated" in page.code[0].value
    assert "Minus the sum" in page.get("plotly_chart")[0].proto.spec


def test_older_results_stay_as_they_are():
    manifest = open_result(SHIPPED / "gpt2-hp").manifest
    assert manifest.settings.departures() == []
    assert "negated" not in manifest.settings.command(None)


def test_the_live_page(cli):
    loaders.language_model(DEFAULT_MODEL).wait()
    loaders.PARSER.wait()
    assert "Minus the sum at layer 3" in pages.text(pages.run_page("live", protocol="minus"))
    page = pages.run_page("live", view="protocols", negated="true")
    assert page.toggle("negated--live").label == "Negate each pooled vector"
    typed = shlex.split(page.code[0].value.removeprefix(PROGRAM))
    assert "--negated" in typed
    printed = pd.read_csv(io.StringIO(cli(*typed)[1])).query("protocol == 'minus'")
    lines = json.loads(page.get("plotly_chart")[0].proto.spec)["data"]
    [drawn] = (line["y"] for line in lines if line.get("name") == "Minus the sum")
    assert drawn == pytest.approx(list(printed["probability"]), rel=1e-3)


def test_your_items(monkeypatch):
    offered = []
    monkeypatch.setattr(own_items, "show_items", lambda _, settings: offered.append(settings))
    assert not pages.errors(pages.run_page("items", table="example", negated="true"))
    assert [settings.departures() for settings in offered] == [["negated"]]
