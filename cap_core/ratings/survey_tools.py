"""Tell whether a table of ratings is the export of a survey tool."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from cap_core.base.tables.reading import Record, Table, TableFile, find_table
from cap_core.ratings import jspsych, qualtrics
from cap_core.ratings.dataset import Scale
from cap_core.ratings.layouts import ROLES
from cap_core.ratings.phrase_sets import Found


class Export(NamedTuple):
    table: Table
    """With no role chosen yet."""
    roles: Sequence[str]
    records: Callable[[Table, Scale, Found], Iterator[Record]]


def survey_export(file: TableFile) -> Export | None:
    table = find_table(replace(file, columns=None))
    if qualtrics.is_export(table):
        return Export(table, qualtrics.ROLES, qualtrics.records)
    if jspsych.is_export(table):
        return Export(jspsych.unpacked(table), ROLES, jspsych.records)
    return None
