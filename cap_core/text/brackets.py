"""Read Penn-style trees, in round or square brackets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from cap_core.base.errors import CapError
from cap_core.text.tree import Constituent, Sentence, branch

MAX_WORDS = 400
MAX_DEPTH = 200
BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"}

_INDICES = re.compile(r"[-=]\d+(?=[-=]|$)")
_ESCAPED = re.compile(r"\\([/*()])")
_BRACKET_NAME = re.compile("|".join(BRACKETS))
_ROOTS = ("", "ROOT", "TOP")
_BETWEEN_TREES = re.compile(r"(?m)^[ \t]*(\*x\*|#|%%).*|<[^<>\n]*>([^<>()\n]*</\w+>)?")
"""A copyright box, a comment, or a wrapper such as the Chinese Treebank's ``<S ID=1>``."""
_EMPTY = re.compile(
    r"(-NONE-|CODE) .*"
    r"|\S* \*((pro|PRO|con|exp|arb|T|ICH|U|EXP|RNR|PPA|NOT|OP|\?)\*(-\d+)?|-\d+)"
    r"|(NP|PP|ADVP|ADJP|IP|CP|VB|BE|HV|DO|MD)(-\S*)? \*|(C|W(N|P|Q|ADV|ADJ)P(-\S*)?) 0"
)
"""A tag and word that nobody wrote. The Penn historical corpora do not tag theirs -NONE-."""
_ABOUT_THE_TREE = ("ID", "METADATA")

_UNCLOSED = "the tree that starts here is missing a closing bracket. Add it."
_UNTAGGED = "a bracket is missing, or a word has no tag, as in (NN dog)."
_TOO_DEEP = f"the tree is over {MAX_DEPTH} levels deep, or unclosed."
_TOO_LONG = f"the tree is over {MAX_WORDS} words long, or unclosed."


@dataclass
class _Open:
    """A bracket that has not been closed yet."""

    offset: int
    label: str | None = None
    word: str | None = None
    children: list[Constituent | None] = field(default_factory=list)
    """None stands for a child that turned out to be empty."""


def read_trees(source: str, where: str = "") -> Iterator[Sentence]:
    """Each tree that has words, without empty elements and indices. Errors begin with ``where``."""

    def fail(offset: int, problem: str) -> CapError:
        return CapError(f"{where}line {source.count(chr(10), 0, offset) + 1}: {problem}")

    stack: list[_Open] = []
    words: list[str] = []
    start = header_end = word_at = 0
    opener, closer = "[]" if source.lstrip().startswith("[") else "()"
    for match in _tokens(source, opener, closer):
        token, top = match.group(), stack[-1] if stack else None
        if match.start() < header_end:
            continue
        if top is None and token != opener and (header := _header(source, match.start())):
            header_end = header.end()
            continue
        if token == opener:
            if top and top.label is None:
                top.label = ""
                if len(stack) > 1 and any(node.children for node in stack):
                    raise fail(stack[0].offset, _UNCLOSED)  # an unlabelled bracket opens a tree
            if top and top.word is not None:
                raise fail(top.offset, _UNTAGGED)
            if len(stack) == MAX_DEPTH:
                raise fail(stack[0].offset, _TOO_DEEP)
            stack.append(_Open(match.start()))
        elif top is None:
            raise fail(match.start(), f"{token[:30]!r} is outside any tree. Check the brackets.")
        elif token != closer:
            if top.label is None:
                top.label = token
            elif top.word is None and not top.children:
                top.word, word_at = token, match.start()
            elif top.word and source[word_at - 1 : match.start()] == f" {top.word}\xa0":
                top.word += f"\xa0{token}"  # how Stanford's tools write 2 1/2 as one word
            else:
                lemma = " If it is a lemma, as in AnCora's (tag word lemma), delete the lemmas."
                problem = f"{token[:30]!r} needs a bracket and tag, as in (NN dog)."
                raise fail(match.start(), problem + (lemma if top.word else ""))
        else:
            stack.pop()
            under_root = stack[1] if len(stack) > 1 else top
            is_about = bool(stack) and under_root.label in _ABOUT_THE_TREE
            if is_about or top.word is None or _EMPTY.fullmatch(f"{top.label} {top.word}"):
                if top.label and top.word is None and not top.children and not is_about:
                    problem = f"({top.label[:30]}) needs a tag and a word, as in (NN dog)."
                    raise fail(top.offset, problem)
                node = _phrase(top)
            else:
                word = _BRACKET_NAME.sub(lambda name: BRACKETS[name[0]], top.word)
                word = _ESCAPED.sub(r"\1", word)
                node = Constituent(top.label or "", start, start + len(word))
                words.append(word)
                start = node.end + 1
                if len(words) > MAX_WORDS:
                    raise fail(stack[0].offset, _TOO_LONG)
            if stack:
                stack[-1].children.append(node)
            elif node:
                yield Sentence(" ".join(words), node)
                words, start = [], 0
    if stack:
        raise fail(stack[0].offset, _UNCLOSED)


def _tokens(source: str, opener: str, closer: str) -> Iterator[re.Match[str]]:
    """A backslash escapes a bracket, unless only the plain reading balances, as in ``(SYM \\)``."""
    unescaped = [source.count(mark) - source.count(f"\\{mark}") for mark in (opener, closer)]
    marks = re.escape(opener + closer)
    escape = rf"\\[{marks}]|" if unescaped[0] == unescaped[1] else ""
    return re.finditer(rf"[{marks}]|(?:{escape}[^\s{marks}])++", source)


def _header(source: str, at: int) -> re.Match[str] | None:
    line = source.rfind("\n", 0, at) + 1 if source[at] != "<" else at
    return _BETWEEN_TREES.match(source, at if source[line:at].strip() else line)


def _phrase(node: _Open) -> Constituent | None:
    children = tuple(child for child in node.children if child)
    label = _INDICES.sub("", node.label or "")
    if not children or (label in _ROOTS and len(children) == 1):
        return children[0] if children else None
    return branch("ROOT" if label in _ROOTS else label, children)
