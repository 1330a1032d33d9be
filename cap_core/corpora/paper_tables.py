"""The tables of the published papers, as they are printed. They are kept in assets/papers."""

from functools import cache

import pandas as pd

from cap_core.base.names import full_names
from cap_core.base.settings import ASSETS


def printed_cells(file: str, model: str, **wanted: object) -> pd.DataFrame:
    table = printed_table(file)
    matches = (table[list(wanted)] == list(wanted.values())).all(axis=1)
    return table[matches & table["model"].isin(full_names(model))]


@cache
def printed_table(file: str) -> pd.DataFrame:
    return pd.read_csv(ASSETS / "papers" / file, keep_default_na=False)
