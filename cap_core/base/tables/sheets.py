"""Delimited text and JSON as rows of text."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from cap_core.base.errors import CapError
from cap_core.base.tables.cells import column_name
from cap_core.base.text_files import composed

_LIST_COLUMNS = ("spans", "tags", "tag")
_LINE = re.compile(r".*\n|.+")
_JSON = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda name: None if name == "NaN" else name
)


class Sheet(NamedTuple):
    """One way to see a file as rows: a workbook's sheet, a delimiter's cells or JSON's objects."""

    rows: Callable[[int, bool], Iterable[list[str]]]
    """Given the header's number, and whether the spaces that start a cell matter."""
    title: str = ""
    first: int = 1
    """The first row's number. JSON's keys are row 0, and are always its header."""
    faults: Mapping[int, tuple[int, str]] = {}
    """By column, a row and what is wrong there. It matters only if the column is used."""


def text_sheets(name: str, text: str) -> list[Sheet]:
    if fenced := re.fullmatch(r"```\w*(\n.*\n)```\s*", text, re.S):  # pasted from Markdown
        text = fenced[1]
    if re.match(r'\s*(\{|\[\s*\{\s*")', text) or name.lower().endswith(".jsonl"):
        return [_json_sheet(name, text)]
    return [Sheet(partial(_delimited, name, text, delimiter)) for delimiter in ",\t;|"]


def _lines(text: str) -> Iterator[str]:
    return map(re.Match.group, _LINE.finditer(text))


def _delimited(name: str, text: str, sep: str, header: int, spaces: bool) -> Iterator[list[str]]:
    """Quotes are checked only below the header, as a title may hold a stray one."""
    lines, number = _lines(text), 1
    reader = partial(csv.reader, lines, delimiter=sep, skipinitialspace=True)
    spaced = csv.reader(_lines(text), delimiter=sep)
    try:
        for cells in chain(islice(reader(), header), reader(strict=True)):
            exact = next(spaced, cells) if spaces else cells
            if number == header and exact != cells:  # typed with a space after each delimiter
                spaces = False
            same = spaces and list(map(str.strip, exact)) == list(map(str.strip, cells))
            yield exact if same else cells
            number += 1
    except csv.Error as error:
        long = f"a cell is over the limit of {csv.field_size_limit():,} characters"
        raise CapError(
            f"{name}, row {number} cannot be read ({long if 'limit' in str(error) else error}). "
            "Check that its quotes are closed, and that a quote inside a quoted cell is doubled "
            '("").'
        ) from None


def _json_sheet(name: str, text: str) -> Sheet:
    """From an array of objects, or from one a line. Numbers stay as they were written."""
    header: dict[str, tuple[int, str]] = {}
    faults: dict[int, tuple[int, str]] = {}
    rows: list[dict[int, str]] = []
    try:
        each = (_JSON.decode(line.strip() or "{}") for line in _lines(text))
        for record in _JSON.decode(text) if text.lstrip()[:1] == "[" else each:
            row: dict[int, str] = {}
            for typed, value in record.items():
                key = column_name(typed)
                place, _ = header.setdefault(key, (len(header), typed))
                fault = place in row and f"two keys are named {key}. Rename one."
                if isinstance(value, list | dict):
                    if key not in _LIST_COLUMNS or isinstance(value, dict):
                        fault = f"{key} is a list or an object. Give one value."
                    value = json.dumps(value, ensure_ascii=False)
                if fault:
                    faults.setdefault(place, (len(rows) + 1, fault))
                row[place] = "" if value is None else composed(str(value))
            rows.append(row)
    except (ValueError, AttributeError, RecursionError) as error:
        problem = "nested too deeply" if type(error) is RecursionError else "not a JSON object"
        number = len(rows) + getattr(error, "lineno", 1)
        raise CapError(
            f"{name}, row {number} is {problem}. Write one flat object a line, or an array of them."
        ) from None

    def cells(*_: object) -> Iterator[list[str]]:
        yield [typed for _, typed in header.values()]
        for row in rows:
            yield [row.get(place, "") for place in range(len(header))] if row else []

    return Sheet(cells, first=0, faults=faults)
