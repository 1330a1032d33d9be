"""The commands under a chart must give that chart's numbers."""

import io
import json
import shlex

import pages
import pandas as pd
import pytest

from app.runtime import loaders
from app.widgets import commands
from cap_core.base.settings import DEFAULT_MODEL, PROGRAM
from cap_core.results.catalog import SHIPPED


def typed(line):
    assert line.startswith(PROGRAM)
    return shlex.split(line.removeprefix(PROGRAM))


def lines_of(page, chart=0):
    """Of lines with one name, that of the last panel."""
    traces = json.loads(page.get("plotly_chart")[chart].proto.spec)["data"]
    return {trace["name"]: trace["y"] for trace in traces if "name" in trace}


@pytest.mark.parametrize(
    ("path", "query", "line", "rows", "column"),
    [
        (
            "curves",
            {"tasks": "sp", "copied": "no"},
            "Words",
            "level == 'word' and protocol == 'average' and not target_in_prompt",
            "grouped_accuracy",
        ),
        (
            "controls",
            {"beside": "gpt2-hp-broadcast", "protocol": "max", "split": "target_in_prompt"},
            "gpt2",
            "series == 'curve' and not target_in_prompt",
            "survival",
        ),
        ("information", {}, "Hypernyms", "task == 'hp'", "gain"),
        (
            "probes",
            {"view": "learning"},
            "Affine",
            "probe == 'aff' and representation == 'avg'",
            "cosine",
        ),
    ],
)
def test_a_stored_charts_last_command_prints_it(cli, monkeypatch, path, query, line, rows, column):
    page = pages.run_page(path, **query)
    monkeypatch.chdir(SHIPPED)  # where the earlier commands' folders already are
    printed = pd.read_csv(io.StringIO(cli(*typed(page.code[0].value.splitlines()[-1]))[1]))
    assert lines_of(page)[line] == pytest.approx(list(printed.query(rows)[column]))


def test_the_live_charts_command_prints_it(cli):
    loaders.language_model(DEFAULT_MODEL).wait()
    loaders.PARSER.wait()
    state = {"kind": "free", "prompt": "-x it's $5 or\n a snow_storm", "answer": "day"}
    variants = {"site": "attention-output", "norm": "true", "spaces": "true", "start": "on"}
    page = pages.run_page("live", view="protocols", **state, **variants)
    printed = pd.read_csv(io.StringIO(cli(*typed(page.code[0].value))[1]))
    assert set(printed["answer"]) == {" day"}
    expected = printed.query("protocol == 'sum'")["probability"]
    assert lines_of(page)["Sum"] == pytest.approx(list(expected), rel=1e-3)


def test_the_correlations_command_prints_them(cli, monkeypatch, chip):
    page = pages.run_page("people")
    monkeypatch.chdir(SHIPPED)
    printed = json.loads(cli(*typed(page.code[3].value.splitlines()[1]), "--json")[1])["scores"]
    drawn = json.loads(page.get("plotly_chart")[3].proto.spec)["data"][0]["x"]
    assert drawn[:2] == pytest.approx([row["spearman"] for row in printed])


def test_a_fine_tuned_curve_starts_from_its_training():
    page = pages.run_page("curves", models="gpt2-hp-tuned", tasks="hp")
    steps = [typed(line)[0] for line in page.code[0].value.splitlines()]
    assert steps == ["finetune", "sweep", "report", "sweep", "report"]


def test_a_visitor_sees_no_path_in_a_command():
    stored = shlex.join(
        [
            *("cap-explorer", "sweep", "--model", "/srv/my model", "--items", r"C:\data\a.csv"),
            *("--parser", "trees:/srv/b.mrg", "--template", "a/b {}"),
        ]
    )
    assert typed(commands.respelled(stored, "sha256:0", shipped=False))[2::2] == [
        *("my model", "a.csv", "trees:b.mrg", "a/b {}"),
    ]
