"""The files of an export, in memory. Each kind of result says what goes into them."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from cap_core.base.errors import CapError, check_choice
from cap_core.base.names import model_name
from cap_core.base.notices import warn
from cap_core.figures.export.columns import few_columns
from cap_core.figures.export.contents import Contents, ExportChoices
from cap_core.figures.export.inside_tests import finding_contents
from cap_core.figures.export.methods import Exported, methods_of
from cap_core.figures.export.page import report_page
from cap_core.figures.export.pictures import pictures
from cap_core.figures.export.probes import probe_contents, scores_contents
from cap_core.figures.export.running_text import text_contents
from cap_core.figures.export.sweep import sweep_contents
from cap_core.figures.forms import COLUMN, WIDE
from cap_core.figures.panels import caption_of
from cap_core.figures.results import draw, measures_of
from cap_core.reports.kinds import open_result
from cap_core.results.folder import MANIFEST, ResultFolder, find_results
from cap_core.results.manifest import KINDS
from cap_core.tables.exports import to_csv
from cap_core.tables.latex import to_latex

FILES = (
    "report.html",
    "figure.svg",
    "figure.pdf",
    "table.tex",
    "table.csv",
    "methods.md",
    "references.bib",
)
_CONTENTS: dict[str, Callable[[ResultFolder[Any], ExportChoices, bool], Contents]] = {
    "sweep": sweep_contents,
    "text": text_contents,
    "finding": finding_contents,
    "probe": probe_contents,
    "scores": scores_contents,
}
_OF_CURVES = ("by", "paired_by", "level", "protocol")
_CHOICES_TAKEN = {"sweep": _OF_CURVES, "text": ("level", "protocol")}
_PAGE = WIDE._replace(width=860, font_family=COLUMN.font_family)


def export_files(folder: Path, choices: ExportChoices) -> dict[str, bytes]:
    """By name. The two pictures are missing, with a warning, if they cannot be drawn."""
    results = _open_all(folder, choices)
    alone = len(results) == 1
    exported = {
        label: (result, _CONTENTS[result.manifest.kind](result, choices, alone))
        for label, result in zip(_labels(results), results, strict=True)
    }
    options = _given(choices)
    if alone:  # the figure shows the table's groups, even if the user did not name them
        [(_, contents)] = exported.values()
        options |= {"by": contents.groups} if contents.groups else {}
    charts = _charts(folder, options, choices.measure)
    tables = _tables(exported)
    printed = {caption: few_columns(table) for caption, table in tables.items()}
    methods = methods_of(exported, folder.resolve().name, choices)

    files: dict[str, bytes] = {}
    captions = [f"Table: {caption}" for caption in tables]
    if charts:
        figure = draw(folder, COLUMN, measure=next(iter(charts)), **options)
        files |= pictures(figure)
        captions.insert(0, f"Figure: {caption_of(figure)}")
    texts = {
        "report.html": report_page(exported, list(charts.values()), printed, methods),
        "table.tex": "\n".join(to_latex(table, caption) for caption, table in printed.items()),
        # Excel needs the byte-order mark to read UTF-8.
        "table.csv": "\ufeff" + to_csv(pd.concat(tables.values(), ignore_index=True)),
        "methods.md": methods.as_markdown(captions),
        "references.bib": "\n".join(work.as_bibtex() for work in methods.references),
    }
    files |= {name: text.encode() for name, text in texts.items()}
    return {name: files[name] for name in FILES if name in files}


def _open_all(folder: Path, choices: ExportChoices) -> list[ResultFolder[Any]]:
    """The finished results, with step2 before step10."""
    results = [open_result(path) for path in find_results(folder)]
    if not results:
        raise CapError(f"{folder} holds no result ({MANIFEST}). Give a sweep's or probe's folder.")
    for result in results:
        result.check_finished()
        kind = result.manifest.kind
        if foreign := sorted(_given(choices).keys() - _CHOICES_TAKEN.get(kind, ())):
            flag = foreign[0].replace("_", "-")
            raise CapError(f"{result.path} holds {KINDS[kind]}. Leave --{flag} out.")

    def with_padded_numbers(result: ResultFolder[Any]) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), result.manifest.model.name)

    return sorted(results, key=with_padded_numbers)


def _given(choices: ExportChoices) -> dict[str, str]:
    """The choices of a curve that the user made."""
    return {name: value for name in _OF_CURVES if (value := getattr(choices, name))}


def _labels(results: Sequence[ResultFolder[Any]]) -> list[str]:
    """The shortest names that tell the results apart."""
    for labels in (
        [model_name(result.manifest.model.name) for result in results],
        [result.path.name for result in results],
    ):
        if len(set(labels)) == len(results):
            return labels
    return [f"{result.path.parent.name}/{result.path.name}" for result in results]


def _tables(exported: Exported) -> dict[str, pd.DataFrame]:
    """By caption. Results whose tables have one caption share a table."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for label, (_, contents) in exported.items():
        table = contents.table.copy()
        if len(exported) > 1:
            table.insert(0, "result", label)
        parts.setdefault(contents.table_caption, []).append(table)
    return {caption: pd.concat(tables, ignore_index=True) for caption, tables in parts.items()}


def _charts(
    folder: Path, options: dict[str, str], first: str | None
) -> dict[str | None, go.Figure]:
    """By measure, at the page's width. A sweep with no right answer has numbers, but no chart."""
    known = measures_of(folder)
    if first:
        check_choice("measure", first, known)
    measures: Sequence[str | None] = sorted(known, key=lambda measure: measure != first)
    charts: dict[str | None, go.Figure] = {}
    for measure in measures or [None]:
        try:
            charts[measure] = draw(folder, _PAGE, measure=measure, **options)
        except CapError as error:
            warn(f"A chart is left out. {error}")
    return charts
