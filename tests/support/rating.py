"""Simulated raters, for tests alone."""

import pandas as pd

from cap_core.study import steps
from cap_core.study.presets import IN_CONTEXT
from cap_core.study.rater_items import Response
from cap_core.study.studies import change_study, create_study, get_study

SOMEWHAT = Response(rating=2, left_rating=1, right_rating=3, seconds=1.5)


def opened(database, name, phrases, **design):
    change_study(database, create_study(database, name, phrases, **design), "open")
    return get_study(database, name)


def in_context(database, n_phrases, **design):
    """An open study with three sentences for each phrase."""
    endings = ("was on the board all week", "made the whole class laugh", "ends the second poem")
    items = [(f"phrase {n}", f"The phrase {n} {e}.") for n in range(n_phrases) for e in endings]
    table = pd.DataFrame(items, columns=["phrase", "sentence"])
    return opened(database, "own", table, **IN_CONTEXT | design)


def rate(database, study, name, limit=10**6, respond=lambda item: SOMEWHAT):
    """Join and answer up to ``limit`` items. Returns the phrases that were shown."""
    steps.join(database, study, name)
    shown = []
    while len(shown) < limit and (item := steps.progress_of(database, study, name).current):
        steps.answer(database, study, name, item.id, respond(item))
        shown.append(item.phrase)
    return shown
