"""The form that imports ratings."""

from dataclasses import replace

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.tables.reading import TableFile
from cap_core.base.tables.roles import UnclearColumns
from cap_core.ratings.dataset import Scale
from cap_core.ratings.files import read_ratings
from cap_core.ratings.layouts import LONG, ROLES, grid_columns, ratings_table
from cap_core.ratings.survey_tools import survey_export
from cap_core.study.importing import import_ratings
from cap_core.study.storage.database import open_database

from .admin import attempt
from .markup import notice
from .study_forms import TABLE_TYPES, chosen
from .table_preview import choose_columns

_MEANS = "These ratings are means, or one person’s: import them as a single rater"


def import_form() -> None:
    def load() -> str:
        read = read_ratings(chosen(file), Scale.parse(scale))
        study, added = import_ratings(open_database(), read, name, level)
        st.session_state["show_study"] = study.name
        return read.summary(study.name, added)

    st.write(
        "Give a table with a row for each rating, a grid, or an export of Qualtrics or jsPsych."
    )
    upload = st.file_uploader("Ratings", TABLE_TYPES)
    left, right, last = st.columns(3, vertical_alignment="bottom")
    name = left.text_input("Into the study", "imported")
    scale = right.text_input("Scale, lowest to highest", "1-3")
    level = "interval" if last.checkbox("Its points are evenly spaced") else None
    with st.container():
        file = _with_layout(TableFile(upload.name, upload.getvalue()), scale) if upload else None
    if st.button("Import", type="primary", disabled=bool(upload and not file)):
        attempt(load)


def _with_layout(upload: TableFile, scale: str) -> TableFile | None:
    """Ask for the roles, and say how the table will be read before anything is stored."""
    optional = [role for role in ROLES if role not in LONG]
    try:
        if export := survey_export(upload):
            main, others = ([r for r in roles if r in export.roles] for roles in (LONG, optional))
            if file := choose_columns(upload, main, others, export.table):
                read_ratings(file, Scale.parse(scale))
        elif file := choose_columns(upload, LONG, optional, ratings_table(upload)):
            table = ratings_table(file)
            roles = {*table.columns, *dict(table.chosen)}
            if "rating" in table.columns and "rater" not in roles and st.checkbox(_MEANS):
                file = replace(file, columns=f"rater=,{file.columns or ''}")
            grid_columns(ratings_table(file))
        return file
    except UnclearColumns as error:
        notice(f"{error.problem} Choose the columns above.", "warning")
    except CapError as error:
        notice(str(error), "error")
    return None
