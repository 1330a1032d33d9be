"""A sentence's phrases with their scores, each placed among the treebank's phrases like it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from cap_core.composition.phrase_types import length_band, rank_among_peers
from cap_core.composition.phrases import Phrase, phrases_of
from cap_core.composition.probes import Errors
from cap_core.figures import numbers
from cap_core.text.tree import Sentence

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
        return "" if pd.isna(self.percentile) else numbers.ordinal(self.percentile)

    @property
    def score(self) -> str:
        return numbers.cosine(1 - self.error)

    @property
    def halves(self) -> tuple[tuple[int, int], tuple[int, int]]:
        """Its children's spans of words."""
        return (self.phrase.start, self.phrase.split), (self.phrase.split, self.phrase.end)


@dataclass(frozen=True)
class ScoredSentence:
    sentence: Sentence
    nodes: tuple[ScoredPhrase, ...]

    def by_span(self) -> dict[tuple[int, int], ScoredPhrase]:
        return {(node.phrase.start, node.phrase.end): node for node in self.nodes}

    def depth(self) -> int:
        """The most phrases that hold one word."""
        spans = self.by_span()
        return max((sum(a <= at < b for a, b in spans) for at, _ in spans), default=0)


def with_scores(
    sentences: Sequence[Sentence], errors: Errors, scores: Scores, shade_by_score: bool = True
) -> Iterator[ScoredSentence]:
    values = iter(errors[scores.view.representation][scores.view.layer][scores.probe])
    for sentence in sentences:
        nodes = [_node(p, next(values), scores, shade_by_score) for p in phrases_of(sentence)]
        yield ScoredSentence(sentence, tuple(nodes))


def nodes_table(sentences: Sequence[ScoredSentence], kind: Callable[[str], str]) -> pd.DataFrame:
    """``kind`` puts a rule into words."""
    return pd.DataFrame(
        {
            "left": node.phrase.left,
            "right": node.phrase.right,
            "kind": kind(node.phrase.rule),
            "rule": node.phrase.rule,
            "cosine": 1 - node.error,
            "percentile": node.percentile,
            "n_peers": node.n_peers,
            "peers": node.peers,
            "sentence": scored.sentence.text,
        }
        for scored in sentences
        for node in scored.nodes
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
