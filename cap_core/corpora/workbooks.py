"""Read the sheets of an xlsx workbook as rows of text."""

import io
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from typing import Any

from cap_core.errors import CapError

_EXPANSION = 4
"""How many times the size limit a workbook may take up once unpacked."""


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04") and b"xl/workbook" in data


def workbook_sheets(
    name: str, data: bytes, max_bytes: int
) -> Iterator[Iterator[tuple[int, list[str]]]]:
    import openpyxl  # slow to import, and most tables are text

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if len(data) > max_bytes or unpacked > _EXPANSION * max_bytes:
            raise CapError(f"{name} is over the limit of {max_bytes // 10**6} MB. Split it.")
        with warnings.catch_warnings(action="ignore"):  # about styles that are not read
            books = [
                openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=computed)
                for computed in (True, False)
            ]
        for computed, typed in zip(books[0].worksheets, books[1].worksheets, strict=True):
            if computed.sheet_state == "visible":
                yield enumerate(_rows(computed, typed), 1)
    except CapError:
        raise
    except Exception as error:  # the zip, XML and workbook readers each raise their own kinds
        raise CapError(
            f"{name} is a damaged workbook ({error}). Save it again, or as CSV."
        ) from None


def _rows(computed: Any, typed: Any) -> list[list[str]]:
    """A formula reads as its value or, if no program has computed one, as what was typed."""
    for sheet in (computed, typed):
        sheet.reset_dimensions()  # some programs state a size far beyond the last cell
    pairs = zip(computed.values, typed.values, strict=True)
    return [[_text(b if a is None else a) for a, b in zip(*pair, strict=True)] for pair in pairs]


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else unicodedata.normalize("NFC", str(value))
