"""What the four tests found, in plain sentences that follow from their numbers."""

from collections.abc import Iterator, Sequence
from typing import get_args

from cap_core.inside import options
from cap_core.inside.findings.manifest import PROTOCOLS
from cap_core.replication import findings as rules
from cap_core.replication.findings import Answer, Finding, Point, Statement, about, first_preferring

PAPERS_CLAIM = (
    "The pooling paper concludes that “no specific layer integrates tokens into unified semantic "
    "representations based on their constituent parts”."
)
LIMITS = {
    "brackets": options.LIMITS["merges"],
    "constituents": "Only spans of two words are tested, in newspaper text. A span may be cheap to "
    "pool because its first word said little.",
    "entries": f"{options.LIMITS['meaning']} The blocks after the reading’s layer may do part of "
    "the work, and the last layers cannot be read at all. "
    "Definitions differ much in probability, so the preference is far less exact than "
    "the gain. The entries are nouns that the model may have learned whole, not new phrases. "
    "The check on plain words was tightened after GPT-2 just passed it.",
    "heads": "Each head is tested alone, on one answer, and one may stand in for another. Only "
    "spans whose answer needs the joining are counted.",
}
_BY_PROTOCOL = {"last": "by the last token", "mean": "by the mean"}


def headline(findings: Sequence[Finding], question: str) -> str:
    """The answer to a question, for all the models that it was asked of."""
    answered = about(findings, question)
    statements = rules.MAIN_STATEMENTS[question] if answered else ()
    sentences = [f"{each.text}: {_answers(each, answered)}." for each in statements]
    if question == "entries":
        sentences += _first_layers(answered)
    asked = (finding for finding in findings if finding.question == question)
    if unread := [finding.model for finding in asked if not finding.points]:
        sentences.append(
            f"{_listed(unread)} cannot be read in any frame, by a check on plain words."
        )
    return " ".join(sentences)


def conclusions(findings: Sequence[Finding]) -> Iterator[tuple[str, str]]:
    """What the findings mean for the paper's claim: each point's title and its text.

    A point is made only if some model's numbers support it, and it names those models.
    """
    readings = about(findings, "entries")
    if models := _where(readings, "yes", rules.LAST_HOLDS_MEANING, rules.GAINS_WITHOUT_COPYING):
        yield (
            "Against the claim: one vector does take in a phrase.",
            f"In {models}, the last token of a two-word noun comes to favour the whole noun’s "
            "definition, more than after another first word. It also beats the average of the two "
            "words’ embeddings, on which no layer has worked: "
            f"{_answers(rules.LAST_BEATS_EMBEDDINGS, readings)}.",
        )
    if models := _where(about(findings, "brackets"), "yes", rules.FOLLOWS_BRACKETS):
        yield (
            "Against the claim: the joining follows phrases.",
            f"In {models}, a token stops being needed sooner inside a phrase than at its end, "
            "beyond what word class and frequency predict.",
        )
    if gradual := [each for each in about(findings, "brackets") if _is_gradual(each)]:
        yield "For the claim: no single layer does the joining.", _describe_depths(gradual[-1])
    if short := [each.model for each in readings if first_preferring(each, "last") is None]:
        yield (
            "For the claim: a unified meaning is not shown.",
            f"In {_listed(short)}, at no layer tried does that last token clearly read more as "
            "the whole noun than as its last word.",
        )
    no_worse = [each for each in readings if rules.LAST_BEATS_MEAN.answer(each) != "yes"]
    if models := _where(no_worse, "yes", rules.MEAN_HOLDS_MEANING):
        yield (
            "Averaging does not hide the meaning.",
            f"In {models}, the mean of the tokens, which the paper pools, favours the noun’s "
            "definition too, and the last token does not clearly do better.",
        )


def _where(findings: Sequence[Finding], answer: Answer, *statements: Statement) -> str:
    """The models in which all these statements get this answer. Empty if there are none."""
    return _listed(
        [
            finding.model
            for finding in findings
            if all(statement.answer(finding) == answer for statement in statements)
        ]
    )


def _merge_depths(finding: Finding) -> list[Point]:
    groups = ("inside a word", "no bracket", "bracket")
    return [point for group in groups for point in finding.select("merge_layer", group=group)]


def _is_gradual(finding: Finding) -> bool:
    """Whether tokens merge clearly sooner inside words than at the ends of phrases."""
    in_word, _, at_end = _merge_depths(finding)
    return in_word.high is not None and at_end.as_figure().side_of(in_word.high) > 0


def _describe_depths(finding: Finding) -> str:
    in_word, in_phrase, at_end = (round(point.value) for point in _merge_depths(finding))
    return (
        f"In {finding.model}, tokens merge on average at layer {in_word} inside a word, at "
        f"{in_phrase} inside a phrase, and at {at_end} where a phrase ends."
    )


def _answers(statement: Statement, findings: Sequence[Finding]) -> str:
    """As in "yes in A and B, unclear in C"."""
    first, *others = (statement.answer(finding) for finding in findings)
    if len(others) > 1 and set(others) == {first}:
        return f"{first} in all {len(findings)} models"
    parts = []
    for answer in get_args(Answer):
        if models := _where(findings, answer, statement):
            parts.append(f"{answer} in {models}")
    return ", ".join(parts)


def _first_layers(findings: Sequence[Finding]) -> Iterator[str]:
    """Where the reading first prefers an entry's own definition to its last word's."""
    never = []
    for finding in findings:
        layers = {protocol: first_preferring(finding, protocol) for protocol in PROTOCOLS}
        found = [f"{n} {_BY_PROTOCOL[name]}" for name, n in layers.items() if n is not None]
        if found:
            where = _listed([f"at layer {each}" for each in found])
            yield f"{finding.model} first clearly prefers the entry’s own definition {where}."
        else:
            never.append(finding.model)
    if never:
        yield (
            f"In {_listed(never)}, neither clearly prefers the entry’s own definition to its last "
            "word’s at any layer tried."
        )


def _listed(names: Sequence[str]) -> str:
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"
