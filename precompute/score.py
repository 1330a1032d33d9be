"""The ``score`` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from cap_core.spec.score import ScoreSettings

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
    from cap_core.base.tables.reading import TableFile
    from cap_core.jobs.phrase_scores import scores_of
    from cap_core.ratings.phrase_table import joined, read_phrase_table

    table = read_phrase_table(TableFile.at(file, columns), settings.against)
    table = table.by_phrase() if settings.by == "phrase" else table
    with show_progress() as progress:
        scores = scores_of(table, settings, device, progress)
    print_table(joined(table.cells, scores))
