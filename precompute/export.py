"""The ``export`` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .terminal import say


def export(
    folder: Annotated[Path, Argument(help="A result, or a folder of results.")],
    out: Annotated[
        Path, Option(help="The folder to write into. No file of yours there is replaced.")
    ],
    by: Annotated[
        str | None, Option(help="The column of a sweep's table that holds the groups to compare.")
    ] = None,
    paired_by: Annotated[
        str | None, Option(help="The column that says which items of the groups belong together.")
    ] = None,
    level: Annotated[
        str | None, Option(help="A sweep's level. By default your spans, or else the first.")
    ] = None,
    protocol: Annotated[
        str | None, Option(help="A sweep's protocol. By default the average of max, mean and sum.")
    ] = None,
    measure: Annotated[
        str | None,
        Option(help="What the figure shows, such as survival or log_probability_change."),
    ] = None,
    with_text: Annotated[
        bool,
        Option(
            "--with-text",
            help="Also list a corpus's prompts or phrases, which its licence may not allow.",
        ),
    ] = False,
) -> None:
    """Write a result's figure, table, methods and references, and a page for co-authors."""
    from cap_core.figures.export import writing

    curve = {"by": by, "paired_by": paired_by, "level": level, "protocol": protocol}
    written = writing.export(folder, out, **curve, measure=measure, with_text=with_text)
    say(f"Wrote {', '.join(path.name for path in written)} in {out}.")
