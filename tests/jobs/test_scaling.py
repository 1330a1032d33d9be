"""Several runs on one folder, Ray, a full disk, and memory that runs out."""

import io
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import psutil
import pytest
import torch
from loopback import free_port

import cap_core
from cap_core import CapError
from cap_core.jobs import cluster
from cap_core.jobs.parts import Part
from cap_core.models.block import Block
from cap_core.pooling.sweep import worker
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.pooling.sweep.ray_workers import RayWorkers, ray_workers
from cap_core.pooling.sweep.run import run_sweep
from cap_core.reports.kinds import open_result


@pytest.fixture
def settings(tiny_folders, items_file):
    model, items = str(tiny_folders["llama"]), str(items_file)
    return SweepSettings(model=model, items=items, all_items=True, information=True, shard_size=8)


@pytest.fixture
def alone(settings, tmp_path):
    return cap_core.read_result(run_sweep(settings, tmp_path / "alone", "cpu").path)


def flags(settings, out):
    return [*settings.command(None).split()[1:], "--device", "cpu", "--out", out]


def test_an_arrays_jobs_make_the_whole_result_between_them(settings, alone, cli, tmp_path):
    out, left = tmp_path / "out", []
    for number in (3, 1, 2):
        status, _, err = cli(*flags(settings, out), "--shard", f"{number}/3")
        left.append(len(open_result(out).missing_shards()))
        assert (status, "left for other jobs" in err) == (0, number != 2)
    assert left[0] in (5, 6) and left[1] in (2, 3) and left[2] == 0
    pd.testing.assert_frame_equal(cap_core.read_result(out), alone, check_exact=True)
    assert "its seed is 0, not 1" in cli(*flags(settings, out), "--shard", "1/3", "--seed", 1)[2]
    for text in ("0/3", "4/3", "1", "1/0"):
        assert "I from 1 to N" in cli(*flags(settings, out), "--shard", text)[2]


def test_overlapping_runs_at_once_leave_a_whole_result(settings, alone, tmp_path):
    model = cap_core.load_model(settings.model, device="cpu")
    parts = [None, Part(1, 1), Part(1, 2), Part(2, 2)]
    with ThreadPoolExecutor(4) as threads:
        list(
            threads.map(lambda p: run_sweep(settings, tmp_path / "out", model=model, part=p), parts)
        )
    pd.testing.assert_frame_equal(cap_core.read_result(tmp_path / "out"), alone, check_exact=True)
    folder = open_result(tmp_path / "out")
    folder.write_shard(0, items=[])  # from a run that finished the shard second
    assert len(folder.read("items")) == 64


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
def test_a_full_disk_loses_no_finished_shard(settings, alone, cli, tmp_path):
    out = tmp_path / "out"
    cli(*flags(settings, out), "--shard", "1/2")
    finished = {file: file.read_bytes() for file in out.glob("*/*.parquet")}
    name = f"{open_result(out).missing_shards()[0]:05}.parquet"
    (out / "pooled" / f".{name}.partial").symlink_to("/dev/full")
    status, _, err = cli(*flags(settings, out))
    assert (status, f"No space left on device ({out / 'pooled' / name})" in err) == (1, True)
    assert {file: file.read_bytes() for file in finished} == finished
    assert not list(out.glob("*/.*"))
    assert cli(*flags(settings, out))[0] == 0
    pd.testing.assert_frame_equal(cap_core.read_result(out), alone, check_exact=True)


def write_recipe(settings, folder):
    source = f"items = {json.dumps(settings.items)}\n"
    model = f"model = {json.dumps(settings.model)}\n"
    text = f"[finetunes.array-tuned]\n{model}{source}epochs = 1\n"
    text += f"[sweeps.a]\n{model}{source}shard_size = 16\n[sweeps.b]\n{model}{source}limit = 9\n"
    (folder / "recipe.toml").write_text(f'{text}[sweeps.c]\nmodel = "array-tuned"\n{source}')
    return folder / "recipe.toml"


def test_a_recipe_is_shared_out_with_its_fine_tunings(settings, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CAP_HOME", str(tmp_path))
    loads, load = [], worker.load_named
    monkeypatch.setattr(worker, "load_named", lambda *a: loads.append(a[0]) or load(*a))
    command = ["remake", write_recipe(settings, tmp_path), "--out", tmp_path / "out", "--shard"]
    assert "Leaving c for a later run" in cli(*command, "2/2")[2]
    assert loads == [settings.model]
    assert [cli(*command, text)[0] for text in ("1/2", "2/2")] == [0, 0]
    assert set(cap_core.report(tmp_path / "out")["n_items"]) == {64, 9, 64 - 13 - 5}
    command[1].write_text(
        '[sweeps.z]\nmodel = "a b"\nitems = "items.csv"\n' + command[1].read_text()
    )
    status, out, err = cli(*command, "1/2", "--only", "z,b")
    assert (status, out.strip()[-1], "z: Unknown model" in err) == (1, "b", True)


@pytest.mark.slow
def test_ray_gives_the_same_result_though_a_worker_is_killed(
    settings, alone, tmp_path, monkeypatch, capsys
):
    def children(word):
        found = psutil.Process().children(recursive=True)
        return [p for p in found if p.status() != "zombie" and word in " ".join(p.cmdline())]

    killed = []

    def kill_one(what, done, total):
        if done and not killed:
            killed.extend(children("ray::_Actor"))
            for process in killed:
                os.kill(process.pid, signal.SIGKILL)

    with ray_workers(None, 2, "cpu") as workers:
        assert not children("dashboard.py")
        [node] = workers.cluster._ray.nodes()
        assert node["NodeManagerAddress"] in ("127.0.0.1", "::1")
        run_sweep(settings, tmp_path / "out", progress=kill_one, workers=workers)
        with pytest.raises(CapError, match=r"^Layer 9 is out of range"):
            run_sweep(
                settings.model_copy(update={"layers": (9,)}), tmp_path / "bad", workers=workers
            )
        monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 0)
        ray = workers.cluster._ray
        unplaced = (
            ray.remote(num_cpus=1)(cluster._Actor)
            .options(resources={"absent": 1})
            .remote(print, "cpu", 1, tmp_path, tmp_path)
        )
        with pytest.raises(CapError, match="no place for a worker"):
            RayWorkers(cluster.Cluster(ray, [unplaced])).plan(settings, [], "")
    assert killed
    assert "raylet" not in capsys.readouterr().out
    pd.testing.assert_frame_equal(cap_core.read_result(tmp_path / "out"), alone, atol=1e-5)


def test_an_address_where_no_cluster_listens_is_refused_at_once(settings, cli, tmp_path):
    for address in (f"127.0.0.1:{free_port()}", f"ray://127.0.0.1:{free_port()}", "head:port"):
        status, _, err = cli(*flags(settings, tmp_path / "out"), "--ray-address", address)
        assert (status, f"Could not reach Ray at {address}" in err) == (1, True)


def test_workers_are_fitted_to_the_machines():
    nodes = [{"CPU": 16, "GPU": 4}, {"CPU": 6, "GPU": 2}, {}]
    asked = [(None, "auto"), (3, "auto"), (2, "cuda"), (None, "cpu"), (2, "cpu")]
    found = [cluster._divide(nodes, *each) for each in asked]
    assert found == [(6, 1, 1), (3, 1, 2), (2, 1, 2), (5, 4, 0), (2, 8, 0)]
    with pytest.raises(CapError, match="has 6 GPUs"):
        cluster._divide(nodes, 7, "auto")


def test_a_worker_with_other_weights_is_refused(settings, tiny_folders, items_file):
    items = cap_core.corpora.item_sources.items_for(settings, print)
    plan = worker.Worker("cpu").plan(settings, items, "")
    other = worker.Worker("cpu", model=cap_core.load_model(tiny_folders["gpt2"], device="cpu"))
    with pytest.raises(CapError, match="Give every machine the same"):
        other.tables(plan.manifest, plan.panel, plan.shards[0])


def test_batches_are_halved_until_they_fit(settings, alone, tmp_path, monkeypatch):
    room, finish = [150], Block.finish

    def limited(block, stream, *rest):
        if len(stream) > room[0]:
            raise torch.OutOfMemoryError
        return finish(block, stream, *rest)

    model = cap_core.load_model(settings.model, device="cpu")
    monkeypatch.setattr(Block, "finish", limited)
    found = cap_core.read_result(run_sweep(settings, tmp_path / "out", model=model).path)
    assert 64 <= model.batches.tokens <= 256
    key = ["item", "layer", "protocol"]
    found, alone = (rows.sort_values(key, ignore_index=True) for rows in (found, alone))
    pd.testing.assert_frame_equal(found, alone, rtol=1e-3, atol=1e-3)
    room[0] = 1
    with pytest.raises(CapError, match="even with the smallest batches"):
        run_sweep(settings, tmp_path / "none", model=model)


def test_a_dry_run_estimates_each_entry_and_makes_nothing(settings, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("CAP_HOME", str(tmp_path / "home"))
    recipe = write_recipe(settings, tmp_path)
    recipe.write_text(recipe.read_text() + '[sweeps.d]\nmodel = "no such/model"\ntask = "hp"\n')
    status, out, err = cli("remake", recipe, "--dry-run")
    costs = pd.read_csv(io.StringIO(out)).set_index("name")
    assert (status, list(costs["items"][:4])) == (0, [13, 64, 9, 64 - 13 - 5])
    assert costs["minutes"]["a"] > 3 * costs["minutes"]["b"] > 0
    assert "Unknown model" in costs["note"]["d"]
    assert "Not estimated: 1 of 5" in err
    assert not (tmp_path / "home").exists()
