"""The papers' claims as marks: a square for each check, which shows its verdict."""

from collections import Counter
from collections.abc import Iterable, Sequence

from cap_core.replication.claims import HINDSIGHT, Claim

from .markup import Html, tag

MARKS = {"holds": "✓", "differs": "✗", "not run": "–"}
_PLURALS = {"holds": "hold", "differs": "differ", "not run": "not run"}


def verdict_class(verdict: str) -> str:
    return verdict.replace(" ", "-")


def squares(claims: Iterable[Claim]) -> Html:
    return tag("span", map(_square, claims), cls="squares")


def tally(claims: Sequence[Claim]) -> Html:
    """The key to the squares, with how many there are of each."""
    counts: Counter[str] = Counter(claim.verdict for claim in claims)
    keys = []
    for verdict, said in _PLURALS.items():
        square = tag("i", cls=verdict_class(verdict))
        keys.append(tag("span", square, tag("b", str(counts[verdict])), f" {said}"))
    if hanging := sum(HINDSIGHT in claim.note for claim in claims):
        said = " verdicts hang on a choice made after seeing the result"
        count = tag("span", tag("b", str(hanging)), said)
        keys.append(tag("span", tag("i", cls="hindsight"), count))
    return tag("p", keys, cls="squares tally")


def _square(claim: Claim) -> Html:
    said = f"{claim.ours.what}: {claim.verdict}"
    if claim.note:
        said += f"; {claim.note}"
    cls = verdict_class(claim.verdict)
    if HINDSIGHT in claim.note:
        cls += " hindsight"
    return tag("i", cls=cls, title=said, role="img", aria_label=said)
