"""The ``sweep`` command."""

from typing import Annotated

from typer import Option

from cap_core.results.sweep_manifest import SweepSettings
from cap_core.settings import DEFAULT_MODEL, PROGRAM, home

from . import options
from .terminal import resumable, say, show_progress


def sweep(
    model: options.Model = DEFAULT_MODEL,
    task: Annotated[
        str | None, Option(help="idm (definitions), sp (synonyms) or hp (hypernyms).")
    ] = None,
    items: Annotated[
        str | None,
        Option(help="A CSV, TSV, xlsx or JSON Lines file with the columns prompt, target."),
    ] = None,
    level: Annotated[
        str, Option(help="One or more of word, phrase, random, random-phrase, with commas.")
    ] = "word",
    layers: Annotated[str | None, Option(help="Such as 0,8,11. All by default.")] = None,
    protocols: Annotated[str, Option(help="Any of max, mean, sum, last, first.")] = "max,mean,sum",
    limit: Annotated[
        int | None, Option(help="Take a seeded sample of this many single-token items.")
    ] = None,
    all_items: Annotated[
        bool, Option("--all-items", help="Pool the wrongly answered items too.")
    ] = False,
    depth: options.Depth = 1,
    join_last_token: options.JoinLastToken = False,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    dtype: options.Dtype = "float32",
    shard_size: Annotated[int, Option(help="Items saved at a time.")] = 512,
    out: options.Out = None,
) -> None:
    """Pool many items at many layers into a result. Run it again to resume."""
    settings = SweepSettings.checked(
        model=model,
        task=task,
        items=items,
        levels=options.comma_list(level),
        layers=None if layers is None else options.layer_list(layers),
        protocols=options.comma_list(protocols),
        limit=limit,
        all_items=all_items,
        depth=depth,
        join_last_token=join_last_token,
        seed=seed,
        dtype=dtype,
        shard_size=shard_size,
    )
    out = out or home() / "results" / settings.folder_name()
    with resumable(), show_progress() as progress:
        from cap_core.jobs.sweep import run_sweep

        folder = run_sweep(settings, out, device, progress)
    counts = folder.manifest.counts
    correct = int(folder.read("items")["correct"].sum())
    say(
        f"Scored {counts.scored:,} of {counts.candidates:,} items; {counts.left_out:,} left out "
        f"because the target is not a single token. {correct:,} answered correctly.\n"
        f"`{PROGRAM} report` summarises the result."
    )
    print(out)
