"""How Ray is started. Nothing here starts it, or opens a connection."""

import asyncio
import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

# Ray reads this once, on import, and a test elsewhere in this process starts it.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"

import ray
import torch
from ray._common.usage import usage_lib
from ray._private import services
from ray._private.accelerators import tpu
from ray._private.node import Node
from ray._private.resource_and_label_spec import ResourceAndLabelSpec

from cap_core import CapError
from cap_core.jobs import cluster
from cap_core.models.hardware import choose_device


@pytest.fixture(autouse=True)
def no_ray(monkeypatch):
    for name in ("init", "shutdown", "remote", "nodes"):
        monkeypatch.setattr(ray, name, Mock())
    monkeypatch.setattr(os, "environ", os.environ.copy())
    for owner, name in ((socket.socket, "connect"), (socket, "getaddrinfo")):
        monkeypatch.setattr(owner, name, Mock(side_effect=AssertionError("no network here")))


@pytest.mark.skipif(sys.platform == "win32", reason="its event loop connects to itself")
def test_rays_api_server_would_ask_the_cloud_even_with_reports_off(monkeypatch, tmp_path):
    """Once this fails, Ray has a setting for it, and the patch in ``connected`` can go."""
    from ray.dashboard.modules.usage_stats.usage_stats_head import UsageStatsHead

    monkeypatch.setattr(usage_lib, "get_cloud_from_metadata_requests", ask := Mock(return_value=""))
    monkeypatch.setattr(os.path, "expanduser", lambda path: str(tmp_path / "absent"))
    head = Mock(usage_stats_enabled=False, _report_disabled_usage_async=lambda: asyncio.sleep(0))
    with ThreadPoolExecutor(1) as thread:  # Playwright may hold this thread's event loop
        thread.submit(asyncio.run, UsageStatsHead.run(head)).result()
    assert ask.called


def test_the_api_server_is_not_started(monkeypatch):
    monkeypatch.setattr(services, "start_api_server", start := Mock(return_value=(None, None)))
    node = Mock(all_processes={}, get_log_file_names=Mock(return_value=(None, None)))

    def start_head(*arguments, **options):
        Node.start_api_server(node, include_dashboard=False, raise_on_failure=False)

    ray.init.side_effect = start_head
    with cluster.connected(None):
        assert ray.init.called and not start.called
    start_head()
    assert start.called


def test_a_ray_that_cannot_be_patched_is_not_started(monkeypatch):
    monkeypatch.delattr(Node, "start_api_server")
    with pytest.raises(CapError, match="Ray's version"), cluster.connected(None):
        pass
    assert not ray.init.called


def test_no_metadata_is_asked_for_on_a_machine_with_tpus(monkeypatch):
    monkeypatch.setattr(tpu, "_get_tpu_metadata", ask := Mock(return_value=None))
    monkeypatch.setattr(tpu.TPUAcceleratorManager, "get_current_node_num_accelerators", lambda: 4)
    with cluster.connected(None):
        ours = ray.init.call_args.kwargs["resources"]
    for resources, asks in ((ours, False), (None, True)):
        ResourceAndLabelSpec(num_gpus=0, resources=resources).resolve(True, "127.0.0.1")
        assert ask.called == asks


@pytest.mark.parametrize("device", ["auto", "mps"])
def test_a_worker_on_apple_silicon_gets_mps(monkeypatch, device):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    ray.nodes.return_value = [{"Alive": True, "Resources": {"CPU": 8, "GPU": 1}}]
    with cluster.open_cluster(print, None, None, device):
        [made] = ray.remote.return_value.return_value.remote.call_args_list
    assert choose_device(made.args[1]).type == "mps"
    with (
        pytest.raises(CapError, match="or --device cpu"),
        cluster.open_cluster(print, None, 2, device),
    ):
        pass


def test_rays_news_stays_out_of_the_data(cli, monkeypatch, tmp_path):
    def run_recipe(*arguments):
        print("(raylet) A worker died")
        yield "made"

    monkeypatch.setattr("cap_core.recipes.remake.run_recipe", run_recipe)
    ray.nodes.return_value = [{"Alive": True, "Resources": {"CPU": 2}}]
    status, out, err = cli("remake", "--ray", "--out", tmp_path)
    assert (status, out, "raylet" in err) == (0, "made\n", True)
