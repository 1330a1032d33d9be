"""The shipped results that the overview and the tour are told from, by name."""

from cap_core.base.errors import CapError
from cap_core.base.names import model_name
from cap_core.pooling.analysis.summary import estimate_in
from cap_core.pooling.options import AVERAGE
from cap_core.recipes.recipe import SHIPPED_RECIPE, read_recipe
from cap_core.recipes.tree_examples import TreeExample
from cap_core.replication.findings import LAST_BEATS_MEAN, about
from cap_core.results.catalog import SHIPPED, Entry
from cap_core.results.manifest import Manifest
from cap_core.stats.estimates import Estimate

from . import sweeps
from .cache import cached
from .curves import StoredCurve, curves_of
from .probes import ProbeResult, probe_results
from .replication import shipped_claims

_MISSING = "The shipped result {} is missing or damaged. Install CAP Explorer again."


@cached()
def tree_examples() -> dict[str, TreeExample]:
    """In the recipe's order. The first screen opens on the first."""
    files = {name: SHIPPED / "trees" / f"{name}.json" for name in read_recipe(SHIPPED_RECIPE).trees}
    return {
        name: TreeExample.model_validate_json(file.read_bytes()) for name, file in files.items()
    }


def mean_in_general(model: str) -> str:
    """What to say beside one phrase's last token and mean, which may not be like most."""
    findings = about(shipped_claims().findings, "entries")
    if any(f.model == model_name(model) and LAST_BEATS_MEAN.answer(f) == "no" for f in findings):
        return (
            "One phrase is an anecdote: over WordNet’s two-word nouns, this model’s mean holds "
            "more of the meaning than its last token does."
        )
    return "One phrase is an anecdote."


def sweep(name: str) -> sweeps.StoredSweep:
    for found in sweeps.sweeps()[0]:
        if _is(found.entry, name):
            return found
    raise CapError(_MISSING.format(name))


def probed(name: str) -> ProbeResult:
    for found in probe_results()[0]:
        if _is(found.entry, name):
            return found
    raise CapError(_MISSING.format(name))


def word_curve(name: str) -> StoredCurve:
    """A shipped sweep's words, pooled by the average protocol."""
    return next(c for c in curves_of(sweep(name)) if (c.level, c.protocol) == ("word", AVERAGE))


def at_layer_0(curve: StoredCurve) -> Estimate:
    """The share that survives, of the right answers that had something to pool."""
    return estimate_in(curve.points.set_index("layer").loc[0], "pooled_survival")


def _is(entry: Entry[Manifest], name: str) -> bool:
    return entry.shipped and entry.folder.path.name == name
