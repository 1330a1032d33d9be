"""Work out the app's stored examples."""

from pathlib import Path

from cap_core.base.progress import Progress, silent
from cap_core.composition.phrase_scores import score_sentences
from cap_core.models.encoder import load_encoder
from cap_core.models.files import fetch_model
from cap_core.models.loading import load_model
from cap_core.parsers.spacy_parser import default_parser
from cap_core.pooling.live.questions import Prepared
from cap_core.pooling.live.span_map import prepare
from cap_core.pooling.options import CapSettings
from cap_core.pooling.spans import segment
from cap_core.recipes.examples import PromptExample, SentenceExample
from cap_core.recipes.recipe import PromptSettings, SentenceSettings
from cap_core.reports.kinds import open_result
from cap_core.text.segment import LEVELS
from cap_core.text.typed_trees import read_typed


def make_example(
    settings: PromptSettings, device: str = "auto", progress: Progress = silent
) -> PromptExample:
    item = CapSettings(task=settings.task).item(settings.text)
    fetch_model(settings.model, progress)
    parser = default_parser(progress)
    progress(f"Tracing {settings.title}", 0, None)
    model = load_model(settings.model, device=device)
    plain, started = (
        next(segment([item], model.tokenizer.framed(rule).encode, LEVELS, parse=parser.parse))
        for rule in ("tokenizer", "on")
    )
    first, second = (
        prepare(model, found.tokens, found.parse, found.spans.values())
        for found in (plain, started)
    )
    return PromptExample(
        settings=settings,
        model=model.info,
        parser=parser.name,
        tokens=plain.tokens,
        started_tokens=started.tokens,
        parse=plain.parse,
        live=Prepared(first.replies + second.replies, first.surveys + second.surveys),
    )


def make_sentence_example(
    settings: SentenceSettings, results: Path, device: str = "auto", progress: Progress = silent
) -> SentenceExample:
    parser = default_parser(progress)
    sentences = read_typed(settings.text, parser) or ()
    errors = {}
    for name in settings.results:
        folder = open_result(results / name)
        manifest = folder.manifest
        model = manifest.model
        encoder = load_encoder(
            model.name, device=device, progress=progress, revision=model.revision
        )
        errors[name] = score_sentences(encoder, manifest, folder.read("fits"), sentences)
    return SentenceExample(
        settings=settings, parser=parser.name, sentences=sentences, errors=errors
    )
