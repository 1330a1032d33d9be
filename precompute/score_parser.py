"""The ``score-parser`` command."""

from typing import Annotated

from typer import Option

from cap_core.parsers.by_name import PARSER_NAMES
from cap_core.text.tree import DEFAULT_PARSER

from . import options
from .terminal import print_table, say, show_progress


def score_parser(
    parser: Annotated[str, Option(help=f"{PARSER_NAMES}.")] = DEFAULT_PARSER,
    treebank: Annotated[
        str | None,
        Option(help="A file, folder or zip of gold trees. By default NLTK's sample."),
    ] = None,
    files: Annotated[
        str, Option(help='Use only the files that match these patterns, such as "wsj_01*".')
    ] = "*",
    limit: Annotated[int, Option(help="The sentences that each seed draws.")] = 1000,
    seeds: Annotated[int, Option(help="How many seeds.")] = 5,
    depths: Annotated[str, Option(help="Depths below the root, with commas.")] = "1,2,3",
    as_json: options.Json = False,
) -> None:
    """Print a parser's precision, recall, F1 and exact match against gold trees, as CSV."""
    from cap_core.parsers.evaluation import run_parser_scores
    from cap_core.parsers.evaluation_record import HELD_OUT_FILES, ParserScoreSettings

    settings = ParserScoreSettings.checked(
        parser=parser,
        treebank=treebank,
        files=options.comma_list(files),
        limit=limit,
        seeds=seeds,
        depths=options.comma_list(depths),
    )
    with show_progress() as progress:
        scores = run_parser_scores(settings, progress)
    if scores.n == scores.n_available and seeds > 1:
        say(f"Every seed scored the same {scores.n:,} sentences, so the deviations are 0.")
    if parser == DEFAULT_PARSER and not treebank and files != HELD_OUT_FILES:
        say(
            "This parser's rules were developed on part of the sample. "
            f'--files "{HELD_OUT_FILES}" scores the rest.'
        )
    if as_json:
        print(scores.model_dump_json())
    else:
        print_table(scores.table())
