"""Read a user's table as spreadsheets and editors save it. Every cell stays text."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from cap_core.corpora.text_files import read_text
from cap_core.errors import CapError

MAX_BYTES = 50_000_000
_DELIMITERS = ",\t;|"
_TITLE_ROWS = 30

Record = tuple[int, dict[str, str]]
"""A line number, and the wanted cells by column."""


def read_table(path: Path, columns: Sequence[str]) -> list[Record]:
    """The named columns of a CSV, TSV or JSON Lines file, stripped, without empty rows."""
    text = read_text(path, MAX_BYTES)
    reader = _json_lines if text.lstrip().startswith("{") else _delimited
    try:
        return list(reader(text, columns))
    except CapError as error:
        raise CapError(f"{path}: {error}") from None


def _name(cell: str) -> str:
    return cell.strip().casefold()


def _rows(text: str, delimiter: str, strict: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise CapError(
            f"line {line} cannot be read ({error}). Check that its quotes are closed, and that "
            'a quote inside a quoted cell is doubled ("").'
        ) from None


def _delimited(text: str, columns: Sequence[str]) -> Iterator[Record]:
    delimiter, header_line, header = _find_header(text, columns)
    for column in columns:
        if header.count(column) > 1:
            raise CapError(f"the header has two columns named {column}. Rename one.")
    body = text.split("\n", header_line)[header_line:]
    for line, cells in _rows("\n" * header_line + "".join(body), delimiter, strict=True):
        if not any(cell.strip() for cell in cells) or [_name(cell) for cell in cells] == header:
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            raise CapError(
                f"line {line} has more cells than the header. "
                f"Put quotes around a cell that contains {delimiter!r}."
            )
        cells += [""] * (len(header) - len(cells))
        yield line, {column: cells[header.index(column)].strip() for column in columns}


def _find_header(text: str, columns: Sequence[str]) -> tuple[str, int, list[str]]:
    """The first line that, split by some delimiter, names every column."""
    for number, line in enumerate(islice(io.StringIO(text), _TITLE_ROWS), 1):
        for delimiter in _DELIMITERS:
            for _, cells in _rows(line[:10_000], delimiter, strict=False):
                header = [_name(cell) for cell in cells]
                if set(columns) <= set(header):
                    return delimiter, number, header
    raise CapError(f"no header row names the columns {' and '.join(columns)}. Add one.")


def _json_lines(text: str, columns: Sequence[str]) -> Iterator[Record]:
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            parsed = json.loads(line, parse_int=str, parse_float=str)
            record = {_name(key): value for key, value in parsed.items()}
        except (ValueError, AttributeError, RecursionError):
            raise CapError(f"line {number} is not a JSON object. Write one a line.") from None
        for column in columns:
            if not isinstance(record.get(column), str):
                raise CapError(f"line {number} needs text under the key {column!r}.")
        yield number, {column: record[column].strip() for column in columns}
