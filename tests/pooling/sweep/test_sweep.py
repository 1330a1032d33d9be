import json
import shlex
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
import tiny
from filelock import FileLock

import cap_core
from cap_core import CapError
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.reports.kinds import open_result


@pytest.fixture
def run(tiny_folders, items_file, tmp_path):
    def sweep(name="out", **settings):
        settings = {"items": items_file, "all_items": True, "layers": [0, 2], **settings}
        return cap_core.sweep(tiny_folders["gpt2"], out=tmp_path / name, **settings)

    return sweep


def test_rows_equal_single_prompts(tiny_model, items_file, tmp_path):
    """A short prompt gives the same alone as in a sweep with longer ones."""
    out = cap_core.sweep(
        tiny_model.info.name,
        items=items_file,
        out=tmp_path / "out",
        levels=["word", "phrase", "random"],
        protocols=["max", "last"],
        layers=[3, 1],
        all_items=True,
        limit=12,
        targets="single-token",
    )
    rows = cap_core.read_result(out)
    assert len(rows) == 12 * 3 * 2 * 2
    options = {"top": 999, "start_token": open_result(out).manifest.settings.start_token}
    for row in rows.sample(25, random_state=0).itertuples():
        setting = {"layer": row.layer, "protocol": row.protocol, "level": row.level}
        alone = cap_core.cap(tiny_model, row.prompt, **setting, **options)
        rank = [p.token_id for p in alone.pooled].index(row.target_id)
        assert (row.prediction, row.clean_prediction) == (
            alone.pooled[0].token,
            alone.clean[0].token,
        )
        assert row.target_rank == rank + 1
        assert row.target_probability == pytest.approx(alone.pooled[rank].probability, rel=1e-3)
        assert (row.length_before, row.length_after) == (len(alone.tokens), len(alone.spans))
        assert row.target_in_prompt


def test_only_right_answers_are_pooled_and_long_targets_can_be_left_out(tmp_path):
    rows = [
        ('knife_fight is a type of "', "fight"),
        ('knife_fight is a type of "', "banana"),
        ('knife_fight is a type of "', "dog"),
        ("The Eiffel Tower stands in the city of", "Paris"),
    ]
    file = tiny.write_items(tmp_path / "items.csv", rows)
    options = {"layers": [3], "targets": "single-token", "start_token": "tokenizer"}
    result = open_result(cap_core.sweep(DEFAULT_MODEL, items=file, out=tmp_path / "out", **options))
    assert result.manifest.counts.model_dump() == {"candidates": 4, "left_out": 1, "scored": 3}
    items = result.read("items").set_index("item")
    assert items["correct"].to_dict() == {"1": True, "3": False, "4": True}
    assert items["target_in_prompt"].to_dict() == {"1": True, "3": False, "4": False}
    assert set(result.read("pooled")["item"]) == {"1", "4"}
    assert len(cap_core.read_result(result.path)) == 2 * 3 + 1


def test_a_limit_is_a_seeded_sample(run):
    def sample(name, seed):
        return set(cap_core.read_result(run(name, limit=10, seed=seed))["item"])

    assert len(first := sample("a", 0)) == 10
    assert first == sample("b", 0) != sample("c", 1)


def test_the_stored_command_makes_the_result_again(run, cli, tmp_path, monkeypatch):
    out = run(levels=["phrase"], depth=2, join_last_token=True, limit=9, seed=4)
    (tmp_path / "again").mkdir()
    monkeypatch.chdir(tmp_path / "again")
    assert cli(*shlex.split(open_result(out).manifest.command)[1:])[0] == 0
    pd.testing.assert_frame_equal(cap_core.read_result("out"), cap_core.read_result(out))


def test_a_rerun_skips_finished_shards(run):
    out = run(shard_size=16)
    whole = cap_core.read_result(out)
    (out / "items" / "00002.parquet").unlink()
    with pytest.raises(CapError, match="3 of 4 shards"):
        cap_core.report(out)
    kept = (out / "items" / "00001.parquet").stat().st_ino
    pd.testing.assert_frame_equal(cap_core.read_result(run(shard_size=16)), whole, check_exact=True)
    assert (out / "items" / "00001.parquet").stat().st_ino == kept


@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
def test_a_sweep_survives_ctrl_c_and_kill(run, tiny_folders, items_file, tmp_path):
    out = tmp_path / "stopped"
    command = [sys.executable, "-m", "precompute", "sweep", "--model", tiny_folders["gpt2"]]
    command += ["--items", items_file, "--all-items", "--shard-size", "1", "--out", out]

    def finished():
        return len(list(out.glob("items/*.parquet")))

    for stop in (signal.SIGINT, signal.SIGKILL):
        before = finished()
        with subprocess.Popen(
            command,
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            while finished() < before + 2 and process.poll() is None:
                time.sleep(0.001)
            process.send_signal(stop)
            errors = process.stderr.read()
        assert before < finished() < 64, errors
        assert "Traceback" not in errors
        assert ("run the same command to resume" in errors) == (stop == signal.SIGINT)

    resumed, whole = (run(name, layers=None, shard_size=1) for name in ("stopped", "whole"))
    pd.testing.assert_frame_equal(
        cap_core.read_result(resumed), cap_core.read_result(whole), check_exact=True
    )


def test_other_settings_or_input_are_not_mixed_in(run, items_file):
    run()
    with pytest.raises(CapError, match=r"its layers is \(0, 2\), not \(1,\)"):
        run(layers=[1])
    items_file.write_text(items_file.read_text().replace("dog_cat", "dog_tea"))
    with pytest.raises(CapError, match="input hash"):
        run()


def test_a_folder_in_use_or_with_other_files_is_left_alone(run, tmp_path):
    out = run()
    with FileLock(out / ".lock"), pytest.raises(CapError, match="Another run"):
        run()
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "thesis.tex").touch()
    with pytest.raises(CapError, match="is not a result"):
        run("notes")


def test_an_overlong_prompt_is_named_before_anything_is_written(run, tmp_path):
    file = tiny.write_items(tmp_path / "long.csv", [("a", "dog"), (" a" * 300, "dog")])
    with pytest.raises(CapError, match=r"Item 2 .* limit is 256"):
        run(items=file)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 4}, "format 4.*Update"),
        ({"method": {"site": "attention"}}, "newer version.*site 'attention'"),
        ({"format_version": None}, "damaged"),
    ],
)
def test_a_manifest_that_is_not_understood_is_refused(run, change, message):
    file = run() / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(CapError, match=message):
        cap_core.report(file.parent)


def test_a_damaged_shard_is_named(run):
    out = run()
    shutil.copy(out / "manifest.json", out / "pooled" / "00000.parquet")
    with pytest.raises(CapError, match=r"00000\.parquet is damaged"):
        cap_core.report(out)
