"""Forms that create a study, or change one."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.base.settings import PROGRAM
from cap_core.corpora.fetching import locate
from cap_core.corpora.resources import SPACY_MODEL
from cap_core.ratings.dataset import SET_COLUMNS, Dataset
from cap_core.ratings.phrase_sets import read_phrases, with_published, with_splits
from cap_core.study.design import Design
from cap_core.study.design_file import asks_of_parts, read_design, write_design
from cap_core.study.drafts import Fields, read_draft, stripped, with_draft
from cap_core.study.presets import PRESETS
from cap_core.study.records import Records
from cap_core.study.storage.database import open_database
from cap_core.study.studies import Study, change_study, create_study
from cap_core.tables.reading import TableFile
from cap_core.text.tree import Parser

from ...runtime import loaders
from ...runtime.access import is_owner
from ...widgets import state, uploads
from ...widgets.admin import attempt
from ...widgets.choice import one_of
from ...widgets.downloads import file_button
from ...widgets.markup import notice
from ...widgets.source_choice import public_sets
from ...widgets.table_preview import choose_columns
from .design_editor import design_editor
from .draft import DraftFields, draft_form, save_bar

TABLE_TYPES = ["csv", "tsv", "txt", "xlsx", "jsonl", "json"]
_DESIGNS = {"chip": "CHIP’s, 1 to 3", "in-context": "In sentences, 0 to 5", "own": "A design file"}
_SETTINGS = {name for name, option in Design.options().items() if option.label}
_SETTINGS -= {"language", *Design.LONG_TEXTS}


def create_form() -> None:
    sets, memory = public_sets(), state.memory()
    key = f"new-{memory.setdefault('n_created', 0)}"
    name = st.text_input("Name", placeholder="Only you see it", **state.kept(key))
    sources = {each: sets[each].name for each in reversed(sets)} | {"own": "My own file"}
    source, file = one_of("Phrases", sources, "phrases"), None
    with st.container():
        label = "A table with a column of phrases, and perhaps one of sentences"
        if source == "own" and (upload := uploads.one_file(label, "phrases", TABLE_TYPES)):
            needed, *optional = SET_COLUMNS
            file = choose_columns(TableFile(upload.name, upload.getvalue()), [needed], optional)
    preset = one_of("Design", _DESIGNS, "design", help="You can edit it afterwards.")
    with st.container():
        design = PRESETS.get(preset) or _uploaded_design("design")
    if design is None:
        return
    # What was typed stays when another design is chosen. The other settings follow the design.
    typed: Fields = memory.setdefault(key, {})
    start = Design.checked(**design).model_dump()
    _settings(DraftFields(start | typed, lambda edit: edit(typed), key), with_language=True)

    def create() -> str:
        dataset = sets.get(source) or with_published(Dataset(name, read_phrases(chosen(file))))
        phrases, settings = dataset.phrases, design | stripped(typed)
        if asks_of_parts(settings):
            with st.spinner("Splitting the phrases…"):
                phrases = with_splits(phrases, _parser)
        study = create_study(open_database(), name, phrases, **settings)
        state.update(job="mine", name=study.name)
        memory["n_created"] += 1
        return f"Created “{study.name}”. Check its design and preview, and then open it to raters."

    if st.button("Create the study", type="primary"):
        attempt(create)


def settings_form(records: Records) -> None:
    _settings(draft_form(records.study))
    save_bar(records.study)


def design_form(records: Records) -> None:
    study, frozen = records.study, records.answers["answered_at"].notna().any()
    row = st.container(horizontal=True, vertical_alignment="center")
    with row:
        _design_file_button(study)
    if frozen:
        notice("Someone has answered, so the questions, items and words are frozen.")
    else:
        with row.popover("Load a design file", type="tertiary", icon=":material/upload:"):
            _load_design_file(study)
    design_editor(draft_form(study), frozen)
    save_bar(study)


def chosen(file: TableFile | None) -> TableFile:
    if file is None:
        raise CapError("No table is ready. Upload one, and choose its columns.")
    return file


def _design_file_button(study: Study) -> None:
    """The file has the edits that are on screen, if they make a valid design."""
    try:
        label, design = "Design file", with_draft(study.design, read_draft(open_database(), study))
    except CapError:
        label, design = "Design file, without your edits", study.design
    name = f"{study.file_name('design')}.toml"
    file_button(label, partial(write_design, design), name, "application/toml")


def _load_design_file(study: Study) -> None:
    upload_name = f"design-{study.key}"

    def use(changes: Fields) -> str:
        change_study(open_database(), study, **changes)
        uploads.clear(upload_name)
        return f"Saved “{study.name}”."

    if (changes := _uploaded_design(upload_name, study.design)) is not None:
        st.caption("What the file sets is saved at once, in place of what the fields below hold.")
        if st.button("Use it"):
            attempt(partial(use, changes))


def _uploaded_design(name: str, base: Design | None = None) -> Fields | None:
    upload = uploads.one_file("A design file", name, ["toml", "txt"])
    try:
        return read_design(upload.getvalue(), upload.name, base) if upload else None
    except CapError as error:
        notice(str(error), "error")
        return None


def _settings(form: DraftFields, with_language: bool = False) -> None:
    """A row of numbers, a row of switches and a row of texts."""
    options = Design.options()
    names = [n for n in options if n in _SETTINGS or (with_language and n == "language")]
    for kind in (int, bool, str):
        in_row = [name for name in names if type(Design.default(name)) is kind]
        for column, name in zip(st.columns(len(in_row)), in_row, strict=True):
            option = options[name]
            widgets: dict[type, Callable[..., Any]] = {
                int: partial(column.number_input, min_value=0),
                bool: partial(column.checkbox, wrap=True),
                str: partial(column.text_input, placeholder=option.placeholder, help=option.help),
            }
            form.field(widgets[kind], str(option.label), name)


def _parser() -> Parser:
    if not is_owner() and not locate(SPACY_MODEL):
        raise CapError(f"Splitting phrases needs the parser. Run “{PROGRAM} data” on the server.")
    return loaders.PARSER.wait()
