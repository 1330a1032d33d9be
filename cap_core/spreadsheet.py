"""CSV whose text stays text when a spreadsheet opens it."""

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@")


def to_csv(table: pd.DataFrame) -> str:
    """Numbers are unrounded. Text that could run as a formula gets a leading apostrophe.

    So does text that starts with an apostrophe: removing one always gives the original back.
    """
    text = table.select_dtypes(include=["object", "str", "category"]).columns
    safe = table.assign(**{column: table[column].map(_inert) for column in text})
    return str(safe.to_csv(index=False, lineterminator="\n"))


def _inert(cell: object) -> object:
    if isinstance(cell, str) and (cell.lstrip().startswith(_FORMULA_STARTS) or cell[:1] == "'"):
        return f"'{cell}"
    return cell


def original(cell: str) -> str:
    """Undo ``to_csv``'s apostrophe. One that it would not have added, as in 'tis, stays."""
    return cell[1:] if cell[:1] == "'" and _inert(cell[1:]) == cell else cell
