"""Pick the stored sweep that bears on a claim, and read drops from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import pandas as pd

from cap_core.corpora.tasks import TASKS
from cap_core.pooling.choices import AVERAGE, layer_at, protocols_for
from cap_core.results.estimates import Estimate, paired_difference, share_of
from cap_core.results.names import same_model
from cap_core.results.paper import POSITIONS
from cap_core.results.recipe import PAPER_RECIPE, read_recipe
from cap_core.results.sweeps import Sweep
from cap_core.settings import DEFAULT_MODEL


@dataclass(frozen=True)
class Evidence:
    sweeps: Sequence[Sweep]

    def find(
        self,
        task: str,
        model: str = DEFAULT_MODEL,
        *,
        level: str = "word",
        protocol: str = AVERAGE,
        tuned: bool = False,
        departures: Sequence[str] = (),
        information: bool = False,
    ) -> Sweep | None:
        """The largest sweep that has the setting at all four of the paper's depths."""

        def fits(sweep: Sweep) -> bool:
            manifest, settings = sweep.manifest, sweep.manifest.settings
            origin, n_layers = manifest.model.tuned_from, manifest.model.n_layers
            protocols = protocols_for(protocol)
            base = origin or manifest.model
            return (
                settings.task == task
                and same_model(base.name, model)
                and not base.revision.startswith("sha256:")  # weights that may have been changed
                and manifest.template == _papers_template(model, task)
                and (origin.source == task if origin and tuned else not origin and not tuned)
                and set(settings.departures()) - {"own template"} == set(departures)
                and settings.dtype == "float32"
                and level in settings.levels
                and set(protocols) <= set(settings.protocols)
                and {layer_at(p / 100, n_layers) for p in POSITIONS} <= set(manifest.layers)
                and (settings.information or not information)
            )

        found = filter(fits, self.sweeps)
        return max(found, key=lambda sweep: sweep.manifest.counts.scored, default=None)


@cache
def _papers_template(model: str, task: str) -> str:
    """The paper gives Qwen a template of its own."""
    grid = read_recipe(PAPER_RECIPE).sweeps.values()
    wordings = (sweep.wording for sweep in grid if (sweep.model, sweep.task) == (model, task))
    return str(next(wordings, TASKS[task].template))


def drops(
    sweep: Sweep | None, positions: Sequence[int], level: str = "word", protocol: str = AVERAGE
) -> pd.Series | None:
    """Each right answer's drop, averaged over relative depths given in percent."""
    if sweep is None:
        return None
    layers = [layer_at(position / 100, sweep.manifest.model.n_layers) for position in positions]
    return 1 - sweep.by_item(level, protocol)[layers].mean(axis=1)


def answered(sweep: Sweep | None) -> pd.Series | None:
    return None if sweep is None else sweep.items.set_index("item")["correct"].astype(float)


def share(outcomes: pd.Series | None) -> Estimate | None:
    return None if outcomes is None else share_of(outcomes)


def difference(first: pd.Series | None, second: pd.Series | None) -> Estimate | None:
    return None if first is None or second is None else paired_difference(first, second)[0]
