"""Share a job out on Ray. Workers send their tables back, so only this process needs the folder."""

import logging
import os
import socket
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch
from urllib.parse import urlsplit

import torch

from cap_core.base.errors import CapError
from cap_core.base.progress import Tick
from cap_core.base.settings import home

_TRIES = 3
_PATIENCE_SECONDS = 600
_LOSSES = ("RayActorError", "OutOfMemoryError", "ObjectLostError", "NodeDiedError")
_CORES_A_WORKER = 4
Call = tuple[str, tuple[Any, ...]]
"""The name of a worker's method, and its arguments."""
MakeWorker = Callable[[str], Any]
"""Takes the name of a device."""


class _Actor:
    def __init__(
        self, make_worker: MakeWorker, device: str, threads: int, folder: Path, cap_home: Path
    ) -> None:
        # Where the command's folders are shared with this machine, names mean what they do there.
        if folder.is_dir():
            os.chdir(folder)
        if cap_home.is_dir():
            os.environ["CAP_HOME"] = str(cap_home)
        torch.set_num_threads(threads)
        self._worker = make_worker(device)

    def ready(self) -> None:
        """Answers once Ray has found this worker a place, and again after each restart."""

    def call(self, method: str, arguments: tuple[Any, ...]) -> Any:
        try:
            return getattr(self._worker, method)(*arguments)
        except CapError as error:  # raised, it would come back inside a traceback
            return error


class _Request(NamedTuple):
    actor: Any
    key: int | None
    """Of the call that it is working on. None while it is only asked whether it is ready."""


class Cluster:
    """Hands a call only to a worker that is up, and to another if that one dies."""

    def __init__(self, ray: Any, actors: Sequence[Any]) -> None:
        self._ray = ray
        self._actors = actors

    def release(self) -> None:
        for actor in self._actors:
            self._ray.kill(actor)

    def map(self, calls: dict[int, Call], tick: Tick) -> Iterator[tuple[int, Any]]:
        """Each call's key with its result, in any order."""
        ray = self._ray
        losses = tuple(getattr(ray.exceptions, name) for name in _LOSSES)
        todo, deaths = deque(calls), Counter[int]()
        awaited = {_ready(actor): _Request(actor, None) for actor in self._actors}
        last_busy = time.monotonic()
        while todo or _is_busy(awaited):
            tick()
            if _is_busy(awaited):
                last_busy = time.monotonic()
            elif time.monotonic() - last_busy > _PATIENCE_SECONDS:
                raise CapError(
                    "Ray has found no place for a worker. See `ray status` for what is free, "
                    "then run the command again. Finished shards are saved."
                )
            for answer in ray.wait(list(awaited), timeout=1)[0]:
                actor, key = awaited.pop(answer)
                try:
                    result = ray.get(answer)
                except losses as error:
                    if key is None or deaths[key] + 1 == _TRIES:
                        raise _dying(error) from None
                    deaths[key] += 1
                    todo.append(key)
                    self._wake_idle(awaited)
                    continue
                if isinstance(result, CapError):
                    raise result
                if todo:
                    following = todo.popleft()
                    awaited[actor.call.remote(*calls[following])] = _Request(actor, following)
                if key is not None:
                    yield key, result

    def _wake_idle(self, awaited: dict[Any, _Request]) -> None:
        """Ask each worker that has nothing to do whether it is ready, so that it gets a call."""
        engaged = {id(request.actor) for request in awaited.values()}
        for actor in self._actors:
            if id(actor) not in engaged:
                awaited[_ready(actor)] = _Request(actor, None)


def _is_busy(awaited: dict[Any, _Request]) -> bool:
    return any(request.key is not None for request in awaited.values())


@contextmanager
def open_cluster(
    make_worker: MakeWorker, address: str | None, n_workers: int | None, device: str
) -> Iterator[Cluster]:
    """On the cluster at ``address``, or on one that is started here and stopped afterwards."""
    if device not in ("auto", "cpu", "cuda", "mps"):
        raise CapError("Ray chooses each worker's card. Use --device auto, cpu, cuda or mps.")
    # Ray prints its news to stdout, at any time, where it would land among our data.
    with redirect_stdout(sys.stderr), connected(address) as ray:
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        count, cores, gpus = _divide(nodes, n_workers, device)
        kind = ray.remote(num_cpus=cores, num_gpus=gpus, max_restarts=-1)(_Actor)
        # Apple's GPU is a "GPU" to Ray too, so "auto" is left for each worker to settle.
        setup = make_worker, device if gpus else "cpu", cores, Path.cwd(), home().resolve()
        yield Cluster(ray, [kind.remote(*setup) for _ in range(count)])


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """The one place where Ray is started, so that it asks no cloud's metadata address."""
    if address is None:  # despite its name, this keeps Ray on loopback on every system
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    try:
        import ray
    except ImportError:
        raise CapError(
            'This needs the package ray. In the project\'s folder, run: pip install ".[ray]"'
        ) from None
    options: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.ERROR}
    # Ray would ask Google's metadata address about any TPU that it found.
    if not address:
        options |= {"include_dashboard": False, "resources": {"TPU": 0}}
    try:
        if address not in (None, "auto"):
            _check_reachable(str(address))
        # Even with the dashboard and usage reports off, Ray starts its API server, whose
        # UsageStatsHead asks the clouds' metadata addresses where it is. No setting stops that.
        # If a later Ray lacks this private name, the patch raises, and Ray is not started.
        with patch("ray._private.node.Node.start_api_server"):
            ray.init(address or "local", **options)
    except (AttributeError, OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise CapError(
            f"Could not {f'reach Ray at {address}' if address else 'start Ray'} "
            f"({str(error).splitlines()[0]}). Check the address, the token and Ray's version."
        ) from None
    try:
        yield ray
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Fail at once where nothing listens. Ray itself would go on trying for many minutes."""
    place = urlsplit(address if "//" in address else f"//{address}")
    if place.port is None:
        raise ValueError("it has no port")
    socket.create_connection((place.hostname, place.port), timeout=10).close()


def _divide(
    nodes: Sequence[dict[str, float]], wanted: int | None, device: str
) -> tuple[int, int, int]:
    """How many workers, and the cores and GPUs of each."""
    gpus = int(sum(node.get("GPU", 0) for node in nodes))
    if device in ("cuda", "mps") or (device == "auto" and gpus):
        if gpus < (wanted or 1):
            raise CapError(
                f"The cluster has {gpus} GPUs, and each worker needs one. Use fewer --workers, "
                "or --device cpu."
            )
        if wanted is None:
            return gpus, 1, 1
        return wanted, 1, _share([int(node.get("GPU", 0)) for node in nodes], wanted)
    cores = [int(node.get("CPU", 0)) for node in nodes]
    if sum(cores) < (wanted or 1):
        raise CapError(f"The cluster has {sum(cores)} cores, and each worker needs one. Use fewer.")
    count = wanted or sum(max(1, n // _CORES_A_WORKER) for n in cores if n)
    return count, _share(cores, count), 0


def _share(by_node: Sequence[int], n_workers: int) -> int:
    """The most cores or GPUs that each worker can have, given that it lies on one machine."""
    sizes = range(max(by_node), 0, -1)
    return next(size for size in sizes if sum(n // size for n in by_node) >= n_workers)


def _ready(actor: Any) -> Any:
    return actor.ready.options(max_task_retries=-1).remote()


def _dying(error: Exception) -> CapError:
    return CapError(
        f"Workers keep dying ({str(error).splitlines()[0]}). Check that each machine has CAP "
        "Explorer and enough memory, or use fewer --workers. Finished shards are saved."
    )
