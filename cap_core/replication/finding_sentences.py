"""What the four tests found, in plain sentences that follow from their numbers."""

from collections.abc import Iterator, Sequence

from cap_core.inside import options
from cap_core.inside.findings.manifest import PROTOCOLS
from cap_core.replication import findings as rules
from cap_core.replication.findings import Finding, Statement, about, first_preferring

PAPERS_CLAIM = (
    "The pooling paper concludes that “no specific layer integrates tokens into unified semantic "
    "representations based on their constituent parts”."
)
LIMITS = {
    "brackets": options.LIMITS["merges"],
    "constituents": "Only spans of two words are tested, in newspaper text. A span may be cheap to "
    "pool because its first word said little.",
    "entries": f"{options.LIMITS['meaning']} The blocks after the reading’s layer may do part of "
    "the work. The entries are nouns that the model may have learned whole, not new phrases.",
    "heads": "Each head is tested alone, on one answer, and one may stand in for another. Only "
    "spans whose answer needs the joining are counted.",
}
_BY_PROTOCOL = {"last": "by the last token", "mean": "by the mean"}


def headline(findings: Sequence[Finding], question: str) -> str:
    """The answer to a question, for all the models that it was asked of."""
    answered = about(findings, question)
    sentences = [
        f"{statement.text}: {_answers(statement, answered)}."
        for statement in rules.MAIN_STATEMENTS[question]
        if answered
    ]
    if question == "entries":
        sentences += map(_first_layers, answered)
    asked = (finding for finding in findings if finding.question == question)
    if unread := [finding.model for finding in asked if not finding.points]:
        sentences.append(f"{_listed(unread)} cannot be read in any of the frames.")
    return " ".join(sentences)


def conclusions(findings: Sequence[Finding]) -> Iterator[tuple[str, str]]:
    """What the findings mean for the paper's claim: each point's title and its text."""
    readings = about(findings, "entries")
    tests = (rules.LAST_HOLDS_MEANING, rules.LAST_BEATS_EMBEDDINGS, rules.GAINS_WITHOUT_COPYING)
    if building := [each for each in readings if all(t.answer(each) == "yes" for t in tests)]:
        yield (
            "Against the claim.",
            f"In {_models(building)}, by the middle of the model one vector holds more of a "
            "two-word noun’s meaning than its last word or its words’ averaged embeddings do.",
        )
    elif readings:
        yield (
            "The claim stands.",
            "No model’s last token clearly holds more of a two-word noun’s meaning than its words do.",
        )


def _models(findings: Sequence[Finding]) -> str:
    return _listed([finding.model for finding in findings])


def _answers(statement: Statement, findings: Sequence[Finding]) -> str:
    """As in "yes in A and B, unclear in C"."""
    parts = []
    for answer in ("yes", "no", "unclear"):
        if models := [each.model for each in findings if statement.answer(each) == answer]:
            parts.append(f"{answer} in {_listed(models)}")
    return ", ".join(parts)


def _first_layers(finding: Finding) -> str:
    parts = []
    for protocol in PROTOCOLS:
        layer = first_preferring(finding, protocol)
        where = "at no layer tried" if layer is None else f"first at layer {layer}"
        parts.append(f"{where} {_BY_PROTOCOL[protocol]}")
    return f"{finding.model} clearly prefers the entry’s own definition {_listed(parts)}."


def _listed(names: Sequence[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
