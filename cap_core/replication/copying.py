"""How much of GPT-2's near-total drop on hypernyms, at the first layer, is copying."""

from collections.abc import Iterator

from cap_core.replication.claims import Figure
from cap_core.replication.evidence import Evidence, drops, share
from cap_core.results.sweeps import Sweep


def copying_figures(evidence: Evidence) -> Iterator[Figure]:
    plain = evidence.find("hp")
    lost, copied = drops(plain, [1]), None
    if plain and lost is not None:
        copied = plain.spans("word")["target_in_prompt"][lost.index[lost > 0]]
    yield Figure.of("Drop, as in the paper", share(lost))
    yield Figure.of("Share of the broken answers that were in the prompt", share(copied))
    yield _split("Drop where the answer is not in the prompt", plain, False)
    last = drops(evidence.find("hp", protocol="last"), [1], protocol="last")
    yield Figure.of("Drop when each word keeps only its last token", share(last))
    started = evidence.find("hp", departures=["start token"])
    yield _split("Drop after a start token, answer in the prompt", started, True)
    yield _split("Drop after a start token, answer not in the prompt", started, False)
    spaced = drops(evidence.find("hp", departures=["spaces for underscores"]), [1])
    yield Figure.of("Drop with spaces for underscores", share(spaced))


def _split(what: str, sweep: Sweep | None, target_in_prompt: bool) -> Figure:
    lost = drops(sweep, [1])
    if sweep is None or lost is None:
        return Figure(what=what)
    return Figure.of(what, share(lost[sweep.spans("word")["target_in_prompt"] == target_in_prompt]))
