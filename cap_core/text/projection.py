"""Project a dependency parse to Penn-style constituents.

Each head and its dependents form a phrase named after the head's part of speech. Dependents
attach in layers, from the inside out, so that the Penn Treebank's main shapes appear:
``S → NP VP``, ``VP → aux VP``, ``SBAR → that S``, ``NP → NP PP`` and ``PP → IN NP``.
The dependency labels are those of spaCy's English models.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from cap_core.text.tree import Constituent, Parse

RULES_VERSION = 1
"""Part of the parser's name in stored results. Raise it when a rule changes."""

_SUBJECTS = {"nsubj", "nsubjpass", "csubj", "csubjpass", "expl"}
_AUXILIARIES = {"aux", "auxpass"}
_CONJUNCTS = {"cc", "conj"}
_AFTER_NOUN = {"prep", "relcl", "acl", "appos", "advcl", "punct", "amod", "npadvmod", *_CONJUNCTS}
_CLAUSES = {"advcl", "ccomp", "xcomp", "pcomp", "acl", "relcl", "csubj", "csubjpass", "parataxis"}
_BARE = {"det", "predet", "preconj", "compound", "amod", "nummod", "nmod", "quantmod", "poss"}
_BARE |= {"neg", "cc", "case", "mark", "punct", *_AUXILIARIES}
_LABELS = {"VB": "VP", "MD": "VP", "IN": "PP", "TO": "PP", "JJ": "ADJP", "RB": "ADVP", "RP": "PRT"}
_LABELS |= {"WD": "WHNP", "WP": "WHNP", "WR": "WHADVP", "UH": "INTJ"}


@dataclass(frozen=True)
class Word:
    """``text[start:end]``, its Penn tag, and its relation to the word at index ``head``."""

    start: int
    end: int
    tag: str
    relation: str
    head: int
    """A root is its own head."""


@dataclass(frozen=True)
class _Phrase:
    """A finished dependent that covers the words ``first`` to ``last``, both included."""

    first: int
    last: int
    relation: str
    node: Constituent


def project(words: Sequence[Word]) -> Parse:
    """One tree for each root.

    A dependent that is cut off from its head by other words (a crossing arc) is handed up until
    it reaches a phrase that it touches, so every constituent is contiguous.
    """
    dependents: list[list[int]] = [[] for _ in words]
    order = [index for index, word in enumerate(words) if word.head == index]
    for index, word in enumerate(words):
        if word.head != index:
            dependents[word.head].append(index)
    for index in order:  # grows as it goes: heads come before their dependents
        order.extend(dependents[index])

    offered: list[list[_Phrase]] = [[] for _ in words]
    trees: list[_Phrase] = []
    for index in reversed(order):
        word = words[index]
        left, right, distant = _adjoining(index, offered[index])
        first, last = left[0].first if left else index, right[-1].last if right else index
        phrase = _Phrase(first, last, word.relation, _build(word, left, right))
        (trees if word.head == index else offered[word.head]).extend([phrase, *distant])
    return tuple(tree.node for tree in sorted(trees, key=lambda tree: tree.first))


def _adjoining(
    head: int, phrases: list[_Phrase]
) -> tuple[list[_Phrase], list[_Phrase], list[_Phrase]]:
    """Split phrases into the unbroken runs left and right of the head, and the rest."""
    left: list[_Phrase] = []
    right: list[_Phrase] = []
    distant: list[_Phrase] = []
    for phrase in sorted(phrases, key=lambda phrase: abs(phrase.first - head)):
        if phrase.last + 1 == (left[0].first if left else head):
            left.insert(0, phrase)
        elif phrase.first - 1 == (right[-1].last if right else head):
            right.append(phrase)
        else:
            distant.append(phrase)
    return left, right, distant


def _build(word: Word, left: list[_Phrase], right: list[_Phrase]) -> Constituent:
    head = Constituent(word.tag, word.start, word.end)
    if not left and not right and word.relation in _BARE:
        return head
    label = _LABELS.get(word.tag[:2], "NP")
    if label == "VP" or any(phrase.relation in _SUBJECTS for phrase in left):
        return _clause(word, head, left, right)
    if label == "NP":
        inside = _first(right, lambda phrase: phrase.relation in _AFTER_NOUN)
        base = _join("NP", left, head, right[:inside])
        return _join("NP", [], base, right[inside:]) if right[inside:] else base
    return _join(label, left, head, right)


def _clause(
    word: Word, verb: Constituent, left: list[_Phrase], right: list[_Phrase]
) -> Constituent:
    is_root = word.relation == "ROOT"
    # Closing punctuation and conjoined clauses stand outside the verb phrase.
    outside = len(right) - _first(right[::-1], lambda phrase: phrase.relation != "punct")
    joined = _first(right, lambda phrase: phrase.relation == "conj" and phrase.node.label == "S")
    conjoined = joined < len(right)
    if conjoined:
        outside = joined - _first(right[:joined][::-1], lambda p: p.relation not in ("cc", "punct"))
    inside, after = right[:outside], right[outside:]

    subject_end = len(left) - _first(left[::-1], lambda phrase: phrase.relation in _SUBJECTS)
    predicate = subject_end + _first(left[subject_end:], lambda p: p.relation in _AUXILIARIES)
    before, auxiliaries = left[:predicate], left[predicate:]

    shared = _first(inside, lambda phrase: phrase.relation in _CONJUNCTS)
    node = _join("VP", [], verb, inside[:shared])
    if inside[shared:]:
        node = _join("VP", [], node, inside[shared:])
    while auxiliaries:
        at = len(auxiliaries) - 1 - _first(auxiliaries[::-1], lambda p: p.relation in _AUXILIARIES)
        node, auxiliaries = _join("VP", auxiliaries[at:], node, []), auxiliaries[:at]

    if not (subject_end or is_root or word.relation in _CLAUSES):
        return _join("VP", before, node, after) if before or after else node
    opener = before[:1] if before and not is_root and _opens_clause(before[0]) else []
    node = _join("S", before[len(opener) :], node, [] if conjoined else after)
    if conjoined:
        node = _join("S", [], node, after)
    return _join("SBAR", opener, node, []) if opener else node


def _opens_clause(phrase: _Phrase) -> bool:
    return phrase.relation == "mark" or phrase.node.label.startswith("WH")


def _first(phrases: Sequence[_Phrase], test: Callable[[_Phrase], bool]) -> int:
    """The index of the first phrase that passes the test, or their number if none does."""
    return next((index for index, phrase in enumerate(phrases) if test(phrase)), len(phrases))


def _join(label: str, left: list[_Phrase], head: Constituent, right: list[_Phrase]) -> Constituent:
    children = (*(phrase.node for phrase in left), head, *(phrase.node for phrase in right))
    return Constituent(label, children[0].start, children[-1].end, children)
