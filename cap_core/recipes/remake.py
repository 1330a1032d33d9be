"""Make what a recipe lists."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cap_core.base.errors import CapError
from cap_core.base.progress import Progress, silent
from cap_core.base.records import write_record
from cap_core.base.settings import models_folder
from cap_core.composition.phrase_scores import open_fitted, write_scores
from cap_core.composition.run import run_probes
from cap_core.composition.stored_scores import pairs_of
from cap_core.jobs.parts import Part
from cap_core.literalness.shipping import make_phrase_score
from cap_core.models.batching import release_memory
from cap_core.models.provenance import read_tuning
from cap_core.parsers.evaluation import run_parser_scores
from cap_core.pooling.analysis.stored_summary import store_summary
from cap_core.pooling.finetuning import run_tuning
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.pooling.sweep.run import run_sweep
from cap_core.pooling.sweep.worker import Worker, Workers
from cap_core.ratings.chip import get_chip
from cap_core.ratings.phrase_sets import starter_set
from cap_core.recipes.making_examples import make_example, make_sentence_example
from cap_core.recipes.recipe import read_recipe
from cap_core.results.catalog import SHIPPED
from cap_core.results.folder import ResultFolder
from cap_core.results.manifest import Manifest


def run_recipe(
    file: Path,
    out: Path,
    only: Sequence[str] = (),
    device: str = "auto",
    progress: Progress = silent,
    part: Part | None = None,
    workers: Workers | None = None,
) -> Iterator[Path]:
    """Make each entry under ``out`` and yield its path. Finished shards are not made again.

    A ``part`` has some of the fine-tunings, and some shards of every sweep whose model is ready.
    """
    recipe = read_recipe(file).only(only)
    failures: list[str] = []

    @contextmanager
    def entry(name: str) -> Iterator[None]:
        """Other jobs count on this one's shards, so a part goes on past an entry that fails."""
        try:
            yield
        except CapError as error:
            if part is None:
                raise
            failures.append(f"{name}: {error}")

    def kept(folder: ResultFolder[Manifest]) -> Path:
        """What is shipped has one file for each table."""
        if part is None and out.resolve() == SHIPPED.resolve():
            folder.compact()
            if isinstance(folder.manifest, SweepManifest):
                store_summary(ResultFolder(folder.path, folder.manifest))
        return folder.path

    for index, (name, tuning) in enumerate(recipe.finetunes.items()):
        if part is None or part.has(index):
            with entry(name):
                folder = models_folder() / name
                run_tuning(tuning.relative_to(file.parent), folder, device, progress)
                yield folder
            release_memory()
    workers = workers or Worker(device, progress)
    for name, sweep in recipe.sweeps.items():
        if sweep.model in recipe.finetunes and not _is_tuned(sweep.model):
            progress(f"Leaving {name} for a later run, as its model is not ready", 0, None)
            continue
        with entry(name):
            sweep = sweep.relative_to(file.parent)
            yield kept(run_sweep(sweep, out / name, device, progress, part=part, workers=workers))
    workers.release()
    if failures:
        raise CapError("\n".join(["These entries failed. The others were made.", *failures]))
    if part:
        return
    for name, probes in recipe.probes.items():
        yield kept(run_probes(probes.relative_to(file.parent), out / name, device, progress))
    for name, scores in recipe.scores.items():
        phrases = get_chip(progress) if scores.phrases == "chip" else starter_set()
        fitted = open_fitted(out / scores.fitted)
        yield write_scores(scores, pairs_of(phrases.phrases), fitted, out / name, device, progress)
    for name, phrase_score in recipe.phrase_scores.items():
        yield make_phrase_score(phrase_score, out / name, device, progress)
    for name, parser in recipe.parsers.items():
        yield write_record(out / "parsers" / f"{name}.json", run_parser_scores(parser, progress))
    for name, example in recipe.examples.items():
        yield write_record(
            out / "examples" / f"{name}.json", make_example(example, device, progress)
        )
    for name, sentence in recipe.sentences.items():
        made = make_sentence_example(sentence, out, device, progress)
        yield write_record(out / "sentences" / f"{name}.json", made)


def _is_tuned(name: str) -> bool:
    tuning = read_tuning(models_folder() / name)
    return tuning is not None and tuning.validation_losses is not None
