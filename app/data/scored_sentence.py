"""A sentence's phrases with their scores, each placed among the treebank's phrases like it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from cap_core.analysis.phrase_types import length_band, rank_among_peers
from cap_core.composition.phrases import Phrase, phrases_of
from cap_core.composition.probes import Errors
from cap_core.text.tree import Sentence

from .. import labels
from .probes import Scores


@dataclass(frozen=True)
class ScoredPhrase:
    phrase: Phrase
    error: float
    percentile: float
    n_peers: int
    peers: str
    """Which of the result's phrases the percentile is among."""
    shade: float
    """From 0 for the least compositional to 1 for the most."""

    @property
    def place(self) -> str:
        """The percentile in words. Empty where the result has too few phrases for one."""
        return "" if pd.isna(self.percentile) else labels.ordinal(self.percentile)

    @property
    def label(self) -> str:
        return self.phrase.parent.replace("|<…>", "…")


@dataclass(frozen=True)
class ScoredSentence:
    sentence: Sentence
    nodes: tuple[ScoredPhrase, ...]

    def rows(self) -> list[int]:
        """The row of each node, from 1 at the root. The words lie below the last."""
        heights: dict[tuple[int, int], int] = {}
        for phrase in reversed([node.phrase for node in self.nodes]):
            below = ((phrase.start, phrase.split), (phrase.split, phrase.end))
            heights[phrase.start, phrase.end] = 1 + max(heights.get(span, 0) for span in below)
        top = max(heights.values(), default=0)
        return [top - heights[node.phrase.start, node.phrase.end] + 1 for node in self.nodes]


def with_scores(
    sentences: Sequence[Sentence], errors: Errors, scores: Scores, shade_by_score: bool = True
) -> Iterator[ScoredSentence]:
    values = iter(errors[scores.view.representation][scores.view.layer][scores.probe])
    for sentence in sentences:
        nodes = [_node(p, next(values), scores, shade_by_score) for p in phrases_of(sentence)]
        yield ScoredSentence(sentence, tuple(nodes))


def nodes_table(nodes: Sequence[ScoredPhrase]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "left": node.phrase.left,
            "right": node.phrase.right,
            "rule": node.phrase.rule,
            "cosine": 1 - node.error,
            "percentile": node.percentile,
            "n_peers": node.n_peers,
            "peers": node.peers,
        }
        for node in nodes
    )


def _node(phrase: Phrase, error: float, scores: Scores, shade_by_score: bool) -> ScoredPhrase:
    [length] = length_band(pd.Series([phrase.end - phrase.start]))
    scored = scores.table()
    found = rank_among_peers(scored, error, rule=phrase.rule, parent=phrase.parent, length=length)
    sharing = {"rule": "of this rule", "parent": "of this label", "length": f"with {length} words"}
    peers = " ".join(sharing[column] for column in found.peers) or "of any kind"
    shade = (scored["error"] > error).mean() if shade_by_score else found.percentile
    shade = 0.5 if pd.isna(found.percentile) else shade
    return ScoredPhrase(phrase, error, found.percentile, found.n_peers, peers, shade)
