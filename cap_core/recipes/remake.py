"""Make what a recipe lists.

To add a kind of entry, give ``Recipe`` a field for it, and ``_Maker`` a method of the same name.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from cap_core.base.errors import CapError
from cap_core.base.progress import Progress, silent
from cap_core.base.records import Record, write_record
from cap_core.base.settings import models_folder
from cap_core.composition.options import ProbeSettings, ScoresSettings
from cap_core.composition.phrase_scores import open_fitted, write_scores
from cap_core.composition.run import run_probes
from cap_core.composition.stored_scores import pairs_of
from cap_core.inside.findings.manifest import FindingSettings
from cap_core.inside.findings.run import run_finding
from cap_core.jobs.parts import Part
from cap_core.literalness.options import PhraseScoreSettings
from cap_core.literalness.shipping import make_phrase_score
from cap_core.models.batching import release_memory
from cap_core.models.provenance import read_tuning
from cap_core.models.tuning_options import TuningSettings
from cap_core.parsers.evaluation import run_parser_scores
from cap_core.parsers.evaluation_record import ParserScoreSettings
from cap_core.pooling.analysis.stored_summary import store_summary
from cap_core.pooling.finetuning import run_tuning
from cap_core.pooling.running_text.options import TextSettings
from cap_core.pooling.running_text.run import run_text_sweep
from cap_core.pooling.sweep.manifest import SweepManifest
from cap_core.pooling.sweep.options import SweepSettings
from cap_core.pooling.sweep.run import run_sweep
from cap_core.pooling.sweep.worker import Worker, Workers
from cap_core.ratings.chip import get_chip
from cap_core.ratings.phrase_sets import starter_set
from cap_core.recipes.making_examples import make_example, make_sentence_example
from cap_core.recipes.making_tree_examples import make_tree_example
from cap_core.recipes.recipe import PromptSettings, Recipe, SentenceSettings, read_recipe
from cap_core.recipes.tree_examples import TreeSettings
from cap_core.results.catalog import SHIPPED
from cap_core.results.folder import ResultFolder
from cap_core.results.manifest import Manifest

_SHARED_KINDS = ("finetunes", "sweeps", "texts")
"""The kinds of entry that several jobs can divide among them. The rest wait for a whole run."""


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
    Other jobs count on those shards, so a part goes on past an entry that fails.
    """
    recipe = read_recipe(file).only(only)
    workers = workers or Worker(device, progress)
    maker = _Maker(recipe, file.parent, out, device, progress, part, workers)
    failures = []
    for kind, entries in recipe:
        if part and kind not in _SHARED_KINDS:
            continue
        for name, settings in entries.items():
            try:
                if path := getattr(maker, kind)(name, settings):
                    yield path
            except CapError as error:
                if part is None:
                    raise
                failures.append(f"{name}: {error}")
        if kind == "sweeps":
            workers.release()
    if failures:
        raise CapError("\n".join(["These entries failed. The others were made.", *failures]))


@dataclass(frozen=True)
class _Maker:
    """A method for each kind of entry. It returns what it made, or None if it left the entry."""

    recipe: Recipe
    inputs: Path
    """The folder from which the recipe's own files are looked for."""
    out: Path
    device: str
    progress: Progress
    part: Part | None
    workers: Workers

    def finetunes(self, name: str, settings: TuningSettings) -> Path | None:
        if self.part and not self.part.has(list(self.recipe.finetunes).index(name)):
            return None
        folder = models_folder() / name
        try:
            run_tuning(settings.relative_to(self.inputs), folder, self.device, self.progress)
        finally:
            release_memory()
        return folder

    def sweeps(self, name: str, settings: SweepSettings) -> Path | None:
        if settings.model in self.recipe.finetunes and not _is_tuned(settings.model):
            self.progress(f"Leaving {name} for a later run, as its model is not ready", 0, None)
            return None
        folder = run_sweep(
            settings.relative_to(self.inputs),
            self.out / name,
            self.device,
            self.progress,
            part=self.part,
            workers=self.workers,
        )
        return self._compact_if_shipped(folder)

    def texts(self, name: str, settings: TextSettings) -> Path:
        settings = settings.relative_to(self.inputs)
        folder = run_text_sweep(
            settings, self.out / name, self.device, self.progress, part=self.part
        )
        return self._compact_if_shipped(folder)

    def findings(self, name: str, settings: FindingSettings) -> Path:
        folder = run_finding(settings, self.out / name, self.device, self.progress)
        return self._compact_if_shipped(folder)

    def probes(self, name: str, settings: ProbeSettings) -> Path:
        settings = settings.relative_to(self.inputs)
        folder = run_probes(settings, self.out / name, self.device, self.progress)
        return self._compact_if_shipped(folder)

    def scores(self, name: str, settings: ScoresSettings) -> Path:
        phrase_set = get_chip(self.progress) if settings.phrases == "chip" else starter_set()
        pairs, fitted = pairs_of(phrase_set.phrases), open_fitted(self.out / settings.fitted)
        return write_scores(settings, pairs, fitted, self.out / name, self.device, self.progress)

    def phrase_scores(self, name: str, settings: PhraseScoreSettings) -> Path:
        return make_phrase_score(settings, self.out / name, self.device, self.progress)

    def parsers(self, name: str, settings: ParserScoreSettings) -> Path:
        return self._write("parsers", name, run_parser_scores(settings, self.progress))

    def examples(self, name: str, settings: PromptSettings) -> Path:
        return self._write("examples", name, make_example(settings, self.device, self.progress))

    def sentences(self, name: str, settings: SentenceSettings) -> Path:
        example = make_sentence_example(settings, self.out, self.device, self.progress)
        return self._write("sentences", name, example)

    def trees(self, name: str, settings: TreeSettings) -> Path:
        return self._write("trees", name, make_tree_example(settings, self.device, self.progress))

    def _write(self, folder: str, name: str, record: Record) -> Path:
        return write_record(self.out / folder / f"{name}.json", record)

    def _compact_if_shipped(self, folder: ResultFolder[Manifest]) -> Path:
        """A shipped result has one file for each table, in place of many shards."""
        if self.part is None and self.out.resolve() == SHIPPED.resolve():
            folder.compact()
            if isinstance(folder.manifest, SweepManifest):
                store_summary(ResultFolder(folder.path, folder.manifest))
        return folder.path


def _is_tuned(name: str) -> bool:
    tuning = read_tuning(models_folder() / name)
    return tuning is not None and tuning.validation_losses is not None
