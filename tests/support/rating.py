"""Simulated raters, for tests alone."""

from cap_core.study import journey
from cap_core.study.journey import Response

SOMEWHAT = Response(rating=2, left_rating=1, right_rating=3, seconds=1.5)


def rate(database, study, name, limit=10**6, respond=lambda item: SOMEWHAT):
    """Join and answer up to ``limit`` items. Returns the phrases that were shown."""
    journey.join(database, study, name)
    shown = []
    while len(shown) < limit and (item := journey.standing(database, study, name).current):
        journey.answer(database, study, name, item.id, respond(item))
        shown.append(item.phrase)
    return shown
