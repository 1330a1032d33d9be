"""Score a parser against a gold treebank, as in appendix D of the pooling paper."""

import hashlib
import random
import statistics
import unicodedata
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from cap_core.base.errors import CapError
from cap_core.base.progress import Progress, silent
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import TREEBANK
from cap_core.corpora.treebank import read_treebank
from cap_core.parsers.by_name import get_parser
from cap_core.parsers.evaluation_record import (
    DepthScores,
    OverSeeds,
    ParserScores,
    ParserScoreSettings,
)
from cap_core.text.tree import Parse, Parser, Sentence, at_depth, walk

_BATCH = 64


class Overlap(NamedTuple):
    """The numbers of spans in one sentence. Labels are ignored, and punctuation counts."""

    shared: int
    predicted: int
    gold: int


def run_parser_scores(settings: ParserScoreSettings, progress: Progress = silent) -> ParserScores:
    """Score a parser on samples of a treebank.

    Each seed draws its own sentences. The parser is given their gold words.
    """
    gold = _read(settings, progress)
    parser = get_parser(settings.parser, progress)
    n = min(settings.limit, len(gold))
    samples = [random.Random(seed).sample(range(len(gold)), n) for seed in range(settings.seeds)]
    drawn = sorted(set().union(*samples))
    parses = _parse(parser, [gold[index].text for index in drawn], progress)

    scores = []
    for depth in (*settings.depths, None):
        overlaps = {i: overlap(parses[gold[i].text], (gold[i].tree,), depth) for i in drawn}
        seeds = [_agreement([overlaps[i] for i in sample]) for sample in samples]
        spreads = {metric: _over_seeds([seed[metric] for seed in seeds]) for metric in seeds[0]}
        scores.append(DepthScores(depth=depth, **spreads))
    return ParserScores(
        settings=settings,
        parser=parser.name,
        input_sha256=_fingerprint(gold),
        n_available=len(gold),
        n=n,
        depths=tuple(scores),
    )


def _read(settings: ParserScoreSettings, progress: Progress) -> list[Sentence]:
    path = Path(settings.treebank) if settings.treebank else fetch(TREEBANK, progress).path
    progress("Reading the trees", 0, None)
    trees = list(read_treebank(path, list_skipped=settings.treebank is not None))
    files = {tree.file for tree in trees}
    chosen: set[str] = set()
    for pattern in settings.files:
        matching = {file for file in files if _matches(file, pattern)}
        if not matching:
            raise CapError(
                f"No file of the treebank matches {pattern!r}. Its first is {trees[0].file}."
            )
        chosen |= matching
    return [tree.sentence for tree in trees if tree.file in chosen]


def _matches(file: str, pattern: str) -> bool:
    """Whether a file matches a pattern.

    By path or by name, with either kind of slash, and with accents apart as macOS has them.
    """
    file, pattern = (unicodedata.normalize("NFC", t).replace("\\", "/") for t in (file, pattern))
    return fnmatchcase(file, pattern) or fnmatchcase(PurePosixPath(file).name, pattern)


def _parse(parser: Parser, texts: list[str], progress: Progress) -> dict[str, Parse]:
    texts = list(dict.fromkeys(texts))
    parses: dict[str, Parse] = {}
    for start in range(0, len(texts), _BATCH):
        progress("Parsing", start, len(texts))
        batch = texts[start : start + _BATCH]
        parses.update(zip(batch, parser.parse_words(batch), strict=True))
    return parses


def overlap(predicted: Parse, gold: Parse, depth: int | None) -> Overlap:
    """Compare the spans that pooling uses at a depth, or for None, those of all brackets."""
    ours, theirs = _spans(predicted, depth), _spans(gold, depth)
    return Overlap(len(ours & theirs), len(ours), len(theirs))


def _agreement(sentences: Sequence[Overlap]) -> dict[str, float]:
    """Precision, recall and F1, with the spans counted over all sentences before dividing."""
    shared, predicted, gold = map(sum, zip(*sentences, strict=True))
    exact = sum(each.shared == each.predicted == each.gold for each in sentences)
    return {
        "precision": shared / predicted,
        "recall": shared / gold,
        "f1": 2 * shared / (predicted + gold),
        "exact_match": exact / len(sentences),
    }


def _over_seeds(values: Sequence[float]) -> OverSeeds:
    sd = statistics.stdev(values) if len(values) > 1 else None
    return OverSeeds(mean=statistics.mean(values), sd=sd)


def _fingerprint(gold: Sequence[Sentence]) -> str:
    digest = hashlib.sha256()
    for sentence in gold:
        spans = [(node.start, node.end) for node in walk(sentence.tree)]
        digest.update(f"{sentence.text}\n{spans}\n".encode())
    return digest.hexdigest()


def _spans(parse: Parse, depth: int | None) -> set[tuple[int, int]]:
    if depth is None:
        nodes = [*parse, *(node for tree in parse for node in walk(tree) if node.children)]
    else:
        nodes = at_depth(parse, depth)
    return {(node.start, node.end) for node in nodes}
