"""The ``cap`` command."""

import json
from typing import TYPE_CHECKING, Annotated

from rich.console import Console
from rich.table import Table
from typer import Argument, Option

from cap_core.base.errors import CapError
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.parsers.by_name import get_parser
from cap_core.pooling.options import CapSettings
from cap_core.text.typed_spans import find_span, words_and_ranges

from . import options
from .terminal import print_table, say, show_progress

if TYPE_CHECKING:
    from cap_core.pooling.one_prompt.result import CapResult

_TABLE_ROWS = 500
"""Laying out a table of a whole vocabulary would take a minute."""


@options.with_settings
def cap(
    prompt: Annotated[str, Argument(help="Used as typed, unless --task is given.")],
    settings: CapSettings,
    model: options.Model = DEFAULT_MODEL,
    spans: Annotated[
        str | None,
        Option(
            help="What to pool in place of a level's spans: words, such as 'New York | red "
            "herring', or ranges of the prompt's own tokens, such as 0:3,5:7."
        ),
    ] = None,
    trace: Annotated[
        bool, Option("--trace", help="Print CSV: the answer's fate at every layer and protocol.")
    ] = False,
    answer: Annotated[
        str | None,
        Option(
            help="A text to score, which is appended exactly as typed. With --trace, the target "
            "to follow, which is joined as --joint says."
        ),
    ] = None,
    device: options.Device = "auto",
    dtype: options.Dtype = "float32",
    as_json: options.Json = False,
) -> None:
    """Predict one prompt's next token, or a masked model's blank, with and without pooling."""
    # What can be refused without a model is refused before one is loaded.
    item, ranges = settings.item(prompt), None if spans is None else words_and_ranges(spans)
    for words in (part for part in ranges or () if isinstance(part, str) and not settings.task):
        find_span(item.prompt, words)
    if trace and (as_json or settings.generate):
        raise CapError("--trace prints CSV, so it takes neither --json nor --generate.")

    with show_progress() as progress:
        from cap_core.models.loading import load_named
        from cap_core.pooling.one_prompt import run as pooling

        loaded = load_named(model, device, dtype, progress)
        if settings.needs_parser and ranges is None:
            get_parser(settings.parser, progress)
    item = settings.item(prompt, loaded.kind)
    if trace:
        tokens, tiled = pooling.spans_of(loaded, item, settings, ranges)
        target = pooling.target_ids(loaded, item.prompt, answer, settings) if answer else None
        print_table(pooling.trace(loaded, tokens, tiled, target, settings.variant))
    elif as_json:
        result = pooling.predict(loaded, item, settings, ranges, answer)
        print(json.dumps(result.as_json(), ensure_ascii=False))
    else:
        fewer = settings.model_copy(update={"top": min(settings.top, _TABLE_ROWS)})
        result = pooling.predict(loaded, item, fewer, ranges, answer)
        _print_side_by_side(result, f"Pooled ({settings.protocol}, layer {settings.layer})")
        if settings.top > len(result.clean) == _TABLE_ROWS:
            say(f"A table shows {_TABLE_ROWS} predictions at most. --json gives them all.")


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
    for name, clean, pooled in result.more():
        console.print(f"{name}: {clean} unpooled, {pooled} pooled", soft_wrap=True)
