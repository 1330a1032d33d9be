"""The ``ratings`` commands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cap_core.base.errors import CapError
from cap_core.base.writing import write_atomically

from . import options, ratings_import
from .study import study_records
from .terminal import command_group, print_json, print_table, say, show_progress, shown

if TYPE_CHECKING:
    from cap_core.study.records import Records

ratings = command_group("Import, export, summarise and back up people's ratings.")

WithText = Annotated[
    bool,
    Option("--with-text", help="Keep what raters typed, in which they may have named themselves."),
]

ratings.command("import")(ratings_import.import_)
ratings.command("imports")(ratings_import.imports)
ratings.command("undo-import")(ratings_import.undo_import)


@ratings.command()
def export(
    study: options.Study = None,
    try_it: Annotated[
        bool, Option("--try-it", help="Export the ratings of the page Try it instead.")
    ] = False,
    anonymous: Annotated[
        bool, Option("--anonymous", help="Leave out raters' IDs, times of day and typed text.")
    ] = False,
    with_text: WithText = False,
) -> None:
    """Print every rating as CSV."""
    from cap_core.study.anonymity import anonymised
    from cap_core.study.storage.database import open_database
    from cap_core.study.tryouts import tried

    if try_it:
        rows = tried(open_database())
        print_table(anonymised(rows) if anonymous else rows)
        return
    records = study_records(study)
    print_table(records.export(anonymous, with_text))
    if anonymous and not with_text:
        _say_what_is_left_out(records)


def _say_what_is_left_out(records: "Records") -> None:
    if records.has_typed_answers:
        say("What raters typed is left out. If it names nobody, you can add it with --with-text.")


@ratings.command()
def agreement(study: options.Study = None, as_json: options.Json = False) -> None:
    """Krippendorff's α of the main rating, without the excluded raters."""
    from cap_core.stats.agreement import NO_INTERVAL, alpha_with_interval

    records = study_records(study)
    dataset, main = records.dataset(), records.study.design.main
    if main is None:
        raise CapError(
            f"That study has no main rating. Use: ratings reliability {records.study.flag}"
        )
    given = dataset.ratings.dropna(subset="rating")
    alpha, low, high = alpha_with_interval(given, main.level)
    counts = {"n_raters": given["rater"].nunique(), "n_phrases": given["item"].nunique()}
    if as_json:
        interval = {"alpha": alpha, "ci_low": low, "ci_high": high}
        print_json({**interval, **counts, "n_ratings": len(given), "study": dataset.name})
    elif alpha != alpha:
        print(
            f"α is undefined: no phrase of the study {dataset.name!r} has two ratings, or all such "
            "ratings are the same."
        )
    else:
        bounds = NO_INTERVAL if low != low else f"95% interval {shown(low)} to {shown(high)}"
        print(
            f"α = {shown(alpha, 4)} ({bounds}), from "
            f"{counts['n_raters']:,} raters and {counts['n_phrases']:,} phrases "
            f"of the study {dataset.name!r}"
        )


@ratings.command()
def reliability(study: options.Study = None) -> None:
    """Print α and split-half reliability for each question as CSV."""
    from cap_core.study import summary

    print_table(summary.reliability(study_records(study)))


@ratings.command()
def means(
    study: options.Study = None,
    score: Annotated[
        bool, Option("--score", help="Add our score, and say how well the ratings follow it.")
    ] = False,
    against: Annotated[
        Path | None, Option(help="The same for any other score: a table of phrase and score.")
    ] = None,
    columns: options.Columns = None,
    language: Annotated[str | None, Option(help="For --score. By default the design's.")] = None,
    device: options.Device = "auto",
) -> None:
    """Print each item's mean answers as CSV, with 95% intervals."""
    from cap_core.literalness.phrase_table import score_columns
    from cap_core.study import summary
    from cap_core.tables.reading import TableFile

    records = study_records(study)
    table = summary.item_means(records)
    if against:
        table["other_score"] = summary.read_scores(records, TableFile.at(against, columns))
    if score:
        from cap_core.literalness.scorer import load_scorer
        from cap_core.literalness.scoring import score_phrases

        asked, settings = summary.to_score(records, language)
        with show_progress() as progress:
            found = score_phrases(
                asked, settings, load_scorer(settings, device, progress), progress
            )
        table = table.join(score_columns(found, with_sentences=False))
    names = table.columns.intersection(["score", "other_score"])
    said = [(name, summary.against(records, table, name)) for name in names]
    print_table(table)
    for name, text in said:
        say(f"{name}: {text}")


@ratings.command()
def bundle(
    file: Annotated[Path, Argument(help="A new zip file.")],
    study: options.Study = None,
    with_text: WithText = False,
) -> None:
    """Save what a paper needs: the design, anonymous ratings, means, reliability and a codebook."""
    from cap_core.study.bundle import bundle as pack

    if file.exists():
        raise CapError(f"{file} exists. Choose another name, so that it is not overwritten.")
    records = study_records(study)
    write_atomically(file, pack(records, with_text))
    if not with_text:
        _say_what_is_left_out(records)
    print(file)


@ratings.command()
def backup(file: Annotated[Path, Argument(help="A new SQLite file.")]) -> None:
    """Copy every study and rating into one file. Safe while raters are answering."""
    from cap_core.study.storage.backup import back_up
    from cap_core.study.storage.database import open_database

    say(f"Copied {back_up(open_database(create=False), file)}.")
    print(file)


@ratings.command()
def restore(file: Annotated[Path, Argument(help="A file that backup wrote.")]) -> None:
    """Load a backup into an empty database, SQLite or PostgreSQL."""
    from cap_core.study.storage.backup import restore as load
    from cap_core.study.storage.database import open_database

    database = open_database()
    say(f"Restored {load(database, file)} into {database.place}.")
