"""The ``sweep`` command."""

from cap_core.base.settings import PROGRAM, results_folder
from cap_core.results.folder import ResultFolder
from cap_core.results.manifest import SweepManifest
from cap_core.spec.sweep import SweepSettings

from . import options, scaling
from .terminal import resumable, say, show_progress


@options.with_settings
def sweep(
    settings: SweepSettings,
    device: options.Device = "auto",
    out: options.Out = None,
    shard: scaling.Shard = None,
    ray: scaling.Ray = False,
    ray_address: scaling.RayAddress = None,
    n_workers: scaling.NWorkers = None,
    dry_run: scaling.DryRun = False,
) -> None:
    """Pool many items at many layers into a result. Run it again to resume."""
    out = out or results_folder() / settings.folder_name()
    part = scaling.part(shard)
    if dry_run:
        from cap_core.jobs.estimate import Estimator

        with show_progress() as progress:
            cost = Estimator(device, progress).sweep(out.name, settings)
        scaling.print_costs([cost])
        return
    with resumable(), show_progress() as progress:
        from cap_core.jobs.sweep import run_sweep

        with scaling.workers(ray, ray_address, n_workers, device, progress) as workers:
            folder = run_sweep(settings, out, device, progress, part=part, workers=workers)
    if missing := folder.missing_shards():
        say(f"This job's share is done. Shards left for other jobs: {len(missing)}.")
    else:
        _describe(folder)
    print(out)


def _describe(folder: ResultFolder[SweepManifest]) -> None:
    counts = folder.manifest.counts
    correct = int(folder.read("items")["correct"].sum())
    which = "held-out items" if folder.manifest.method.split == "test" else "items"
    say(
        f"Scored {counts.scored:,} of {counts.candidates:,} {which}; {counts.left_out:,} left out "
        f"because the target is not a single token. {correct:,} answered correctly.\n"
        f"`{PROGRAM} report` summarises the result."
    )
