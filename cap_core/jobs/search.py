"""Run the search for a better score on CHIP."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from cap_core.base.correlation import spearman
from cap_core.base.progress import Progress, silent
from cap_core.jobs import candidates
from cap_core.jobs.scores import load_fitted, open_fitted
from cap_core.models.loading import load_model
from cap_core.ratings.agreement import ceiling
from cap_core.ratings.chip import get_chip
from cap_core.ratings.model_scores import pairs_of, pairs_sha256
from cap_core.results.evaluations import Search
from cap_core.results.folder import open_result
from cap_core.spec.recipe import SearchSettings


def run_search(
    settings: SearchSettings, results: Path, device: str = "auto", progress: Progress = silent
) -> Search:
    chip = get_chip(progress)
    pairs = pairs_of(chip.phrases)
    left, right = list(pairs["left"]), list(pairs["right"])
    fitted = [open_fitted(results / name) for name in settings.results]

    def scored() -> Iterator[candidates.Candidate]:
        for folder in fitted:
            encoder, probes = load_fitted(folder, folder.manifest.model.name, device, progress)
            progress(f"Scoring candidates with {encoder.info.name}", 0, None)
            yield from candidates.layer_scores(encoder, probes, left, right)
            yield from candidates.context_scores(encoder, left, right)
        progress(f"Scoring candidates from the predictions of {settings.decoder}", 0, None)
        model = load_model(settings.decoder, device=device)
        yield from candidates.pooling_scores(model, list(pairs["left"] + " " + pairs["right"]))
        yield from candidates.likelihood_scores(model, left, right)

    baseline = open_result(results / settings.baseline).read("scores")
    baseline = baseline.query("representation == 'cls' and probe == 'aff'").set_index("phrase")
    table = pd.DataFrame({(family, name): values for family, name, values in scored()})
    human, ratings = chip.human(), chip.sensible()
    held_out = candidates.held_out_items(chip.phrases["idiom"], settings.seed)
    return Search(
        settings=settings,
        models=tuple(folder.manifest.model for folder in fitted),
        input_sha256=pairs_sha256(pairs),
        outcome=candidates.choose(table, human, held_out),
        baseline_held_out=spearman(-baseline["distance"], human[held_out[human.index]]),
        ceiling_held_out=ceiling(ratings[ratings["item"].map(held_out)])[0],
    )
