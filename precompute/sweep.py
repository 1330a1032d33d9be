"""The ``sweep`` command."""

from typing import Annotated

from typer import Option

from cap_core.base.settings import DEFAULT_MODEL, PROGRAM, results_folder
from cap_core.results.folder import ResultFolder
from cap_core.results.manifest import SweepManifest
from cap_core.spec.sweep import SweepSettings

from . import options, scaling
from .terminal import resumable, say, show_progress


def sweep(
    model: options.Model = DEFAULT_MODEL,
    task: options.Task = None,
    items: options.Items = None,
    columns: options.Columns = None,
    joint: options.Joint = "auto",
    level: Annotated[
        str,
        Option(
            help="One or more of word, phrase and given (the items' own spans), and their "
            "controls random, random-phrase and random-given, with commas."
        ),
    ] = "word",
    layers: Annotated[str | None, Option(help="Such as 0,8,11. All by default.")] = None,
    protocols: Annotated[str, Option(help="Any of max, mean, sum, last, first.")] = "max,mean,sum",
    limit: Annotated[
        int | None, Option(help="Take a seeded sample of this many single-token items.")
    ] = None,
    all_items: Annotated[
        bool, Option("--all-items", help="Pool the wrongly answered items too.")
    ] = False,
    held_out: Annotated[
        bool,
        Option("--held-out", help="Score only the 72% that finetune, with this seed, holds out."),
    ] = False,
    information: Annotated[
        bool, Option("--information", help="Also measure entropy, information and redundancy.")
    ] = False,
    depth: options.Depth = 1,
    join_last_token: options.JoinLastToken = False,
    parser: Annotated[
        str, Option(help="spacy, benepar, trees:FILE, or given for the items' column parse.")
    ] = "spacy",
    site: options.Site = "residual",
    norm_preserving: options.NormPreserving = False,
    broadcast: options.Broadcast = False,
    positions: options.Positions = "renumbered",
    template: options.Template = None,
    pool_template: options.PoolTemplate = True,
    underscores: options.Underscores = "kept",
    start_token: options.StartToken = "tokenizer",
    chat_template: options.ChatTemplate = False,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    dtype: options.Dtype = "float32",
    shard_size: Annotated[int, Option(help="Items saved at a time.")] = 512,
    out: options.Out = None,
    shard: scaling.Shard = None,
    ray: scaling.Ray = False,
    ray_address: scaling.RayAddress = None,
    n_workers: scaling.NWorkers = None,
    dry_run: scaling.DryRun = False,
) -> None:
    """Pool many items at many layers into a result. Run it again to resume."""
    given = options.settings_among(locals(), SweepSettings)
    given["levels"], given["protocols"] = options.comma_list(level), options.comma_list(protocols)
    given["layers"] = None if layers is None else options.layer_list(layers)
    settings = SweepSettings.checked(**given)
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
