"""What ``sweep`` and ``remake`` share: spreading the work, and estimating it."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option

from cap_core.base.progress import Progress
from cap_core.jobs.parts import Part

from .terminal import print_table, say

if TYPE_CHECKING:
    from cap_core.pooling.sweep.worker import Workers
    from cap_core.recipes.estimate import Cost

Shard = Annotated[
    str | None, Option(metavar="I/N", help="Do only the share of job I, from 1, among N jobs.")
]
Ray = Annotated[bool, Option("--ray", help="Sweep on Ray workers, started on this machine.")]
RayAddress = Annotated[str | None, Option(help="Sweep on the Ray cluster at this address.")]
NWorkers = Annotated[
    int | None,
    Option("--workers", min=1, help="How many Ray workers. By default one a GPU or four cores."),
]
DryRun = Annotated[
    bool, Option("--dry-run", help="Estimate time, memory and disk, and make nothing.")
]


def part(shard: str | None) -> Part | None:
    return None if shard is None else Part.read(shard)


def workers(
    ray: bool, address: str | None, count: int | None, device: str, progress: Progress
) -> AbstractContextManager["Workers | None"]:
    if not (ray or address or count):
        return nullcontext()
    from cap_core.pooling.sweep.ray_workers import ray_workers

    return ray_workers(address or None, count, device, progress)


def print_costs(costs: Iterable["Cost"]) -> None:
    import pandas as pd

    table = pd.DataFrame(map(asdict, costs)).astype({"items": "Int64"})
    print_table(table)
    if len(known := table.dropna(subset="minutes")):
        say(
            f"About {_duration(known['minutes'].sum())} on this machine (at most "
            f"{_duration(known['minutes_at_most'].sum())}), {known['memory_gb'].max():,.1f} GB of "
            f"memory and {known['disk_gb'].sum() * 1000:,.1f} MB of disk, without downloads."
        )
    if len(known) < len(table):
        say(f"Not estimated: {len(table) - len(known)} of {len(table)} entries. See their notes.")


def _duration(minutes: float) -> str:
    return f"{minutes:.1f} minutes" if minutes < 90 else f"{minutes / 60:,.1f} hours"
