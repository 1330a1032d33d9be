"""Ways to take a chart or table away: as a file, or as the commands that make it."""

from collections.abc import Callable, Iterable

import pandas as pd
import streamlit as st

from cap_core.latex import to_latex
from cap_core.spreadsheet import to_csv

Table = Callable[[], pd.DataFrame]
"""Called only when someone asks for the file."""


def file_button(label: str, build: Callable[[], str | bytes], file: str, kind: str) -> None:
    st.download_button(
        label,
        build,
        file,
        kind,
        key=f"download-{file}",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def csv_button(build: Table, name: str, label: str = "CSV") -> None:
    # Excel needs the byte-order mark to read UTF-8.
    file_button(label, lambda: to_csv(build()).encode("utf-8-sig"), f"{name}.csv", "text/csv")


def table_downloads(build: Table, name: str, typeset: Table | None = None) -> None:
    """A table as CSV and LaTeX. ``typeset`` gives the latter a layout of its own."""
    with st.container(horizontal=True):
        csv_button(build, name)
        latex = typeset or build
        file_button("LaTeX", lambda: to_latex(latex()), f"{name}.tex", "application/x-tex")


def command_button(commands: Iterable[str]) -> None:
    with st.popover("Command", icon=":material/terminal:", type="tertiary"):
        st.code("\n".join(dict.fromkeys(commands)), None, wrap_lines=True)
