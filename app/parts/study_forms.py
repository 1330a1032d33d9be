"""Forms that create a study, or change one."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.settings import PROGRAM
from cap_core.base.tables.reading import TableFile
from cap_core.corpora.fetching import locate
from cap_core.corpora.resources import SPACY_MODEL
from cap_core.ratings.dataset import SET_COLUMNS, Dataset
from cap_core.ratings.phrase_sets import read_phrases, with_published, with_splits
from cap_core.study.design import Design
from cap_core.study.design_file import asks_of_parts, read_design, write_design
from cap_core.study.presets import PRESETS
from cap_core.study.records import Records
from cap_core.study.storage.database import open_database
from cap_core.study.studies import Study, change_study, create_study
from cap_core.text.tree import Parser

from ..runtime import loaders
from ..runtime.access import is_owner
from .admin import attempt
from .choice import one_of
from .design_editor import design_editor
from .downloads import file_button
from .markup import notice
from .sources import public_sets
from .table_preview import choose_columns

TABLE_TYPES = ["csv", "tsv", "txt", "xlsx", "jsonl", "json"]
_DESIGNS = {"chip": "CHIP’s, 1 to 3", "in-context": "In sentences, 0 to 5", "own": "A design file"}
_SETTINGS = {name for name, option in Design.options().items() if option.label}
_SETTINGS -= {"language", *Design.LONG_TEXTS}


def create_form() -> None:
    sets = public_sets()
    draft = f"new-{st.session_state.setdefault('n_created', 0)}"
    name = st.text_input("Name", placeholder="Only you see it", key=draft, persist_state="session")
    sources = {key: sets[key].name for key in reversed(sets)} | {"own": "My own file"}
    source, file = one_of("Phrases", sources, "phrases"), None
    with st.container():
        label = "A table with a column of phrases, and perhaps one of sentences"
        if source == "own" and (upload := st.file_uploader(label, TABLE_TYPES, key="phrases-file")):
            needed, *optional = SET_COLUMNS
            file = choose_columns(TableFile(upload.name, upload.getvalue()), [needed], optional)
    preset = one_of("Design", _DESIGNS, "design", help="You can edit it afterwards.")
    with st.container():
        design = PRESETS.get(preset) or _uploaded("design-file")
    if design is None:
        return

    def create() -> str:
        dataset = sets.get(source) or with_published(Dataset(name, read_phrases(chosen(file))))
        phrases, settings = dataset.phrases, design | typed
        if asks_of_parts(settings):
            with st.spinner("Splitting the phrases…"):
                phrases = with_splits(phrases, _parser)
        study = create_study(open_database(), name, phrases, **settings)
        st.session_state["show_study"] = study.name
        st.session_state["n_created"] += 1
        return f"Created “{study.name}”. Check its design and preview, and then open it to raters."

    start = Design.checked(**design)
    typed = _settings(start, f"{draft}-{hash(start.model_dump_json())}", with_language=True)
    if st.button("Create the study", type="primary"):
        attempt(create)


def settings_form(records: Records) -> None:
    study = records.study
    typed = _settings(study.design, _draft(study, "settings", _SETTINGS))
    _save_button(study, lambda: typed, st.container())


def design_form(records: Records) -> None:
    study, frozen = records.study, records.answers["answered_at"].notna().any()
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        text, name = partial(write_design, study.design), f"{study.file_name('design')}.toml"
        file_button("Design file", text, name, "application/toml")
    if frozen:
        notice("Someone has answered, so the questions, items and words are frozen.")
    else:
        with row.popover("Load a design file", type="tertiary", icon=":material/upload:"):
            if (own := _uploaded(f"design-{study.key}", study.design)) is not None and st.button(
                "Use it"
            ):
                attempt(partial(_save, study, lambda: own))
    draft = _draft(study, "design", {*Design.FROZEN, *Design.LONG_TEXTS} - _SETTINGS)
    _save_button(study, design_editor(study.design, draft, frozen), st.bottom)


def chosen(file: TableFile | None) -> TableFile:
    if file is None:
        raise CapError("No table is ready. Upload one, and choose its columns.")
    return file


def _uploaded(key: str, base: Design | None = None) -> dict[str, Any] | None:
    upload = st.file_uploader("A design file", ["toml", "txt"], key=key)
    try:
        return read_design(upload.getvalue(), upload.name, base) if upload else None
    except CapError as error:
        notice(str(error), "error")
        return None


def _draft(study: Study, form: str, fields: set[str]) -> str:
    """A saved change of these fields starts a new one."""
    return f"{form}-{study.key}-{hash(study.design.model_dump_json(include=fields))}"


def _save(study: Study, read: Callable[[], dict[str, Any]]) -> str:
    change_study(open_database(), study, **read())
    return f"Saved “{study.name}”."


def _save_button(study: Study, read: Callable[[], dict[str, Any]], place: Any) -> None:
    try:
        unsaved = Design.checked(**study.design.model_dump() | read()) != study.design
    except CapError:
        unsaved = True
    with place:
        row = st.container(horizontal=True, vertical_alignment="center")
        if row.button("Save", type="primary"):
            attempt(partial(_save, study, read))
        if unsaved:
            row.caption("These changes are not saved yet.")


def _settings(design: Design, draft: str, with_language: bool = False) -> dict[str, Any]:
    """A field for each, in a row for each kind."""
    rows: dict[type, list[str]] = {int: [], bool: [], str: []}
    for name in Design.options():
        if name in _SETTINGS or (with_language and name == "language"):
            rows[type(Design.default(name))].append(name)
    values: dict[str, Any] = {}
    for kind, names in rows.items():
        for column, name in zip(st.columns(len(names)), names, strict=True):
            option, stored = Design.options()[name], getattr(design, name)
            widgets: dict[type, Callable[..., Any]] = {
                int: partial(column.number_input, min_value=0),
                bool: partial(column.checkbox, wrap=True),
                str: partial(column.text_input, placeholder=option.placeholder, help=option.help),
            }
            kept = {"key": f"{draft}-{name}", "persist_state": "session"}
            value = widgets[kind](option.label, value=stored, **kept)
            values[name] = value.strip() if kind is str else value
    return values


def _parser() -> Parser:
    if not is_owner() and not locate(SPACY_MODEL):
        raise CapError(f"Splitting phrases needs the parser. Run “{PROGRAM} data” on the server.")
    return loaders.PARSER.wait()
