"""The ``study`` commands: what the page Studies does, for a terminal."""

import inspect
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from cap_core.base.errors import CapError, check_choice
from cap_core.base.text_files import read_text
from cap_core.study.design import Design
from cap_core.study.design_file import asks_of_parts, load_design, write_design
from cap_core.study.presets import PRESETS

from . import options
from .terminal import command_group, print_table, say, show_progress

if TYPE_CHECKING:  # SQLAlchemy and pandas are slow to import, and other commands need neither
    from cap_core.study.records import Records
    from cap_core.study.storage.database import Database
    from cap_core.study.studies import Study

study = command_group("Set up and run a rating study.")

Rater = Annotated[str, Argument(help="The rater's participant ID.")]
DesignSource = Annotated[
    str | None,
    Option("--design", help="chip, in-context, or a TOML file. Other flags overrule its settings."),
]
Yes = Annotated[bool, Option("--yes", help="Confirm that this cannot be undone.")]


def _with_design(command: options.Command) -> options.Command:
    """Turn a closing ``**design`` into a flag for each option. One that is not typed is None."""
    signature = inspect.signature(command)
    *parameters, rest = signature.parameters.values()
    for name, option in Design.options().items():
        kind: Any = Design.model_fields[name].annotation
        meaning, default = option.help, option.help and Design.default(name)
        if name in Design.LONG_TEXTS:
            kind, meaning = Path, f"{meaning} A text file with your own wording."
        elif default:
            meaning += f" {'On' if default is True else default} by default."
        if option.help and name != "seed":  # which cannot be changed, so only create has it
            flag = Annotated[kind | None, Option(help=meaning)]
            parameters.append(
                rest.replace(name=name, kind=rest.KEYWORD_ONLY, default=None, annotation=flag)
            )
    vars(command)["__signature__"] = signature.replace(parameters=parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


@study.command()
@_with_design
def create(
    name: Annotated[str, Argument(help="For you. Raters do not see it.")],
    phrases: Annotated[
        str, Option(help="starter, chip, or a table with a column phrase, and perhaps sentence.")
    ] = "starter",
    columns: options.Columns = None,
    seed: Annotated[int, Option(help=Design.options()["seed"].help)] = Design.default("seed"),
    source: DesignSource = None,
    **design: Any,
) -> None:
    """Create a study as a draft."""
    from cap_core.composition.phrase_scores import with_children
    from cap_core.ratings.chip import get_chip
    from cap_core.ratings.dataset import Dataset
    from cap_core.ratings.phrase_sets import read_phrases, starter_set
    from cap_core.study.storage.database import open_database
    from cap_core.study.studies import create_study
    from cap_core.tables.reading import TableFile

    design = load_design(source, Design(), _typed(design | {"seed": seed or None}))
    if columns and phrases in ("starter", "chip"):
        raise CapError("--columns is for a table of your own. Name it with --phrases.")
    with show_progress() as progress:
        if phrases in ("starter", "chip"):
            dataset = starter_set() if phrases == "starter" else get_chip(progress)
        else:
            file = TableFile.at(Path(phrases), columns)
            dataset = Dataset(name, read_phrases(file))
            dataset = with_children(dataset, progress) if asks_of_parts(design) else dataset
    made = create_study(open_database(), name, dataset.phrases, **design)
    records = study_records(made.name)
    what = "sentences" if records.has_sentences else "phrases"
    say(
        f"Created {made.name!r}: {len(records.phrases):,} {what}, for {records.to_recruit():,} "
        f"raters. Its completion code is {made.design.completion_code}. "
        f"Next: study open {made.flag}, and study link ADDRESS {made.flag}."
    )


@study.command()
@_with_design
def edit(study: options.Study = None, source: DesignSource = None, **design: Any) -> None:
    """Change the settings given. Raters who have started keep their phrases."""
    _change(study, None, **load_design(source, open_study(study)[1].design, _typed(design)))


@study.command("design")
def design_(
    study: options.Study = None,
    preset: Annotated[str | None, Option(help="chip or in-context, in place of a study.")] = None,
) -> None:
    """Print a design as TOML, to edit and to give to --design."""
    from cap_core.study.studies import check_collecting

    if preset:
        check_choice("preset", preset, PRESETS)
        design = Design.checked(**PRESETS[preset])
    else:
        check_collecting(found := open_study(study)[1])
        design = found.design
    print(write_design(design), end="")


@study.command("open")
def open_(
    study: options.Study = None,
    edits: Annotated[
        str | None, Option(help="save or discard, if the page Studies has unsaved edits to it.")
    ] = None,
) -> None:
    """Let raters in."""
    from cap_core.study.drafts import discard_draft, save_draft

    if edits:
        actions = {"save": save_draft, "discard": discard_draft}
        check_choice("choice for --edits", edits, actions)
        actions[edits](*open_study(study))
    _change(study, "open")


@study.command()
def close(study: options.Study = None) -> None:
    """Turn new raters away. Those who have started may finish."""
    _change(study, "closed")


@study.command()
def link(
    address: Annotated[str, Argument(help="Where raters reach the app.")] = "http://localhost:8501",
    study: options.Study = None,
    prolific: Annotated[bool, Option(help="Add Prolific's parameters.")] = True,
    rater: Annotated[str | None, Option(help="Print the link back to this rater's place.")] = None,
) -> None:
    """Print the raters' link."""
    database, found = open_study(study)
    if rater is None:
        print(found.link(address, prolific))
    else:
        from cap_core.study.decisions import own_link

        print(own_link(database, found, rater, address))
    say(f"This link leads to the study {found.name!r}, whose status is {found.status}.")


@study.command("list")
def list_() -> None:
    """Print each study's state and coverage as CSV."""
    import pandas as pd

    from cap_core.study.storage.database import open_database
    from cap_core.study.studies import list_studies

    rows = [study_records(found.name).overview() for found in list_studies(open_database())]
    if rows:
        print_table(pd.DataFrame(rows))
    else:
        say("There is no study yet.")


@study.command()
def raters(study: options.Study = None) -> None:
    """Print each rater's progress, checks and agreement with the rest as CSV."""
    print_table(study_records(study).rater_table())


@study.command()
def pilot(
    study: options.Study = None, size: Annotated[int, Option(help="Raters in a group.")] = 3
) -> None:
    """Print the groups of raters who agree best as CSV, a row for each member."""
    from cap_core.stats.agreement import agreeing_groups

    dataset = study_records(study).dataset()
    groups = agreeing_groups(dataset.ratings, size, dataset.level).assign(study=dataset.name)
    groups.insert(0, "group", groups.index + 1)
    print_table(groups.explode("raters").rename(columns={"raters": "rater"}))


@study.command()
def release(
    raters: Annotated[list[str] | None, Argument(help="Their participant IDs.")] = None,
    study: options.Study = None,
    prolific: Annotated[
        Path | None, Option(help="Prolific's demographic export, which says who has left.")
    ] = None,
    exclude: Annotated[
        bool | None,
        Option(
            help="Also exclude their answers. By default, only those who Prolific says returned "
            "the study, were rejected or were screened out."
        ),
    ] = None,
    columns: options.Columns = None,
) -> None:
    """Hand on the unanswered phrases of raters who have left, without waiting."""
    from cap_core.study import decisions
    from cap_core.tables.reading import TableFile

    if not raters and not prolific:
        raise CapError("Name the raters who have left, or give Prolific's export with --prolific.")
    chosen = open_study(study)
    left = decisions.who_left(*chosen, TableFile.at(prolific, columns)) if prolific else {}
    names = [*(raters or []), *left]
    if exclude is None:
        to_exclude = [name for name, withdrawn in left.items() if withdrawn]
    else:
        to_exclude = names if exclude else []
    say(decisions.release(*chosen, names, to_exclude))


@study.command()
def exclude(
    rater: Rater,
    study: options.Study = None,
    undo: Annotated[bool, Option("--undo", help="Include the rater again.")] = False,
) -> None:
    """Leave a rater out of analyses and quotas. Their answers are kept."""
    from cap_core.study.decisions import set_excluded

    say(set_excluded(*open_study(study), rater, not undo))


@study.command()
def erase(rater: Rater, study: options.Study = None, yes: Yes = False) -> None:
    """Delete a rater who has withdrawn, with all their answers."""
    from cap_core.study.decisions import erase_rater

    database, found = open_study(study)
    if not yes:
        raise CapError(
            f"Erasing {rater!r} from {found.name!r} cannot be undone. Add --yes, or use exclude."
        )
    say(erase_rater(database, found, rater))


@study.command()
def delete(name: Annotated[str, Argument(help="The study's name.")], yes: Yes = False) -> None:
    """Delete a study with all its ratings."""
    from cap_core.study.studies import delete_study

    if not yes:
        raise CapError(f"Deleting {name!r} and its ratings cannot be undone. Add --yes.")
    delete_study(*open_study(name))
    say(f"{name!r} is deleted.")


def open_study(name: str | None) -> tuple["Database", "Study"]:
    """The one that ``--study`` names, or the only one."""
    from cap_core.study.storage.database import open_database
    from cap_core.study.studies import get_study

    database = open_database()
    return database, get_study(database, name)


def study_records(name: str | None) -> "Records":
    from cap_core.study.records import read_records

    return read_records(*open_study(name))


def _change(name: str | None, status: str | None, **design: Any) -> None:
    from cap_core.study.studies import change_study

    database, found = open_study(name)
    change_study(database, found, status, **design)
    say(f"{found.name!r} is {status or 'changed'}.")


def _typed(design: dict[str, Any]) -> dict[str, Any]:
    """The options that were typed, with the text of those that are files."""
    return {
        name: read_text(value, 1_000_000).strip() if name in Design.LONG_TEXTS else value
        for name, value in design.items()
        if value is not None
    }
