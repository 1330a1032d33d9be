"""The ``sweep`` command."""

from collections.abc import Iterator
from pathlib import Path

from cap_core.base.errors import CapError
from cap_core.base.notices import listening
from cap_core.base.settings import PROGRAM, results_folder
from cap_core.jobs.parts import Part
from cap_core.pooling.analysis.left_out import why_left_out
from cap_core.pooling.running_text.options import TextSettings
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.pooling.sweep.table_defaults import fitted_to_table
from cap_core.results.folder import ResultFolder
from cap_core.results.manifest import Manifest

from . import options, scaling
from .terminal import resumable, say, say_findings, show_progress

_WHAT_NEXT = f"`{PROGRAM} report` summarises the result, and `export` makes its figure and table."


@options.with_settings
def sweep(
    settings: SweepSettings | TextSettings,
    device: options.Device = "auto",
    out: options.Out = None,
    shard: scaling.Shard = None,
    ray: scaling.Ray = False,
    ray_address: scaling.RayAddress = None,
    n_workers: scaling.NWorkers = None,
    dry_run: scaling.DryRun = False,
) -> None:
    """Pool many items, or running text, at many layers into a result. Run it again to resume."""
    part = scaling.part(shard)
    if isinstance(settings, TextSettings):
        if dry_run or ray or ray_address or n_workers:
            raise CapError(
                "Running text is not estimated, and does not run on Ray. Try it with --limit 4, "
                "and share a long run among jobs with --shard."
            )
        _sweep_text(settings, out or results_folder() / settings.folder_name(), device, part)
        return
    settings = fitted_to_table(settings)
    out = out or results_folder() / settings.folder_name()
    if dry_run:
        from cap_core.recipes.estimate import Estimator

        with show_progress() as progress:
            cost = Estimator(device, progress).sweep(out.name, settings)
        scaling.print_costs([cost])
        return
    with resumable(), show_progress() as progress:
        from cap_core.pooling.sweep.run import run_sweep

        with scaling.workers(ray, ray_address, n_workers, device, progress) as workers:
            folder = run_sweep(settings, out, device, progress, part=part, workers=workers)
    if _is_finished(folder):
        _describe(folder)
    print(out)


def _sweep_text(settings: TextSettings, out: Path, device: str, part: Part | None) -> None:
    with resumable(), show_progress() as progress:
        from cap_core.pooling.running_text.run import run_text_sweep

        folder = run_text_sweep(settings, out, device, progress, part=part)
    if _is_finished(folder):
        counts, size = folder.manifest.counts, folder.manifest.settings.window
        say(f"Scored {counts.scored:,} of {counts.candidates:,} windows of up to {size:,} tokens.")
        say(_WHAT_NEXT)
    print(out)


def _is_finished(folder: ResultFolder[Manifest]) -> bool:
    """If it is not, says how much is left."""
    if missing := folder.missing_shards():
        say(f"This job's share is done. Shards left for other jobs: {len(missing)}.")
    return not missing


def _describe(folder: ResultFolder[SweepManifest]) -> None:
    counts, settings = folder.manifest.counts, folder.manifest.settings
    correct = int(folder.read("items")["correct"].sum())
    which = "held-out items" if folder.manifest.method.split == "test" else "items"
    scored = f"Scored {counts.scored:,} of {counts.candidates:,} {which}"
    say(f"{scored}; {counts.left_out:,} left out. {correct:,} answered correctly.")
    for line in why_left_out(folder):
        say(line)
    for line in _nothing_to_pool(folder):
        say(line)
    if settings.controls:
        from cap_core.pooling.analysis.control_report import controls

        with listening():  # the warnings came before the run
            table = controls(folder.path)
        say_findings(table)
        if len(settings.levels) > 1:
            say(f"That is for --level {settings.controlled[0]}.")
        say(f"`{PROGRAM} controls` has each layer’s numbers.")
    say(_WHAT_NEXT)


def _nothing_to_pool(folder: ResultFolder[SweepManifest]) -> Iterator[str]:
    """For each level, how many right answers have no span of several tokens."""
    from cap_core.pooling.analysis.stored_summary import stored_summary

    fate = "are counted apart" if folder.manifest.sets_apart else "count as surviving"
    if summary := stored_summary(folder):
        for row in summary.by_copying[None].drop_duplicates("level").itertuples():
            if row.n_nothing_pooled:
                yield (
                    f"At the level {row.level}, {row.n_nothing_pooled:,} of the {row.n_correct:,} "
                    f"right answers have nothing to pool, and {fate}."
                )
