"""Read a user's table as spreadsheets and editors save it. Every cell stays text."""

import codecs
import csv
import io
import json
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from cap_core.errors import CapError

MAX_BYTES = 50_000_000
_DELIMITERS = ",\t;|"
_TITLE_ROWS = 30

Record = tuple[int, dict[str, str]]
"""A line number, and the wanted cells by column."""


def read_table(path: Path, columns: Sequence[str]) -> list[Record]:
    """The named columns of a CSV, TSV or JSON Lines file, stripped, without empty rows."""
    text = _read_text(path)
    reader = _json_lines if text.lstrip().startswith("{") else _delimited
    try:
        return list(reader(text, columns))
    except CapError as error:
        raise CapError(f"{path}: {error}") from None


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise CapError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > MAX_BYTES:
        raise CapError(f"{path} is over the limit of {MAX_BYTES // 10**6} MB. Split it.")
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise CapError(f"{path} is a workbook or an archive. Save the sheet as CSV.")
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    for encoding in ["utf-16"] if utf16 else ["utf-8-sig", "cp1252"]:
        with suppress(UnicodeDecodeError):
            text = data.decode(encoding)
            if "\0" not in text:
                return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))
    raise CapError(f"{path} is not text in a known encoding. Save it as CSV in UTF-8.")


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
