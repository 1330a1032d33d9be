"""The settings that a user's table decides, where the user has left them open."""

from pathlib import Path

from cap_core.base.errors import CapError
from cap_core.base.notices import note
from cap_core.corpora.own_items import NEEDED, find_items, is_filled, texts_of
from cap_core.pooling.sweep.options import GIVEN_PARSES, SweepSettings
from cap_core.tables.reading import Table, TableFile
from cap_core.text.language_warnings import is_unspaced, refuse_foreign
from cap_core.text.tree import PIPELINE


def fitted_to_table(settings: SweepSettings) -> SweepSettings:
    """Pool the table's spans unless a level was named, and use its parses unless a parser was.

    A column that may have been meant for spans, foils or parses is asked about.
    """
    if settings.items is None:
        return settings
    table, roles = find_items(TableFile.at(Path(settings.items), settings.columns))
    if not set(roles) <= set(table.columns):
        return settings  # reading the items says what is missing
    if roles == NEEDED:
        table.ask_about("foil")
    named = settings.model_fields_set
    if "levels" not in named:
        settings = settings.model_copy(update={"levels": (_level_for(table, settings),)})
    if "parser" not in named and settings.needs_parse:
        table.ask_about("parse")
        if is_filled(table, "parse"):
            note("The table’s own parses are used. To use a parser instead, add --parser spacy.")
            settings = settings.model_copy(update={"parser": GIVEN_PARSES})
        else:
            fix = (
                "Add a column spans or parse, or pool words. Or use --parser spacy:NAME with a "
                "pipeline for that language, or --parser spacy if it is English after all."
            )
            refuse_foreign(texts_of(table), fix)
    return settings


def _level_for(table: Table, settings: SweepSettings) -> str:
    if is_filled(table, "spans"):
        note("The table’s spans are pooled. To pool every word instead, add --level word.")
        return "given"
    table.ask_about("spans")
    unspaced = [is_unspaced(text) for text in texts_of(table)]
    if 2 * sum(unspaced) > len(unspaced) and not settings.parser.startswith(PIPELINE):
        raise CapError(
            f"{table.name} is written without spaces between words, so its words cannot be found. "
            "Add a column spans, or put spaces between the words. Or use --parser spacy:NAME with "
            "a pipeline for that language, or --level word to pool all that lies between spaces."
        )
    note("The table has no spans, so every word of several tokens is pooled.")
    return "word"
