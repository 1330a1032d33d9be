"""Files hold what is on screen, and the app's real LaTeX tables compile and fit a page."""

import io
import json
import re

import pages
import pandas as pd
import pytest
from typesetting import faults

import cap_core
from app.widgets import downloads
from cap_core.figures.style import model_colours
from cap_core.results.catalog import SHIPPED

VIEWS = [
    ("curves", {"drops": "true"}),
    ("controls", {"tests": "true"}),
    ("information", {}),
    ("controls", {"view": "reduction"}),
    ("replication", {}),
    ("replication", {"paper": "composition"}),
    ("probes", {"measure": "cosine"}),
    ("people", {}),
]


@pytest.fixture
def files(monkeypatch):
    """What each download button of the pages that were run would give."""
    builds = {}
    monkeypatch.setattr(
        downloads, "file_button", lambda _, build, file, kind: builds.update({file: build})
    )
    return builds


def test_the_pages_tables_fit_a_page(files, chip, tmp_path):
    tables = []
    for path, query in VIEWS:
        files.clear()
        assert not pages.errors(pages.run_page(path, **query))
        found = [build() for file, build in files.items() if file.endswith(".tex")]
        assert found, path
        assert all(r"\caption{" in table for table in found)
        tables += found
    assert r"6.73\%" in tables[0]
    assert faults(tables, tmp_path) == []


def test_a_reports_latex_has_few_columns_and_the_groups_among_them(cli, tmp_path):
    split = "--by", "target_in_prompt"
    row = cap_core.report(SHIPPED / "gpt2-sp", by=split[1]).iloc[0]
    sweep = cli("report", SHIPPED / "gpt2-sp", *split, "--latex")[1]
    header = next(line for line in sweep.splitlines() if " & " in line).split(" & ")
    assert header[:6] == [r"target\_in\_prompt", "Spans", "Protocol", "Layer", "n", "Survival"]
    assert len(header) == 7
    printed = re.search(
        rf"False & Words & Max & 0 & {row.n_tested} & (.*?) \((.*?), (.*?)\)", sweep
    )
    estimate = row.grouped_accuracy, row.ci_low, row.ci_high
    assert tuple(map(float, printed.groups())) == pytest.approx(estimate, abs=0.005)
    assert faults([sweep, cli("report", SHIPPED / "bert-probes", "--latex")[1]], tmp_path) == []


def test_the_probes_files_name_the_papers_column_and_mark_the_best(files):
    page = pages.run_page("probes", models="bert-probes", vectors="avg", measure="cosine")
    [chart] = page.get("plotly_chart")
    ours, paper = json.loads(chart.proto.spec)["data"]
    assert ours["marker"]["color"] == model_colours(["bert-base-uncased"])["bert-base-uncased"]
    for file in ("probes.csv", "probes-chart.csv"):
        saved = pd.read_csv(io.BytesIO(files[file]()))
        assert list(saved["cosine"]) == pytest.approx(ours["x"])
        assert list(saved["paper_cosine"]) == paper["x"]
        assert list(saved["is_best"]) == [x == max(ours["x"]) for x in ours["x"]]
    assert "& 0.9069 " in files["probes.tex"]()


def test_the_types_file_holds_the_drawn_types_in_words_and_codes(files):
    page = pages.run_page("types", shown="3", order="commonest")
    saved = pd.read_csv(io.BytesIO(files["types.csv"]()))
    drawn = json.loads(page.get("plotly_chart")[0].proto.spec)
    assert list(saved["mean"]) == pytest.approx(drawn["data"][0]["x"])
    for code, hover in zip(saved["code"], drawn["data"][0]["hovertext"], strict=True):
        assert code in hover
    assert saved["type"][0] == "prepositional phrase: preposition + noun phrase"
    assert saved["view"][0].endswith("n ≥ 200, commonest first")
