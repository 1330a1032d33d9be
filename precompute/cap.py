"""The ``cap`` command."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from rich.console import Console
from rich.table import Table
from typer import Argument, Option

from cap_core.base.errors import CapError
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.parsers.by_name import get_parser
from cap_core.spec.pooling import CapSettings

from . import options
from .terminal import print_table, say, show_progress

if TYPE_CHECKING:
    from cap_core.pooling.prompt import CapResult

_TABLE_ROWS = 500
"""Laying out a table of a whole vocabulary would take a minute."""


@options.with_settings
def cap(
    prompt: Annotated[str, Argument(help="Used as typed, unless --task is given.")],
    settings: CapSettings,
    model: options.Model = DEFAULT_MODEL,
    spans: Annotated[
        str | None, Option(help="Token ranges to pool in place of a level's, such as 0:3,5:7.")
    ] = None,
    trace: Annotated[
        bool, Option("--trace", help="Print CSV: the answer's fate at every layer and protocol.")
    ] = False,
    answer: Annotated[
        str | None, Option(help="The target that --trace follows. By default the model's answer.")
    ] = None,
    device: options.Device = "auto",
    dtype: options.Dtype = "float32",
    as_json: options.Json = False,
) -> None:
    """Predict one prompt's next token, with and without pooling."""
    # What can be refused without a model is refused before one is loaded.
    item, ranges = settings.item(prompt), None if spans is None else _ranges(spans)
    if (trace and as_json) or (answer is not None and not trace):
        raise CapError("--answer needs --trace, and --trace prints CSV, so takes no --json.")

    with show_progress() as progress:
        from cap_core.models.loading import load_named
        from cap_core.pooling import prompt as pooling

        loaded = load_named(model, device, dtype, progress)
        if settings.needs_parser and ranges is None:
            get_parser(settings.parser, progress)
    if trace:
        tokens, tiled = pooling.spans_of(loaded, item, settings, ranges)
        target = pooling.target_token(loaded, item.prompt, answer, settings) if answer else None
        print_table(pooling.trace(loaded, tokens, tiled, target, variant=settings.variant).table())
    elif as_json:
        result = pooling.predict(loaded, item, settings, ranges)
        print(json.dumps(asdict(result), ensure_ascii=False))
    else:
        fewer = settings.model_copy(update={"top": min(settings.top, _TABLE_ROWS)})
        result = pooling.predict(loaded, item, fewer, ranges)
        _print_side_by_side(result, f"Pooled ({settings.protocol}, layer {settings.layer})")
        if settings.top > len(result.clean) == _TABLE_ROWS:
            say(f"A table shows {_TABLE_ROWS} predictions at most. --json gives them all.")


def _ranges(text: str) -> list[list[int]]:
    try:
        return [[int(edge) for edge in part.split(":")] for part in options.comma_list(text)]
    except ValueError:
        raise CapError(f"Cannot read --spans {text!r}. Write ranges such as 0:3,5:7.") from None


def _print_side_by_side(result: "CapResult", heading: str) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    spans = ["|".join(result.tokens[start:end]) for start, end in result.spans]
    console.print(" ".join(f"[{repr(span)[1:-1]}]" for span in spans))
    console.print(f"{len(result.tokens)} tokens → {len(result.spans)} spans")
    table = Table("Rank", "Unpooled", "Probability", heading, "Probability")
    for rank, pair in enumerate(zip(result.clean, result.pooled, strict=True), 1):
        cells = [cell for p in pair for cell in (repr(p.token), f"{p.probability:.2%}")]
        table.add_row(str(rank), *cells)
    console.print(table)
