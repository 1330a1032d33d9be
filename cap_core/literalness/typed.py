"""Phrases as a person types them: one a line, marked in a sentence, or left for the parser."""

import re
from collections.abc import Callable, Iterator

from cap_core.base.errors import CapError
from cap_core.base.tables.cells import label
from cap_core.literalness.scored import Asked
from cap_core.literalness.uses import words_of
from cap_core.text.prompts import check_prompt
from cap_core.text.tree import Parse, leaves, walk

_MARKED = re.compile(r"\[([^\[\]]+)\]")
_CONTENT = ("NN", "VB", "JJ", "RB", "RP")
_LONGEST_PHRASE, _LONGEST_FOUND = 8, 5


def is_sentence(line: str) -> bool:
    """One without marked phrases, which needs the parser."""
    n_words = len(words_of(line))
    closed = n_words > 3 and line.rstrip(" \"'”’)").endswith((".", "!", "?"))
    return not _MARKED.search(line) and (closed or n_words > _LONGEST_PHRASE)


def read_lines(text: str, parse: Callable[[str], Parse]) -> Iterator[Asked]:
    check_prompt(text, "text")
    for line in filter(None, map(str.strip, text.splitlines())):
        if is_sentence(line):
            phrases = list(dict.fromkeys(_phrases(line, parse(line))))
            if not phrases:
                raise CapError(f"No phrase was found in {line[:60]!r}. Put [brackets] around one.")
            yield from ((phrase, (line,)) for phrase in phrases)
        elif marked := _MARKED.findall(line):
            yield from ((label(phrase, "phrase"), (_MARKED.sub(r"\1", line),)) for phrase in marked)
        else:
            yield label(line, "phrase"), ()


def _phrases(line: str, parse: Parse) -> Iterator[str]:
    """Short phrases with two words of content, and each verb with its object."""
    for node in (node for tree in parse for node in walk(tree) if node.label in ("NP", "VP")):
        parts = node.children[:2] if node.label == "VP" else node.children
        if node.label == "VP" and parts[0].label == "VP":  # two that are joined
            continue
        if node.label == "VP" and len(parts) == 2 and parts[1].label == "NP":
            inner = parts[1].children[0]  # the object, without what is said about it
            parts = (parts[0], inner if inner.label == "NP" else parts[1])
        words = [word for part in parts for word in leaves(part)]
        words = words[node.label == "NP" and words[0].label in ("DT", "PRP$") :] if words else []
        n_content = sum(word.label.startswith(_CONTENT) for word in words)
        if n_content > 1 and len(words) <= _LONGEST_FOUND:
            yield line[words[0].start : words[-1].end]
