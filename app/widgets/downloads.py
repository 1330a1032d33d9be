"""Ways to take a chart or table away: as a file, or as the commands that make it."""

from collections.abc import Callable, Iterable

import pandas as pd
import streamlit as st

from cap_core.tables.exports import to_csv
from cap_core.tables.latex import to_latex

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


def csv_button(build: Table, name: str, label: str = "CSV", about: str = "") -> None:
    """``about`` goes into a column ``view``, so that the file says which choices it is of."""

    def content() -> bytes:
        table = build()
        if about:  # a user's own table may have a column of that name
            table = table.assign(**{"app_view" if "view" in table else "view": about})
        return to_csv(table).encode("utf-8-sig")  # Excel needs the byte-order mark to read UTF-8

    file_button(label, content, f"{name}.csv", "text/csv")


def table_downloads(build: Table, name: str, typeset: Table | None = None, about: str = "") -> None:
    """A table as CSV and LaTeX. ``typeset`` gives the latter its few columns and their headings.

    ``about`` names the filters, and becomes the caption.
    """
    caption = about or name.replace("-", " ").capitalize()
    with st.container(horizontal=True):
        csv_button(build, name, about=about)
        latex, kind = typeset or build, "application/x-tex"
        file_button("LaTeX", lambda: to_latex(latex(), caption), f"{name}.tex", kind)


def command_button(commands: Iterable[str]) -> None:
    with st.popover("Command", icon=":material/terminal:", type="tertiary"):
        st.code("\n".join(dict.fromkeys(commands)), None, wrap_lines=True)
