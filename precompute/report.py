"""The ``report`` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options
from .terminal import print_table, say


def report(
    folder: Annotated[Path, Argument(help="A result, or a folder of results.")],
    by: Annotated[
        str | None,
        Option(
            help="Slice a sweep by target_in_prompt, tag or a column of your table; give its "
            "information or redundancy by layer; or list the items left_out. Slice probes by "
            "rule, tagged_rule, parent, is_entity, entity, length, train_share or phrase, and "
            "scores by phrase."
        ),
    ] = None,
    latex: options.Latex = False,
) -> None:
    """Print a sweep's drops or the probes' scores as CSV, with 95% intervals."""
    from cap_core.figures.export.columns import few_columns
    from cap_core.reports.report import report as build_report

    table = build_report(folder, by=by)
    print_table(few_columns(table, by) if latex else table, latex)
    if "error_ratio" in table and table.dropna(subset="cosine_ci_low")["error_ratio"].isna().any():
        say("The error ratio is undefined, and left empty, where all phrases have one vector.")
    if "n_tested" in table and (table["n_tested"] == 0).any():
        say(
            "Grouped accuracy is undefined, and left empty, where no item was answered correctly, "
            "or none of those has anything to pool."
        )
