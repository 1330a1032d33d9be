"""Read Penn-style bracketed trees."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from cap_core.errors import CapError
from cap_core.text.tree import Constituent, Sentence

MAX_WORDS = 400
MAX_DEPTH = 200

_TOKEN = re.compile(r"[()]|[^\s()]+")
_INDICES = re.compile(r"[-=]\d+(?=[-=]|$)")
_ESCAPED = re.compile(r"\\([/*])")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"}
_BRACKET_NAME = re.compile("|".join(_BRACKETS))
_ROOTS = ("", "ROOT", "TOP")


@dataclass
class _Open:
    offset: int
    label: str | None = None
    word: str | None = None
    children: list[Constituent | None] = field(default_factory=list)
    """None stands for a child that turned out to be empty."""


def read_trees(source: str) -> Iterator[Sentence]:
    """Each tree that has words, without empty elements and indices. Errors begin with a line."""

    def fail(offset: int, problem: str) -> CapError:
        return CapError(f"line {source.count(chr(10), 0, offset) + 1}: {problem}")

    unclosed = "the tree that starts here is missing a closing bracket. Add it."
    stack: list[_Open] = []
    words: list[str] = []
    start = header_end = 0
    for match in _TOKEN.finditer(source):
        token, top = match.group(), stack[-1] if stack else None
        if match.start() < header_end:
            continue
        if top is None and _is_header(source, match.start()):
            header_end = source.find("\n", match.start()) + 1 or len(source)
            continue
        if token == "(":
            if top and top.label is None:
                top.label = ""
                if len(stack) > 1 and any(node.children for node in stack):
                    raise fail(stack[0].offset, unclosed)  # an unlabelled bracket opens a tree
            if top and top.word is not None:
                raise fail(
                    top.offset, "a bracket is missing, or a word has no tag, as in (NN dog)."
                )
            if len(stack) == MAX_DEPTH:
                raise fail(
                    stack[0].offset, f"the tree is over {MAX_DEPTH} levels deep, or unclosed."
                )
            stack.append(_Open(match.start()))
        elif top is None:
            raise fail(match.start(), f"{token[:30]!r} is outside any tree. Check the brackets.")
        elif token != ")":
            if top.label is None:
                top.label = token
            elif top.word is None and not top.children:
                top.word = token
            else:
                raise fail(
                    match.start(), f"{token[:30]!r} needs a bracket and tag, as in (NN dog)."
                )
        else:
            stack.pop()
            if top.word is None or top.label == "-NONE-":
                if top.label and top.word is None and not top.children:
                    raise fail(
                        top.offset, f"({top.label[:30]}) needs a tag and a word, as in (NN dog)."
                    )
                node = _phrase(top)
            else:
                word = _BRACKET_NAME.sub(lambda name: _BRACKETS[name[0]], top.word)
                word = _ESCAPED.sub(r"\1", word)
                node = Constituent(top.label or "", start, start + len(word))
                words.append(word)
                start = node.end + 1
                if len(words) > MAX_WORDS:
                    raise fail(
                        stack[0].offset, f"the tree is over {MAX_WORDS} words long, or unclosed."
                    )
            if stack:
                stack[-1].children.append(node)
            elif node:
                yield Sentence(" ".join(words), node)
                words, start = [], 0
    if stack:
        raise fail(stack[0].offset, unclosed)


def _is_header(source: str, at: int) -> bool:
    """Whether a line of the copyright box at the top of some files starts here."""
    return source.startswith("*x*", at) and not source[source.rfind("\n", 0, at) + 1 : at].strip()


def _phrase(node: _Open) -> Constituent | None:
    children = tuple(child for child in node.children if child)
    label = _INDICES.sub("", node.label or "")
    if not children or (label in _ROOTS and len(children) == 1):
        return children[0] if children else None
    label = "ROOT" if label in _ROOTS else label
    return Constituent(label, children[0].start, children[-1].end, children)
