"""The ``controls`` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from . import options
from .terminal import print_table, say_findings


def controls(
    folder: Annotated[Path, Argument(help="A sweep's result.")],
    level: Annotated[
        str | None, Option(help="The curve's level. By default your spans, or else the first.")
    ] = None,
    protocol: Annotated[str, Option(help="The curve's protocol, or average.")] = "average",
    by: Annotated[
        str | None,
        Option(
            help="Give each group its own rows, and test the groups' difference. A column of your "
            "table, tag, target_in_prompt, position_0_pooled, last_token_pooled or spans_differ."
        ),
    ] = None,
    paired_by: Annotated[
        str | None,
        Option(
            help="A column in which items that belong together have the same value. By default, "
            "one that matches the groups one to one."
        ),
    ] = None,
    against: Annotated[
        Path | None, Option(help="Another sweep of the same items, in place of the controls.")
    ] = None,
    latex: options.Latex = False,
) -> None:
    """Test a curve against its controls, item by item, and say what the data support."""
    from cap_core.figures.export.columns import few_columns
    from cap_core.pooling.analysis import control_report

    table = control_report.controls(
        folder, level=level, protocol=protocol, by=by, paired_by=paired_by, against=against
    )
    group_column = by and table.columns[0]  # as the table spells it
    print_table(few_columns(table, group_column) if latex else table, latex)
    say_findings(table)
