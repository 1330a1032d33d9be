"""Constituency trees over character offsets, and the interface of a parser."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Constituent:
    """The phrase ``text[start:end]``. A leaf is one word, labelled with its part of speech."""

    label: str
    start: int
    end: int
    children: tuple["Constituent", ...] = ()


Parse = tuple[Constituent, ...]
"""One tree for each sentence of a text."""


class Parser(Protocol):
    @property
    def name(self) -> str:
        """Stored with results. It must change whenever the parses do."""

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        """Parse each text. The leaves cover all its visible characters, in order."""


def at_depth(parse: Parse, depth: int) -> list[Constituent]:
    """The constituents ``depth`` steps below each root, and the leaves that lie higher."""
    nodes = list(parse)
    for _ in range(depth):
        if not any(node.children for node in nodes):
            break
        nodes = [child for node in nodes for child in node.children or (node,)]
    return nodes
