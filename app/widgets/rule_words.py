"""A grammar rule in words: ``NP → JJ NN`` is “noun phrase: adjective + noun”."""

import re
from collections import Counter
from collections.abc import Sequence

from .tag_names import gloss

_REST = re.compile(r"(.+?)\|<(.*)>")
_TAG = re.compile(r"-[LR][RCS]B-|[^-]+")


def in_words(kind: str) -> str:
    """A rule or a label in words. An unknown tag is left as it is."""
    parent, _, children = kind.partition(" → ")
    rest = _REST.fullmatch(parent)
    name = f"rest of {gloss(rest[1])}" if rest else gloss(parent)
    return f"{name}: {' + '.join(map(_child, children.split(' ')))}" if children else name


def distinct_words(kinds: Sequence[str]) -> list[str]:
    """Where two kinds have the same words, each keeps its code too."""
    names = list(map(in_words, kinds))
    uses = Counter(names)
    return [n if uses[n] == 1 else f"{n} ({kind})" for n, kind in zip(names, kinds, strict=True)]


def _child(label: str) -> str:
    """The rest of a phrase names all that it holds, with hyphens, as function tags are joined."""
    if not (rest := _REST.fullmatch(label)):
        return gloss(label)
    tags: list[str] = []
    for part in _TAG.findall(rest[2]):
        is_function = bool(tags) and gloss(part) == part and gloss(tags[-1]) != tags[-1]
        tags.append(f"{tags.pop()}-{part}" if is_function else part)
    return f"[{' + '.join(map(gloss, tags))}]"
