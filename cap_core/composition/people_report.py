"""Compare people's ratings with a model: everything that the ``chip`` command reports."""

from pathlib import Path
from typing import Any

import pandas as pd

from cap_core.base.errors import CapError
from cap_core.base.names import same_model
from cap_core.base.progress import Progress, silent
from cap_core.base.settings import results_folder
from cap_core.composition import people_tests
from cap_core.composition.manifests import ProbeManifest, largest_probes
from cap_core.composition.options import PROBES, ProbeSettings
from cap_core.composition.paper_values import paper_values
from cap_core.composition.phrase_scores import (
    Fitted,
    fitted_scores,
    open_fitted,
    unfitted_scores,
    with_children,
)
from cap_core.composition.probes import FIXED
from cap_core.composition.stored_scores import pairs_of
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import TREEBANK
from cap_core.ratings.dataset import Dataset
from cap_core.results.catalog import list_results
from cap_core.stats import agreement
from cap_core.stats.estimates import named

FITTING_SAMPLE = 2000


def compare_with_people(
    dataset: Dataset,
    wanted: ProbeSettings,
    fitted_at: Path | None = None,
    device: str = "auto",
    progress: Progress = silent,
) -> dict[str, Any]:
    """Score the rated phrases with a model, and report how well the scores follow people.

    Unless ``wanted`` names its probes, the result has all that can be had. NaN is undefined.
    """
    dataset = with_children(dataset, progress)
    if pairs_of(dataset.phrases).empty:
        raise CapError("No phrase has two words or more, so the model has nothing to compose.")
    notes: list[str] = []
    fitted = open_fitted(fitted_at) if fitted_at else _fitted(wanted, device, progress, notes)
    if fitted:
        fitted.repeat_warnings()
        scores = fitted_scores(dataset.phrases, fitted, device, progress)
        views = pd.DataFrame(wanted.views(fitted.manifest.model.n_layers))
        scores = scores.merge(views)
        if scores.empty:
            raise CapError(f"{fitted.path} has no probes at these layers. Choose its own layers.")
    else:
        scores = unfitted_scores(dataset.phrases, wanted, device, progress)
    model = fitted.manifest.model.name if fitted else wanted.model
    table = people_tests.compare(dataset, scores, wanted.probes)
    own_text = fitted and fitted.manifest.settings.own_text
    if dataset.published and wanted.layers == "last" and not own_text:
        table["paper_spearman"] = [
            paper_values(model, row.representation, "chip_spearman")["value"].get(row.probe)
            for row in table.itertuples()
        ]

    human, sensible = dataset.human(), dataset.sensible()
    factors, source = people_tests.human_correlations(dataset)
    return {
        "data": dataset.name,
        "model": model,
        "n_phrases": len(human),
        "n_phrases_in_set": len(dataset.phrases),
        "n_raters": int(dataset.ratings["rater"].nunique()),
        **named("alpha", agreement.alpha_with_interval(sensible, dataset.level)),
        "alpha_all": agreement.alpha(dataset.ratings, dataset.level),
        "ceiling": dict(zip(("mean", "low", "high"), agreement.ceiling(sensible), strict=True)),
        "human": {name: found._asdict() for name, found in factors.items()},
        "frequency_source": source,
        "fitted_on": fitted.manifest.counts.scored if fitted else None,
        "scores": table.to_dict("records"),
        "notes": notes,
    }


def _fitted(
    wanted: ProbeSettings, device: str, progress: Progress, notes: list[str]
) -> Fitted | None:
    """Stored probes if there are some. Otherwise they are fitted on a sample of the treebank."""
    chosen = "probes" in wanted.model_fields_set
    needed = wanted if chosen else wanted.model_copy(update={"probes": PROBES[:-1]})
    if not Path(wanted.model).expanduser().is_dir() and (found := _stored(wanted.model, needed)):
        return found
    if FIXED.keys() >= set(wanted.probes):
        return None

    from cap_core.composition.run import run_probes
    from cap_core.models.files import check_embeddable, fetch_model

    files = fetch_model(wanted.model, progress, check_embeddable)
    revision = files.revision()
    if found := _stored(files.name, needed, revision):
        return found
    try:
        fetch(TREEBANK, progress)
    except CapError as error:
        if chosen:
            raise
        notes.append(f"Only the probes that need no fitting are scored. {error}")
        return None
    probes = {*wanted.probes, "w1", "w2"}  # the subphrase test reads these two
    changes = {"probes": probes, "limit": FITTING_SAMPLE, "curves": False}
    settings = ProbeSettings.checked(**wanted.model_dump() | changes)
    out = results_folder() / f"{settings.folder_name()}-{revision[-6:]}"
    notes.append(f"Probes were fitted on {FITTING_SAMPLE:,} treebank phrases, into {out}.")
    return run_probes(settings, out, device, progress)


def _stored(model: str, wanted: ProbeSettings, revision: str | None = None) -> Fitted | None:
    own = (
        entry.folder
        for entry in list_results(ProbeManifest)[0]
        if same_model(model, (manifest := entry.folder.manifest).model.name)
        and manifest.settings.dtype == "float32"
        and revision in (None, manifest.model.revision)
    )
    return largest_probes(own, wanted)
