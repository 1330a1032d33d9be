"""The ``idioms`` command."""

from itertools import chain, islice
from pathlib import Path
from typing import Annotated

from typer import Argument

from cap_core.literalness.options import ReadingSettings

from . import options
from .terminal import show_progress

_ROWS_AT_ONCE = 50


@options.with_settings
def idioms(
    file: Annotated[Path, Argument(help="Plain text in UTF-8, of any length.")],
    settings: ReadingSettings,
    device: options.Device = "auto",
) -> None:
    """Print the idioms in a text as CSV: where each starts and ends, its words and its score."""
    import pandas as pd

    from cap_core.literalness.idioms import Idiom, find_idioms
    from cap_core.literalness.scorer import load_scorer
    from cap_core.literalness.sentences import read_sentences
    from cap_core.tables.exports import to_csv

    with show_progress() as progress:
        sentences = read_sentences(file, settings.language_code, progress)
        first = list(islice(sentences, 1))  # so that a bad file is refused before the model loads
        scorer = load_scorer(settings, device, progress)
        found = find_idioms(chain(first, sentences), scorer, settings.language)
        print(",".join(Idiom._fields))
        while some := list(islice(found, _ROWS_AT_ONCE)):
            _, _, rows = to_csv(pd.DataFrame(some)).partition("\n")
            print(rows, end="", flush=True)
