"""The values that the CAP paper prints, and which of our sweeps can be compared with them."""

from functools import cache

import pandas as pd

from cap_core.base.names import full_names
from cap_core.corpora.paper_tables import printed_cells, printed_table
from cap_core.corpora.tasks import TASKS
from cap_core.models.layers import layer_at
from cap_core.pooling.options import AVERAGE
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.pooling.sweep.options import Method
from cap_core.recipes.recipe import PAPER_RECIPE, read_recipe
from cap_core.stats.estimates import named, share_of

POSITIONS = (1, 25, 75, 100)
"""The relative depths that the CAP paper reports, in percent."""


@cache
def paper_drops(model: str, n_layers: int, fine_tuned: bool = False) -> pd.DataFrame:
    """The paper's cells for a model; none if it did not run that one. Callers share the table.

    The protocol ``average`` is our mean of three printed cells. A ``note`` marks a misprint.
    """
    cells = printed_cells("cap-drops.csv", model, fine_tuned=fine_tuned)
    cells = cells.assign(drop=cells["drop_percent"] / 100)
    keys = ["task", "level", "position_percent"]
    average = cells.groupby(keys, as_index=False).agg({"drop": "mean", "note": "max"})
    cells = pd.concat([cells, average.assign(protocol=AVERAGE)], ignore_index=True)
    layers = [layer_at(position / 100, n_layers) for position in cells["position_percent"]]
    return cells[[*keys, "protocol", "drop", "note"]].assign(layer=layers)


def paper_drops_for(manifest: SweepManifest) -> pd.DataFrame:
    """The cells that a sweep can be set beside: none if it ran a variant of the method."""
    origin, task = manifest.model.tuned_from, manifest.settings.source
    model = (origin or manifest.model).name
    cells = paper_drops(model, manifest.model.n_layers, fine_tuned=origin is not None)
    is_papers_run = (
        task in TASKS
        and manifest.method == Method(split=manifest.method.split)
        and manifest.template == papers_template(model, task)
        and (origin is None or origin.source == task)
    )
    return cells[(cells["task"] == task) & is_papers_run]


@cache
def papers_template(model: str, task: str) -> str:
    """The paper gives Qwen a template of its own."""
    for sweep in read_recipe(PAPER_RECIPE).sweeps.values():
        if sweep.model in full_names(model) and sweep.task == task:
            return str(sweep.wording())
    return str(TASKS[task].template())


def paper_share(model: str, task: str, measure: str, fine_tuned: bool = False) -> float:
    """A GPT-2 model's ``accuracy``, or its ``token_reduction`` at word level, as a share."""
    cells = printed_cells(
        "cap-baselines.csv", model, fine_tuned=fine_tuned, task=task, measure=measure
    )
    return float(cells["percent"].item()) / 100


def beside_blimp(items: pd.DataFrame) -> pd.DataFrame:
    """By paradigm, a sweep's unpooled accuracy, and what BLiMP's authors give for their GPT-2."""
    published = printed_table("blimp.csv").set_index("paradigm")["accuracy"]
    rows = []
    for paradigm, correct in items["correct"].groupby(items["tags"].str[0]):
        ours = {"paradigm": paradigm, "n": len(correct), **named("accuracy", share_of(correct))}
        rows.append(ours | {"published_gpt2": published[paradigm]})
    return pd.DataFrame(rows)
