"""Read the sheets of an xlsx workbook as rows of text."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from cap_core.base.errors import CapError
from cap_core.base.tables.sheets import Sheet
from cap_core.base.text_files import check_bytes, composed

_EXPANSION = 4
"""How many times the size limit a workbook may take up once unpacked."""
# One can go only if the next states its own place.
_EMPTY_CELL = re.compile(rb"<c\b[^<>]*(?:/>|></c>)(?=<c r=|</row>)")
_EMPTY_ROW = re.compile(rb"<row\b[^<>]*(?:/>|></row>)(?=<row r=|</sheetData>)")


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04") and b"xl/workbook" in data


def workbook_sheets(name: str, data: bytes, max_bytes: int) -> list[Sheet]:
    """The visible ones."""
    import openpyxl  # slow to import, and most tables are text

    check_bytes(name, len(data), max_bytes)
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and rules that are not read
    with _reading(name):
        data = _without_empty_cells(name, data, max_bytes)
        computed, typed = (
            openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=values).worksheets
            for values in (True, False)
        )
    pairs = zip(computed, typed, strict=True)
    return [
        Sheet(partial(_rows, name, max_bytes, a, b), a.title)
        for a, b in pairs
        if a.sheet_state == "visible"
    ]


def _without_empty_cells(name: str, data: bytes, max_bytes: int) -> bytes:
    """A sheet that is formatted far past its table holds millions, and openpyxl keeps each row."""
    lean = io.BytesIO()
    with ZipFile(io.BytesIO(data)) as old, ZipFile(lean, "w", ZIP_DEFLATED, compresslevel=1) as new:
        _check_unpacked(name, sum(part.file_size for part in old.infolist()), max_bytes)
        for part in set(old.namelist()):
            with old.open(part) as source, new.open(part, "w") as target:
                while xml := source.read(2**20):
                    xml = _EMPTY_ROW.sub(b"", _EMPTY_CELL.sub(b"", xml))
                    n_cells = sum(map(xml.count, (b"<c ", b"<c/", b"<c>")))
                    if "sheet" in part and n_cells > 2**14 * (xml.count(b"<row") + 1):
                        raise ValueError("a row has more cells than a sheet has columns")
                    target.write(xml)
    return lean.getvalue()


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except CapError:
        raise
    except Exception as error:  # the zip, XML and workbook readers each raise their own kinds
        raise CapError(
            f"{name} is a damaged workbook ({error!s:.200}). Save it again, or as CSV."
        ) from None


def _check_unpacked(name: str, size: int, max_bytes: int) -> None:
    if size > _EXPANSION * max_bytes:
        raise CapError(
            f"{name} unpacks to over {_EXPANSION * max_bytes // 10**6} MB, which is the limit. "
            "Save the table alone, as CSV."
        )


def _rows(name: str, max_bytes: int, computed: Any, typed: Any, *_: object) -> Iterator[list[str]]:
    size = 0  # a text is stored once, however many cells hold it
    with _reading(name):
        for sheet in (computed, typed):
            sheet.reset_dimensions()  # some programs state a size far beyond the last cell
        for cells, entries in zip(computed.rows, typed.values, strict=True):
            row = [""] * len(entries)
            for place in [place for place, entry in enumerate(entries) if entry is not None]:
                row[place] = _text(cells[place], entries[place])
                size += len(row[place])
                _check_unpacked(name, size, max_bytes)
            yield row


def _text(cell: Any, typed: object) -> str:
    """A formula reads as its value or, if no program has computed one, as what was typed."""
    value = cell.value
    if value is None:  # the type "str" marks a formula that gave an empty text
        formula = typed if isinstance(typed, str) else getattr(typed, "text", "=")
        value = "" if cell.data_type == "str" else formula
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    # Excel writes a carriage return so.
    return composed(str(value).replace("_x000D_\n", "\n").replace("_x000D_", "\n"))
