"""Background jobs that load the parser and the models.

Model libraries are imported here, on the worker thread, so that no page waits for them.
"""

from typing import TYPE_CHECKING

from cap_core.base.progress import Progress
from cap_core.ratings.dataset import Dataset
from cap_core.ratings.phrase_sets import with_splits
from cap_core.results.folder import ResultFolder
from cap_core.results.manifest import ProbeManifest
from cap_core.text.tree import Parser

from .background import IMPORTING, Job
from .limits import model_memory
from .loaded_models import LoadedModels

if TYPE_CHECKING:
    from cap_core.models.encoder import Encoder
    from cap_core.models.language_model import LanguageModel


def language_model(name: str) -> "Job[LanguageModel]":
    return _SHELF.job(name, _measure_model, _load_model)


def encoder(name: str, revision: str | None = None) -> "Job[Encoder]":
    return _SHELF.job(name, _measure_encoder, _load_encoder, revision)


def _load_parser(progress: Progress) -> Parser:
    with IMPORTING:
        from cap_core.parsers.spacy_parser import default_parser
    return default_parser(progress)


def _budget() -> float:
    from cap_core.models.hardware import choose_device, total_memory

    return model_memory(total_memory(choose_device("auto")))


def _measure_model(name: str, progress: Progress) -> int:
    with IMPORTING:
        from cap_core.models.sizes import language_model_bytes
    return language_model_bytes(name, progress)


def _load_model(name: str, progress: Progress) -> "LanguageModel":
    from cap_core.models.loading import load_named

    return load_named(name, "auto", "float32", progress)[1]


def _measure_encoder(name: str, progress: Progress, revision: str | None) -> int:
    with IMPORTING:
        from cap_core.models.sizes import encoder_bytes
    return encoder_bytes(name, progress, revision)


def _load_encoder(name: str, progress: Progress, revision: str | None) -> "Encoder":
    from cap_core.models.encoder import load_encoder

    return load_encoder(name, progress=progress, revision=revision)


def score_phrases(dataset: Dataset, fitted: ResultFolder[ProbeManifest]) -> None:
    """Store the scores that are missing. The caller waits."""
    with IMPORTING:
        import cap_core.composition.embedding  # noqa: F401
        from cap_core.jobs.scores import fitted_scores
    fitted_scores(with_splits(dataset.phrases, PARSER.wait), fitted)


PARSER = Job("Loading the parser", _load_parser)
_SHELF = LoadedModels(_budget)
