"""The ``cap`` command."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from rich.console import Console
from rich.table import Table
from typer import Argument, Option

from cap_core.base.errors import CapError, check_choice
from cap_core.base.settings import DEFAULT_MODEL
from cap_core.corpora.tasks import task_wording
from cap_core.parsers.by_name import get_parser
from cap_core.spec.pooling import PROTOCOLS, Variant
from cap_core.text.joints import JOINTS
from cap_core.text.prompts import word_prompt
from cap_core.text.segment import LEVELS, Segmenter

from . import options
from .terminal import print_table, say, show_progress

if TYPE_CHECKING:
    from cap_core.pooling.prompt import CapResult

_TABLE_ROWS = 500
"""Laying out a table of a whole vocabulary would take a minute."""


def cap(
    prompt: Annotated[str, Argument(help="Used as typed, unless --task is given.")],
    model: options.Model = DEFAULT_MODEL,
    layer: Annotated[int, Option(help="Pool in this block, counted from 0.")] = 0,
    protocol: Annotated[str, Option(help="max, mean, sum, last or first.")] = "mean",
    level: Annotated[str, Option(help="word, phrase, random or random-phrase.")] = "word",
    task: Annotated[str | None, Option(help="Add the template of idm, sp or hp.")] = None,
    depth: options.Depth = 1,
    join_last_token: options.JoinLastToken = False,
    seed: options.Seed = 0,
    spans: Annotated[
        str | None, Option(help="Token ranges to pool in place of a level's, such as 0:3,5:7.")
    ] = None,
    parser: Annotated[str, Option(help="spacy, benepar or trees:FILE.")] = "spacy",
    parse: Annotated[
        str | None, Option(help="A bracketed tree of the prompt, in place of the parser's.")
    ] = None,
    site: options.Site = "residual",
    norm_preserving: options.NormPreserving = False,
    broadcast: options.Broadcast = False,
    positions: options.Positions = "renumbered",
    template: options.Template = None,
    pool_template: options.PoolTemplate = True,
    underscores: options.Underscores = "kept",
    start_token: options.StartToken = "tokenizer",
    chat_template: options.ChatTemplate = False,
    top: Annotated[int, Option(help="How many predictions to show.")] = 10,
    trace: Annotated[
        bool, Option("--trace", help="Print CSV: the answer's fate at every layer and protocol.")
    ] = False,
    answer: Annotated[
        str | None, Option(help="The answer that --trace follows. By default the model's own.")
    ] = None,
    joint: options.Joint = "auto",
    device: options.Device = "auto",
    dtype: options.Dtype = "float32",
    as_json: options.Json = False,
) -> None:
    """Predict one prompt's next token, with and without pooling."""
    # What can be refused without a model is refused before one is loaded.
    prompt, template = task_wording(prompt, task, template)
    text, _ = word_prompt(prompt, template, underscores)
    if (trace and as_json) or (answer is not None and not trace):
        raise CapError("--answer needs --trace, and --trace prints CSV, so takes no --json.")
    check_choice("level", level, LEVELS)
    check_choice("protocol", protocol, PROTOCOLS)
    check_choice("joint", joint, JOINTS)
    segmenter = Segmenter(level, depth, join_last_token, seed)
    variant = Variant(site, norm_preserving, broadcast, positions)
    ranges = None if spans is None else _ranges(spans)

    with show_progress() as progress:
        from cap_core.models.loading import load_named
        from cap_core.pooling import prompt as pooling

        loaded = load_named(model, device, dtype, progress)
        if segmenter.needs_parse and ranges is None and parse is None:
            get_parser(parser, progress)
    result = pooling.cap(
        loaded,
        prompt,
        layer=layer,
        protocol=protocol,
        spans=ranges,
        top=top if as_json else min(top, _TABLE_ROWS),
        start_token=start_token,
        chat_template=chat_template,
        template=template,
        pool_template=pool_template,
        underscores=underscores,
        parser=parser,
        parse=parse,
        **asdict(segmenter),
        **asdict(variant),
    )
    if trace:
        tokenizer = loaded.tokenizer.framed(start_token, chat_template)
        followed = pooling.answer_token(tokenizer, text, answer, joint) if answer else None
        run = pooling.trace(loaded, tokenizer.encode(text), result.spans, followed, variant=variant)
        print_table(run.table())
    elif as_json:
        print(json.dumps(asdict(result), ensure_ascii=False))
    else:
        _print_side_by_side(result, f"Pooled ({protocol}, layer {layer})")
        if top > len(result.clean) == _TABLE_ROWS:
            say(f"A table shows {_TABLE_ROWS} predictions at most. --json gives them all.")


def _ranges(text: str) -> list[list[int]]:
    try:
        return [[int(edge) for edge in part.split(":")] for part in options.comma_list(text)]
    except ValueError:
        raise CapError(f"Cannot read --spans {text!r}. Write ranges such as 0:3,5:7.") from None


def _print_side_by_side(result: "CapResult", heading: str) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    groups = ["|".join(result.tokens[start:end]) for start, end in result.spans]
    console.print(" ".join(f"[{repr(group)[1:-1]}]" for group in groups))
    console.print(f"{len(result.tokens)} tokens → {len(result.spans)} groups")
    table = Table("Rank", "Unpooled", "Probability", heading, "Probability")
    for rank, pair in enumerate(zip(result.clean, result.pooled, strict=True), 1):
        cells = [cell for p in pair for cell in (repr(p.token), f"{p.probability:.2%}")]
        table.add_row(str(rank), *cells)
    console.print(table)
