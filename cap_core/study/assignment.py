"""Hand phrases to raters: the least covered first, up to the quota, in each rater's own order."""

import math
import random
from collections.abc import Collection
from datetime import datetime, timedelta

import sqlalchemy as sa

from cap_core.study.storage.schema import answers, now, phrases, raters
from cap_core.study.studies import Study


def held_since(study: Study) -> datetime:
    """Raters last seen before this have abandoned their unanswered phrases."""
    return now() - timedelta(minutes=study.design.hold_minutes)


def coverage(connection: sa.Connection, study: Study) -> dict[int, tuple[int, int]]:
    """By phrase, its answers and the raters who are holding it. Excluded raters do not count."""
    answered = answers.c.answered_at.is_not(None)
    held = ~answered & (raters.c.last_seen >= held_since(study))
    counts = (
        sa.select(answers.c.phrase_id, *(sa.func.count().filter(test) for test in (answered, held)))
        .join(raters)
        .where(raters.c.study_id == study.id, ~raters.c.excluded)
        .group_by(answers.c.phrase_id)
    )
    found = {phrase: (done, holding) for phrase, done, holding in connection.execute(counts)}
    every = sa.select(phrases.c.id).where(phrases.c.study_id == study.id).order_by("id")
    return {phrase: found.get(phrase, (0, 0)) for phrase in connection.scalars(every)}


def pick(
    connection: sa.Connection, study: Study, rater: str, n: int, without: Collection[int] = ()
) -> list[int]:
    """Up to ``n`` phrases that are short of the quota, or the least covered if lists are full."""
    generator = random.Random(f"{study.design.seed} {rater}")
    taken = {phrase: sum(counts) for phrase, counts in coverage(connection, study).items()}
    order = generator.sample(list(taken), len(taken))
    limit = math.inf if study.design.full_lists else study.design.quota
    free = [p for p in order if taken[p] < limit and p not in without]
    chosen = sorted(free, key=taken.__getitem__)[:n]
    generator.shuffle(chosen)  # so that a phrase's place in the list does not depend on coverage
    return chosen


def hand_out(
    connection: sa.Connection, study: Study, rater_id: int, name: str, chosen: list[int]
) -> None:
    """Store a new rater's list, with the attention checks spread through it."""
    generator = random.Random(f"{study.design.seed} {name} checks")
    items: list[tuple[int | None, int | None]] = [(phrase, None) for phrase in chosen]
    checks = min(study.design.checks, len(chosen))
    for check in reversed(range(checks)):
        low, high = (len(chosen) * edge // checks for edge in (check, check + 1))
        items.insert(generator.randrange(low, high) + 1, (None, generator.randint(1, 3)))
    rows = [
        {"position": position, "phrase_id": phrase, "expected": expected}
        for position, (phrase, expected) in enumerate(items, 1)
    ]
    connection.execute(answers.insert().values(rater_id=rater_id, no_sense=False), rows)


def take_back(connection: sa.Connection, study: Study, rater_id: int, name: str) -> None:
    """Renew the list of a rater who was away, as others may have been given its phrases.

    The next item stays, because it may be on their screen.
    """
    own = answers.select().where(answers.c.rater_id == rater_id).order_by("position")
    rows = connection.execute(own).all()
    stale = [row for row in rows if row.answered_at is None][1:]
    stale = [row for row in stale if row.phrase_id is not None]
    connection.execute(answers.delete().where(answers.c.id.in_([row.id for row in stale])))
    kept = {row.phrase_id for row in rows} - {row.phrase_id for row in stale}
    fresh = pick(connection, study, name, len(stale), kept)
    if fresh:
        connection.execute(
            answers.insert().values(rater_id=rater_id, no_sense=False),
            [{"position": r.position, "phrase_id": p} for r, p in zip(stale, fresh, strict=False)],
        )
