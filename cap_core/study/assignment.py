"""Hand phrases to raters: the least covered first, up to the quota, in each rater's own order."""

import random
from collections import Counter
from collections.abc import Collection
from datetime import datetime
from itertools import cycle, islice
from typing import NamedTuple

import sqlalchemy as sa

from cap_core.study.design import Design
from cap_core.study.storage.schema import answers, phrases, raters
from cap_core.study.studies import Study
from cap_core.tables.cells import folded


class Cover(NamedTuple):
    """A phrase's answers, and the raters who are holding it. Excluded raters do not count."""

    done: int = 0
    held: int = 0
    quiet_since: datetime | None = None
    """When its quietest holder was last seen."""


def coverage(connection: sa.Connection, study: Study) -> dict[int, Cover]:
    held = answers.c.answered_at.is_(None) & (raters.c.last_seen >= study.held_since())
    holder_seen = sa.case((held, raters.c.last_seen))  # FILTER would need SQLite 3.30
    counts = (
        sa.select(
            answers.c.phrase_id,
            sa.func.count(answers.c.answered_at),
            sa.func.count(holder_seen),
            sa.func.min(holder_seen),
        )
        .join(raters)
        .where(raters.c.study_id == study.id, ~raters.c.excluded)
        .group_by(answers.c.phrase_id)
    )
    found = {row.phrase_id: Cover._make(row[1:]) for row in connection.execute(counts)}
    every = sa.select(phrases.c.id).where(phrases.c.study_id == study.id).order_by("id")
    return {phrase: found.get(phrase, Cover()) for phrase in connection.scalars(every)}


def pick_phrases(
    connection: sa.Connection,
    study: Study,
    rater_id: int,
    n: int,
    without: Collection[int] = (),
    fill: bool = False,
) -> list[int]:
    """Up to ``n`` phrases that are short of the quota, and others if needed to ``fill`` the list.

    Those others are first the ones held by the quietest raters: Prolific sends a replacement
    before anyone can tell us whom they replace.
    """
    generator = _generator(connection, study, rater_id, "phrases")
    covers, quota = coverage(connection, study), study.design.quota
    taken = {phrase: cover.done + cover.held for phrase, cover in covers.items()}
    order = [p for p in generator.sample(list(taken), len(taken)) if p not in without]
    free = sorted((p for p in order if taken[p] < quota), key=taken.__getitem__)
    others = sorted(
        (p for p in order if fill and taken[p] >= quota),
        key=lambda p: (covers[p].done >= quota, taken[p], covers[p].quiet_since or datetime.max),
    )
    chosen = free + others
    if not study.design.repeat_phrases:  # then the phrases that need the most raters go first
        own = sa.select(phrases.c.id, phrases.c.phrase).where(phrases.c.study_id == study.id)
        texts = {item: folded(text) for item, text in connection.execute(own)}
        firsts: dict[str, int | None] = {texts[item]: None for item in without}
        needed = Counter[str]()
        for item in free:
            needed[texts[item]] += quota - taken[item]
        chosen = sorted(free, key=lambda item: -needed[texts[item]]) + others
        chosen = [item for item in chosen if firsts.setdefault(texts[item], item) == item]
    chosen = chosen[:n]
    generator.shuffle(chosen)  # so that a phrase's place in the list does not depend on coverage
    return chosen


def store_list(connection: sa.Connection, study: Study, rater_id: int, chosen: list[int]) -> None:
    """Store a new rater's list, with the attention checks spread through it."""
    generator = _generator(connection, study, rater_id, "checks")
    items: list[tuple[int | None, int | None]] = [(phrase, None) for phrase in chosen]
    checks = _pick_checks(study.design, generator)[: len(chosen)]
    for at in reversed(range(len(checks))):
        low, high = (len(chosen) * edge // len(checks) for edge in (at, at + 1))
        items.insert(generator.randrange(low, high) + 1, (None, checks[at]))
    rows = [
        {"position": position, "phrase_id": phrase, "expected": expected}
        for position, (phrase, expected) in enumerate(items, 1)
    ]
    connection.execute(answers.insert().values(rater_id=rater_id), rows)


def renew_list(connection: sa.Connection, study: Study, rater_id: int) -> None:
    """Renew the list of a rater who was away, as others may have been given its phrases.

    The next item stays, because it may be on their screen.
    """
    own = answers.select().where(answers.c.rater_id == rater_id).order_by("position")
    rows = connection.execute(own).all()
    stale = [row for row in rows if row.answered_at is None][1:]
    stale = [row for row in stale if row.phrase_id is not None]
    connection.execute(answers.delete().where(answers.c.id.in_([row.id for row in stale])))
    kept = {row.phrase_id for row in rows if row.phrase_id} - {row.phrase_id for row in stale}
    fresh = pick_phrases(connection, study, rater_id, len(stale), kept)
    if fresh:
        connection.execute(
            answers.insert().values(rater_id=rater_id),
            [{"position": r.position, "phrase_id": p} for r, p in zip(stale, fresh, strict=False)],
        )


def _pick_checks(design: Design, generator: random.Random) -> list[int]:
    """The numbers of one rater's attention checks.

    None of the owner's checks comes twice, as a rater would remember it. A check that names its
    answer comes again only if there are more checks than answers to name.
    """
    n_kinds = len(design.attention())
    numbers = generator.sample(range(1, n_kinds + 1), n_kinds)
    return list(islice(numbers if design.attention_checks else cycle(numbers), design.checks))


def _generator(
    connection: sa.Connection, study: Study, rater_id: int, purpose: str
) -> random.Random:
    """The random numbers that order one rater's list.

    Seeded by the rater's number in the study. A published order would give an ID away.
    """
    so_far = raters.c.study_id == study.id, raters.c.id <= rater_id
    number = connection.scalar(sa.select(sa.func.count()).where(*so_far))
    return random.Random(f"{study.design.seed} {number} {purpose}")
