"""Simulated raters, for tests alone."""

from cap_core.study import steps
from cap_core.study.steps import Response

SOMEWHAT = Response(rating=2, left_rating=1, right_rating=3, seconds=1.5)


def rate(database, study, name, limit=10**6, respond=lambda item: SOMEWHAT):
    """Join and answer up to ``limit`` items. Returns the phrases that were shown."""
    steps.join(database, study, name)
    shown = []
    while len(shown) < limit and (item := steps.progress_of(database, study, name).current):
        steps.answer(database, study, name, item.id, respond(item))
        shown.append(item.phrase)
    return shown
