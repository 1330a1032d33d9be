"""Project a dependency parse to Penn-style constituents.

Each head and its dependents form a phrase named after the head's part of speech. Dependents
attach in layers, from the inside out, so that the Penn Treebank's main shapes appear:
``S → NP VP``, ``VP → aux VP``, ``SBAR → that S``, ``NP → NP PP`` and ``PP → IN NP``.
Punctuation is placed first, by the rules in ``dependencies.py``.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from cap_core.parsers.dependencies import (
    AUXILIARIES,
    DANGLING,
    PAUSES,
    SUBJECTS,
    DependencyWord,
    place_punctuation,
)
from cap_core.text.tree import Constituent, Parse, branch

RULES_VERSION = 2
"""Part of the parser's name in stored results. Raise it when any rule changes."""

_CONJUNCTS = {"cc", "conj"}
_LINKS = {"cc", "punct"}
_STARTS_PREDICATE = {"preconj", *AUXILIARIES}
_AFTER_NOUN = {"prep", "relcl", "acl", "appos", "advcl", "punct", "amod", "npadvmod", *_CONJUNCTS}
_CLAUSES = {"advcl", "ccomp", "xcomp", "pcomp", "acl", "relcl", "csubj", "csubjpass", "parataxis"}
_BARE = {"det", "predet", "preconj", "compound", "amod", "nummod", "nmod", "quantmod", "poss"}
_BARE |= {"neg", "cc", "case", "mark", "punct", DANGLING, *AUXILIARIES}
_LABELS = {"VB": "VP", "MD": "VP", "IN": "PP", "TO": "PP", "JJ": "ADJP", "RB": "ADVP", "RP": "PRT"}
_LABELS |= {"WD": "WHNP", "WP": "WHNP", "WR": "WHADVP", "UH": "INTJ"}


@dataclass(frozen=True)
class _Phrase:
    """A finished dependent that covers the words ``first`` to ``last``, both included."""

    first: int
    last: int
    relation: str
    node: Constituent


def project(words: Sequence[DependencyWord], english: bool = True) -> Parse:
    """One tree for each root. In other languages a head and its dependents form one flat phrase.

    A dependent that is cut off from its head by other words (a crossing arc) is handed up until
    it reaches a phrase that it touches, so every constituent is contiguous.
    """
    words, build = (place_punctuation(words), _build) if english else (words, _build_flat)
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
        phrase = _Phrase(first, last, word.relation, build(word, left, right))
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


def _build_flat(word: DependencyWord, left: list[_Phrase], right: list[_Phrase]) -> Constituent:
    head = Constituent(word.tag, word.start, word.end)
    return _join(f"{word.tag}P", left, head, right) if left or right else head


def _build(word: DependencyWord, left: list[_Phrase], right: list[_Phrase]) -> Constituent:
    head = Constituent(word.tag, word.start, word.end)
    if not left and not right and word.relation in _BARE:
        return head
    label = _LABELS.get(word.tag[:2], "NP")
    if label == "VP" or any(phrase.relation in SUBJECTS for phrase in left):
        return _clause(word, head, left, right)
    if label == "NP":
        inside = _first(right, lambda phrase: phrase.relation in _AFTER_NOUN)
        base = _join("NP", left, head, right[:inside])
        return _join("NP", [], base, right[inside:]) if right[inside:] else base
    return _join(label, left, head, right)


def _clause(
    word: DependencyWord, verb: Constituent, left: list[_Phrase], right: list[_Phrase]
) -> Constituent:
    """The verb's own clause, beside any that are coordinated with it, under its opening word."""
    is_root = word.relation == "ROOT"
    left = _with_parentheticals(left)
    has_subject = any(phrase.relation in SUBJECTS for phrase in left + right)
    label = "S" if has_subject or is_root or word.relation in _CLAUSES else "VP"
    opener = left[:1] if label == "S" and not is_root and left and _opens_clause(left[0]) else []
    left = left[len(opener) :]

    start, end = _own_start(left), _own_end(right)
    if start or end < len(right):
        start += _first(left[start:], lambda phrase: phrase.relation not in _LINKS)
        end = _after_last(right[:end], lambda phrase: phrase.relation not in _LINKS)
        own = _simple_clause("S", verb, left[start:], right[:end], [])
        node = _join("S", left[:start], own, _flattened(right[end:]))
    else:
        end = _after_last(right, lambda phrase: phrase.relation != "punct") if is_root else end
        node = _simple_clause(label, verb, left, right[:end], right[end:])
    return _join("SBAR", opener, node, []) if opener else node


def _own_start(left: list[_Phrase]) -> int:
    """Where the verb's clause starts after another, as in ``It rained ; we left``; else 0."""
    links = [
        index
        for index in range(1, len(left))
        if left[index - 1].relation == "ccomp" and left[index].node.label == ":"
    ]
    return max(links, default=0)


def _own_end(right: list[_Phrase]) -> int:
    """Where a conjoined clause starts, as in ``It rained and we left``."""
    return _first(right, lambda phrase: phrase.relation == "conj" and phrase.node.label == "S")


def _flattened(phrases: list[_Phrase]) -> list[_Phrase]:
    """``A , B and C`` is one list of clauses, though its arcs form a chain."""
    flat: list[_Phrase] = []
    for phrase in phrases:
        children = phrase.node.children
        is_list = phrase.relation == "conj" and sum(child.label == "S" for child in children) > 1
        flat.extend([replace(phrase, node=child) for child in children] if is_list else [phrase])
    return flat


def _with_parentheticals(left: list[_Phrase]) -> list[_Phrase]:
    """Join an interruption to the pauses that set it off: ``Prices (PRN , he says ,) rose``."""
    joined: list[_Phrase] = []
    for phrase in left:
        joined.append(phrase)
        if len(joined) < 3 or not all(mark.node.label in PAUSES for mark in joined[-3::2]):
            continue
        pause, aside, _ = joined[-3:]
        after_subject = any(earlier.relation in SUBJECTS for earlier in joined[:-3])
        if aside.relation == "parataxis" or (after_subject and aside.relation == "prep"):
            node = _join("PRN", [pause], aside.node, [phrase])
            joined[-3:] = [_Phrase(pause.first, phrase.last, "parataxis", node)]
    return joined


def _simple_clause(
    label: str, verb: Constituent, left: list[_Phrase], right: list[_Phrase], closing: list[_Phrase]
) -> Constituent:
    """The verb phrase and its sisters: the subject, what precedes the verb, and closing marks."""
    subject_end = _after_last(left, lambda phrase: phrase.relation in SUBJECTS)
    start = subject_end + _first(left[subject_end:], lambda p: p.relation in _STARTS_PREDICATE)
    end = len(right)
    if not subject_end and (not left or left[-1].relation == "punct"):  # inverted: Go , said Ann
        end = _first(right, lambda phrase: phrase.relation in SUBJECTS)
    predicate = _verb_phrase(verb, left[start:], right[:end])
    before, after = left[:start], right[end:] + closing
    if label == "VP" and not before and not after:
        return predicate
    return _join("SINV" if right[end:] else label, before, predicate, after)


def _verb_phrase(verb: Constituent, left: list[_Phrase], right: list[_Phrase]) -> Constituent:
    """The verb with its complements, then its conjuncts, then one layer for each auxiliary."""
    shared = _first(right, lambda phrase: phrase.relation in _CONJUNCTS)
    node = _join("VP", [], verb, right[:shared])
    if right[shared:]:
        node = _join("VP", [], node, right[shared:])
    while left:
        at = _after_last(left, lambda phrase: phrase.relation in _STARTS_PREDICATE) - 1
        node, left = _join("VP", left[at:], node, []), left[:at]
    return node


def _opens_clause(phrase: _Phrase) -> bool:
    return phrase.relation == "mark" or phrase.node.label.startswith("WH")


def _first(phrases: Sequence[_Phrase], test: Callable[[_Phrase], bool]) -> int:
    """The index of the first phrase that passes the test, or their number if none does."""
    return next((index for index, phrase in enumerate(phrases) if test(phrase)), len(phrases))


def _after_last(phrases: Sequence[_Phrase], test: Callable[[_Phrase], bool]) -> int:
    """The index after the last phrase that passes the test, or 0 if none does."""
    return len(phrases) - _first(phrases[::-1], test)


def _join(label: str, left: list[_Phrase], head: Constituent, right: list[_Phrase]) -> Constituent:
    return branch(label, [*(p.node for p in left), head, *(p.node for p in right)])
