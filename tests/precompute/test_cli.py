import io
import json
import subprocess
import sys

import pandas as pd
import pytest
import tiny

from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.results.catalog import SHIPPED, list_results


def test_cap_prints_json(cli):
    status, out, _ = cli("cap", "knife_fight", "--task", "hp", "--layer", 11, "--json")
    result = json.loads(out)
    assert status == 0
    assert list(result) == ["tokens", "spans", "clean", "pooled"]
    assert "".join(result["tokens"]) == 'knife_fight is a type of "'
    assert result["spans"][0] == [0, 3]
    assert list(result["clean"][0]) == ["token_id", "token", "probability"]
    for ranked in (result["clean"], result["pooled"]):
        probabilities = [entry["probability"] for entry in ranked]
        assert probabilities == sorted(probabilities, reverse=True)


def test_cap_prints_a_table_in_which_text_stays_text(cli, tiny_folders):
    status, out, _ = cli("cap", "[red]:smile: a", "--model", tiny_folders["gpt2"], "--spans", "0:2")
    assert status == 0
    assert out.replace("|", "").replace("] [", "").startswith("[<endoftext>[red]:smile: a]")
    assert "Pooled (mean, layer 0)" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["cap", " ", "--task", "idm"], "empty"),
        (["cap", "a", "--task", "x"], "idm, sp, hp"),
        (["cap", "a", "--spans", "1-2"], "such as 0:3"),
        (["cap", "a", "--model", "no such model"], "Unknown model"),
        (["sweep"], "either a task"),
        (["sweep", "--task", "hp", "--items", "x.csv"], "either a task"),
        (["sweep", "--task", "hp", "--layers", "one"], "such as 0,8,11"),
        (["sweep", "--task", "hp", "--limit", "0"], "limit"),
        (["sweep", "--task", "hp", "--protocols", "max,min"], "Unknown protocol 'min'"),
        (["sweep", "--items", "missing.csv"], "Cannot read missing.csv"),
        (["report", "missing"], "holds no result"),
        (["report", SHIPPED, "--by", "colour"], "target_in_prompt"),
        (["remake", "missing.toml"], "Cannot read missing.toml"),
        (["remake", "--only", "x"], "gpt2-idm"),
    ],
)
def test_bad_input_gets_one_message(cli, arguments, message):
    status, out, err = cli(*arguments)
    assert (status, out) == (1, "")
    assert message in err.splitlines()[-1]


def test_sweep_then_report_on_wordnet(cli, tmp_path):
    status, out, err = cli(
        "sweep", "--task", "hp", "--limit", 40, "--layers", "0,11", "--out", tmp_path
    )
    assert (status, out) == (0, f"{tmp_path}\n")
    assert "Scored 40 of 89,089 items; 63,725 left out" in err
    progress = [line for line in err.splitlines() if line.startswith("Sweeping")]
    assert progress[0] == f"Sweeping into {tmp_path.name}…"
    assert progress[-1] == f"Sweeping into {tmp_path.name}: 100%"
    assert not any(": 0%" in line for line in progress)
    table = pd.read_csv(io.StringIO(cli("report", tmp_path)[1]))
    assert " ".join(table.columns[:12]) == (
        "model task level protocol layer n_items n_correct baseline_accuracy grouped_accuracy "
        "drop ci_low ci_high"
    )
    drops = table.pivot(index="layer", columns="protocol", values="drop")
    assert list(drops["average"]) == pytest.approx(drops[["max", "mean", "sum"]].mean(axis=1))
    assert drops["average"][0] > drops["average"][11]
    sliced = pd.read_csv(io.StringIO(cli("report", tmp_path, "--by", "target_in_prompt")[1]))
    assert sliced.groupby("target_in_prompt")["n_items"].first().sum() == 40


def test_no_right_answer_is_reported_as_undefined(cli, tiny_folders, tmp_path):
    file = tiny.write_items(tmp_path / "items.csv", [("dog_cat is a", "tea")])
    cli("sweep", "--model", tiny_folders["gpt2"], "--items", file, "--out", tmp_path / "out")
    status, out, err = cli("report", tmp_path / "out")
    table = pd.read_csv(io.StringIO(out))
    assert (status, table["baseline_accuracy"][0]) == (0, 0)
    assert table["grouped_accuracy"].isna().all()
    assert "undefined" in err


def test_a_recipe_makes_results_that_the_app_lists(
    cli, tiny_folders, items_file, tmp_path, monkeypatch
):
    monkeypatch.setenv("CAP_HOME", str(tmp_path))
    entry = f"model = '{tiny_folders['gpt2']}'\nitems = 'items.csv'\nlimit = 5\n"
    (tmp_path / "recipe.toml").write_text(f"[sweeps.a]\n{entry}[sweeps.b]\n{entry}")
    assert cli("remake", tmp_path / "recipe.toml")[0] == 0
    (tmp_path / "results" / "broken").mkdir()
    (tmp_path / "results" / "broken" / "manifest.json").write_text("{")
    entries, skipped = list_results(SweepManifest)
    label = f"{tiny_folders['gpt2'].name} · start token · sample of 5"
    assert [entry.label for entry in entries if not entry.shipped] == [label, f"{label} · run 2"]
    assert [path.name for path in skipped] == ["broken"]

    (tmp_path / "recipe.toml").write_text(f"[sweeps.a]\n{entry}layer = [1]\n")
    assert "sweeps.a.layer" in cli("remake", tmp_path / "recipe.toml")[2]


def test_data_lists_what_is_there_and_what_is_not(cli, monkeypatch, gpt2):
    monkeypatch.setenv("CAP_DATA_SOURCE", "disk")
    status, out, _ = cli("data")
    assert status == 0
    assert all(name in out for name in ("WordNet", "spaCy", "roberta-base", gpt2.info.revision))
    status, out, err = cli("data", "--model", "org/absent")
    assert status == 1
    assert ["org/absent", "missing"] in [line.split() for line in out.splitlines()]
    assert "forbids downloads" in err


def test_an_unwritable_folder_gives_no_traceback(tiny_folders, items_file):
    command = [sys.executable, "-m", "precompute", "sweep", "--model", tiny_folders["gpt2"]]
    done = subprocess.run(
        [*command, "--items", items_file, "--out", items_file / "out"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("Error: ")
    assert "Traceback" not in done.stderr


def test_a_trace_has_every_layer(cli, tiny_folders):
    status, out, _ = cli("cap", "dog_cat is a", "--model", tiny_folders["gpt2"], "--trace")
    assert status == 0
    assert set(pd.read_csv(io.StringIO(out))["layer"]) == {0, 1, 2, 3}
