"""The ``chip`` command."""

from pathlib import Path
from typing import Annotated, Any

from rich.console import Console
from rich.table import Table
from typer import Option

from cap_core.base.errors import CapError
from cap_core.base.notices import warn
from cap_core.base.settings import DEFAULT_PROBED_MODEL
from cap_core.composition.options import ProbeSettings

from . import options
from .study import study_records
from .terminal import print_json, say, show_progress, shown


def chip(
    model: options.Model = DEFAULT_PROBED_MODEL,
    data: Annotated[
        Path | None, Option(help="A folder with CHIP's files. By default CAP_CHIP_DIR, or fetched.")
    ] = None,
    study: Annotated[
        str | None,
        Option(help="Use this study's ratings, collected or imported, in place of CHIP."),
    ] = None,
    probes: Annotated[str | None, Option(help="Any of add, w1, w2, lin, aff, mlp.")] = None,
    representations: options.Representations = "cls,avg",
    layers: options.ProbeLayers = "last",
    fitted: Annotated[
        Path | None, Option(help="The probe result to use. By default the model's largest.")
    ] = None,
    device: options.Device = "auto",
    as_json: options.Json = False,
) -> None:
    """Compare a model's scores with people's ratings."""
    if data is not None and study is not None:
        raise CapError("Give either --data or --study, not both.")
    wanted = ProbeSettings.checked(
        model=model,
        representations=options.comma_list(representations),
        layers=options.probe_layers(layers),
        **{} if probes is None else {"probes": options.comma_list(probes)},
    )
    with show_progress() as progress:
        from cap_core.composition.people_report import compare_with_people
        from cap_core.ratings.chip import get_chip, read_chip

        if study is None:
            dataset = read_chip(data) if data else get_chip(progress)
        else:
            dataset = study_records(study).by_phrase()
        if dataset.ratings.empty:
            warn(f"Nobody has rated {dataset.name} yet, so there is nothing to compare with.")
        report = compare_with_people(dataset, wanted, fitted, device, progress)
    borrowed = max(row["subphrase_n_published"] for row in report["scores"])
    if borrowed and not dataset.published:
        warn(f"{borrowed} of the subphrase judgements are CHIP's, as nobody gave them here.")
    for note in report.pop("notes"):
        say(note)
    if as_json:
        print_json(report)
    else:
        _print_table(report)


def _print_table(report: dict[str, Any]) -> None:
    from cap_core.stats.correlation import spell_p

    console = Console(markup=False, emoji=False, highlight=False)
    console.print(
        f"{report['data']}: {report['n_phrases']:,} phrases, {report['n_raters']:,} raters, "
        f"α = {shown(report['alpha'], 4)}, human ceiling ρ = {shown(report['ceiling']['mean'])}"
    )
    table = Table("Score", "Spearman (95%)", "Holm p", "Paper", "Subphrase", "Idioms", box=None)
    for row in report["scores"]:
        rho, low, high = (shown(row[f"spearman{end}"]) for end in ("", "_ci_low", "_ci_high"))
        paper = shown(row.get("paper_spearman"))
        table.add_row(
            f"{row['representation']} {row['layer']} {row['probe']}",
            rho if low == "undefined" else f"{rho} ({low}, {high})",
            spell_p(row["p_holm"]).removeprefix("p = "),
            "" if paper == "undefined" else paper,
            *(shown(row[test], 2) for test in ("subphrase", "idiomaticity")),
        )
    console.print(table)
    sizes = (max(row[f"{t}_n"] for row in report["scores"]) for t in ("subphrase", "idiomaticity"))
    console.print(
        "Subphrase is a share of {:,} judgements, and Idioms of {:,} pairs.".format(*sizes)
    )
