"""The ``remake`` command."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from cap_core.base.settings import results_folder

from . import options, scaling
from .terminal import resumable, show_progress


def remake(
    recipe: Annotated[
        Path | None,
        Argument(
            help="A recipe file, or paper for the pooling paper's grid. By default the shipped one."
        ),
    ] = None,
    out: Annotated[
        Path | None, Option(help="The folder to make them in. By default CAP_HOME/results.")
    ] = None,
    only: Annotated[
        str, Option(help="Names or patterns of the entries to make, with commas.")
    ] = "",
    device: options.Device = "auto",
    shard: scaling.Shard = None,
    ray: scaling.Ray = False,
    ray_address: scaling.RayAddress = None,
    n_workers: scaling.NWorkers = None,
    dry_run: scaling.DryRun = False,
) -> None:
    """Make every result that a recipe lists. Run it again to resume."""
    from cap_core.recipes.recipe import PAPER_RECIPE, SHIPPED_RECIPE, read_recipe

    file, folder = recipe or SHIPPED_RECIPE, out or results_folder()
    if file == Path("paper") and not file.is_file():
        file = PAPER_RECIPE
    patterns, part = options.comma_list(only), scaling.part(shard)
    wanted = read_recipe(file).only(patterns)
    if dry_run:
        from cap_core.recipes.estimate import Estimator

        with show_progress() as progress:
            costs = list(Estimator(device, progress).recipe(wanted, file.parent))
        scaling.print_costs(costs)
        return
    # This loads torch, which a slip in the recipe need not wait for.
    from cap_core.recipes.remake import run_recipe

    stdout = sys.stdout  # while Ray runs, that name leads to stderr
    with (
        resumable(),
        show_progress() as progress,
        scaling.workers(ray, ray_address, n_workers, device, progress) as workers,
    ):
        for path in run_recipe(file, folder, patterns, device, progress, part, workers):
            print(path, file=stdout, flush=True)
