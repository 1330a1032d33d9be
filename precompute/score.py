"""The ``score`` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from cap_core.literalness.options import ScoreSettings

from . import options
from .terminal import print_table, show_progress


@options.with_settings
def score(
    file: Annotated[
        Path, Argument(help="A table with the column phrase, and perhaps the column sentence.")
    ],
    settings: ScoreSettings,
    columns: options.Columns = None,
    device: options.Device = "auto",
) -> None:
    """Print the table as CSV with a score for each phrase. Higher is more literal."""
    from cap_core.literalness.phrase_table import joined, read_phrase_table
    from cap_core.literalness.score_table import scores_of
    from cap_core.tables.reading import TableFile

    table = read_phrase_table(TableFile.at(file, columns), settings.against)
    table = table.by_phrase() if settings.by == "phrase" else table
    with show_progress() as progress:
        scores = scores_of(table, settings, device, progress)
    print_table(joined(table.cells, scores))
