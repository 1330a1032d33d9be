"""A sweep's workers on a Ray cluster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import cast

from cap_core.base.progress import Progress, silent
from cap_core.corpora.items import Item
from cap_core.jobs.cluster import Cluster, open_cluster
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.pooling.sweep.worker import Advance, Plan, Tables, Worker


@dataclass(frozen=True)
class RayWorkers:
    """Does what one ``Worker`` does, by calling those in the cluster."""

    cluster: Cluster
    progress: Progress = silent

    def plan(self, settings: SweepSettings, items: Sequence[Item], command: str) -> Plan:
        tick = partial(self.progress, f"Waiting for a worker to load {settings.model}", 0, None)
        [(_, plan)] = self.cluster.map({0: ("plan", (settings, items, command))}, tick)
        return cast(Plan, plan)

    def run(
        self, plan: Plan, indices: Sequence[int], advance: Advance
    ) -> Iterator[tuple[int, Tables]]:
        calls = {i: ("tables", (plan.manifest, plan.panel, plan.shards[i])) for i in indices}
        return self.cluster.map(calls, lambda: advance(0))

    def release(self) -> None:
        self.cluster.release()


@contextmanager
def ray_workers(
    address: str | None, n_workers: int | None, device: str, progress: Progress = silent
) -> Iterator[RayWorkers]:
    with open_cluster(Worker, address, n_workers, device) as cluster:
        yield RayWorkers(cluster, progress)
