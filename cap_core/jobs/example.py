"""Work out one of the live page's stored examples."""

from cap_core.corpora.tasks import get_task
from cap_core.models.files import fetch_model
from cap_core.models.loading import load_model
from cap_core.pooling.prompt import trace
from cap_core.progress import Progress, silent
from cap_core.results.trace import Example, ExampleSettings
from cap_core.text.segment import LEVELS, Segmenter
from cap_core.text.spacy_parser import default_parser


def make_example(
    settings: ExampleSettings, device: str = "auto", progress: Progress = silent
) -> Example:
    prompt = get_task(settings.task).prompt(settings.text) if settings.task else settings.text
    fetch_model(settings.model, progress)
    parser = default_parser(progress)
    progress(f"Tracing {settings.title}", 0, None)
    model = load_model(settings.model, device=device)
    tokens = model.tokenizer.encode(prompt)
    [parse] = parser.parse([prompt])
    groupings = dict.fromkeys(Segmenter(level).spans(tokens, parse) for level in LEVELS)
    return Example(
        settings=settings,
        model=model.info,
        parser=parser.name,
        tokens=tokens,
        parse=parse,
        traces=tuple(trace(model, tokens, spans) for spans in groupings),
    )
