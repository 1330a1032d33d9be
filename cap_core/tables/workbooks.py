"""An Excel workbook's sheets as rows of text. openpyxl parses it, within a limit on its size."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from cap_core.base.errors import CapError
from cap_core.base.text_files import composed

_CHUNK = 2**20
_SHEET_COLUMNS = 2**14
# An empty cell or row can be dropped only if the next one states its own place.
_EMPTY_CELL = re.compile(rb"<c\b[^<>]*(?:/>|></c>)(?=<c r=|</row>)")
_EMPTY_ROW = re.compile(rb"<row\b[^<>]*(?:/>|></row>)(?=<row r=|</sheetData>)")
_MERGED_DOWN = re.compile(rb'<mergeCell ref="([A-Z]{1,3})(\d{1,7}):\1(\d{1,7})"')

_Merges = dict[int, dict[int, int]]
"""Cells that are merged down a column: by their first row and their place, their last row."""


def visible_sheets(
    name: str, data: bytes, limit: int
) -> dict[str, Callable[[], Iterator[list[str]]]]:
    """By each sheet's title, a function that reads its rows. ``limit`` is in bytes, unpacked."""
    import openpyxl  # slow to import, and most tables are text

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and rules that are not read
    with _reporting_damage(name):
        data, merges = _repacked(name, data, limit)
        values = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        formulas = openpyxl.load_workbook(io.BytesIO(data), read_only=True)
    sheets = {}
    for computed, typed in zip(values.worksheets, formulas.worksheets, strict=True):
        if computed.sheet_state == "visible":
            merged = merges[computed._worksheet_path]
            sheets[computed.title] = _Worksheet(name, limit, computed, typed, merged).rows
    return sheets


@dataclass(frozen=True)
class _Worksheet:
    file: str
    limit: int
    computed: Any
    """openpyxl's sheet with the formulas' values."""
    typed: Any
    """The same sheet with the formulas themselves."""
    merges: _Merges

    def rows(self) -> Iterator[list[str]]:
        """A cell that is merged down a column, as a group's name often is, fills all its rows."""
        size = 0  # a text is stored once, however many cells hold it
        carried: dict[int, tuple[int, str]] = {}  # by place, the last row to fill and the text
        for number, texts in enumerate(self._texts_by_place(), 1):
            if texts:
                carried = {place: cell for place, cell in carried.items() if cell[0] >= number}
                texts = {place: text for place, (_, text) in carried.items()} | texts
            for place, last_row in self.merges.get(number, {}).items():
                if place in texts:
                    carried[place] = last_row, texts[place]
            size += sum(map(len, texts.values()))
            _check_unpacked(self.file, size, self.limit)
            row = [""] * (max(texts, default=-1) + 1)
            for place, text in texts.items():
                row[place] = text
            yield row

    def _texts_by_place(self) -> Iterator[dict[int, str]]:
        with _reporting_damage(self.file):
            # Some programs state a size far beyond the last cell.
            self.computed.reset_dimensions()
            self.typed.reset_dimensions()
            for cells, entries in zip(self.computed.rows, self.typed.values, strict=True):
                filled = [place for place, entry in enumerate(entries) if entry is not None]
                size = sum(len(str(cells[place].value)) for place in filled)
                _check_unpacked(self.file, size, self.limit)  # before any of it is copied
                yield {place: _cell_text(cells[place], entries[place]) for place in filled}


def _cell_text(cell: Any, typed: object) -> str:
    """A formula reads as its value or, if no program has computed one, as what was typed."""
    value = cell.value
    if value is None and cell.data_type == "str":  # a formula that gave an empty text
        return ""
    if value is None:
        value = typed if isinstance(typed, str) else getattr(typed, "text", "=")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    # _x000D_ is how Excel writes a carriage return.
    return composed(str(value).replace("_x000D_\n", "\n").replace("_x000D_", "\n"))


def _repacked(name: str, data: bytes, limit: int) -> tuple[bytes, dict[str, _Merges]]:
    """The workbook without its empty cells, and the merged cells of each of its parts.

    A sheet that is formatted far past its table holds millions of empty cells, on which openpyxl
    would spend time and memory. And when it reads row by row, it does not report merged cells.
    """
    from openpyxl.utils import column_index_from_string

    packed = io.BytesIO()
    merges: dict[str, _Merges] = defaultdict(lambda: defaultdict(dict))
    with (
        ZipFile(io.BytesIO(data)) as old,
        ZipFile(packed, "w", ZIP_DEFLATED, compresslevel=1) as new,
    ):
        _check_unpacked(name, sum(part.file_size for part in old.infolist()), limit)
        for part in set(old.namelist()):
            with old.open(part) as source, new.open(part, "w") as target:
                overlap = b""  # as a tag may lie across two chunks
                while xml := source.read(_CHUNK):
                    for column, first, last in _MERGED_DOWN.findall(overlap + xml):
                        place = column_index_from_string(column.decode()) - 1
                        merges[part][int(first)][place] = int(last)
                    overlap = xml[-50:]
                    target.write(_without_empty_cells(part, xml))
    return packed.getvalue(), merges


def _without_empty_cells(part: str, xml: bytes) -> bytes:
    xml = _EMPTY_ROW.sub(b"", _EMPTY_CELL.sub(b"", xml))
    n_cells = xml.count(b"<c ") + xml.count(b"<c/") + xml.count(b"<c>")
    if "sheet" in part and n_cells > _SHEET_COLUMNS * (xml.count(b"<row") + 1):
        raise ValueError("a row has more cells than a sheet has columns")
    return xml


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except CapError:
        raise
    except Exception as error:  # the zip, XML and workbook readers each raise their own kinds
        raise CapError(
            f"{name} is a damaged workbook ({error!s:.200}). Save it again, or as CSV."
        ) from None


def _check_unpacked(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise CapError(
            f"{name} unpacks to over {limit // 10**6} MB, which is the limit. "
            "Save the table alone, as CSV."
        )
