"""How much of GPT-2's near-total drop on hypernyms, at the first layer, is copying."""

from collections.abc import Iterator

from cap_core.analysis.points import copied_among_broken, items_at
from cap_core.replication.claims import Figure
from cap_core.replication.evidence import Evidence, point


def copying_figures(evidence: Evidence) -> Iterator[Figure]:
    plain = evidence.find("hp", at=[1])
    yield point("Drop, as in the paper", plain)
    what = "Share of the broken answers that were in the prompt"
    if plain:
        listed, _ = items_at(plain.sweep.items, plain.sweep.pooled, plain.level, plain.protocol, 0)
        yield Figure.of(what, copied_among_broken(listed), "share", "curves", plain.source())
    else:
        yield Figure(what=what)
    yield point("Drop where the answer is not in the prompt", plain, target_in_prompt=False)
    last = evidence.find("hp", at=[1], protocol="last")
    yield point("Drop when each word keeps only its last token", last)
    started = evidence.find("hp", at=[1], departures=["start token"])
    for place, inside in (("in", True), ("not in", False)):
        what = f"Drop after a start token, answer {place} the prompt"
        yield point(what, started, target_in_prompt=inside)
    spaced = evidence.find("hp", at=[1], departures=["spaces for underscores"])
    yield point("Drop with spaces for underscores", spaced)
