"""Scoring phrases, finding idioms and searching a corpus, beside the least that each needs."""

import random
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import islice, product
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.timing import arguments, peak_memory, timed
from cap_core.corpora.idiom_sets import epie_uses, nctti_compounds, nctti_uses
from cap_core.literalness.corpus import find_uses
from cap_core.literalness.idioms import find_idioms
from cap_core.literalness.options import N_FOUND, ScoreSettings
from cap_core.literalness.readout import ENGLISH_ENCODER
from cap_core.literalness.scorer import load_scorer
from cap_core.literalness.scoring import score_phrases
from cap_core.literalness.sentences import read_sentences
from cap_core.literalness.uses import Finder

_BATCH, _N_ALONE = 32, 1000


@torch.inference_mode()
def with_sentences(device: str) -> str:
    """The bare passes read the same sentences, sorted by length, in padded batches."""
    uses = nctti_uses()
    tokenizer = AutoTokenizer.from_pretrained(ENGLISH_ENCODER)
    model = AutoModel.from_pretrained(ENGLISH_ENCODER).to(device)
    scorer, ordered = load_scorer(ScoreSettings(), device), sorted(uses["sentence"], key=len)

    def bare() -> None:
        for at in range(0, len(ordered), _BATCH):
            batch = tokenizer(ordered[at : at + _BATCH], padding=True, return_tensors="pt")
            model(**batch.to(device)).last_hidden_state.cpu()

    asked = [(use.phrase, (use.sentence,)) for use in uses.itertuples()]
    theirs, _ = timed(bare)
    ours, _ = timed(lambda: score_phrases(asked, ScoreSettings(), scorer))
    return f"{len(asked)} sentences: {ours:.1f} s, bare passes {theirs:.1f} s, {ours / theirs:.2f}×"


def alone(device: str) -> str:
    """The phrases are pairs of words from NCTTI's compounds."""
    compounds = [phrase.split() for phrase in nctti_compounds()["phrase"]]
    pairs = product({words[0]: 0 for words in compounds}, {words[1]: 0 for words in compounds})
    asked = [(" ".join(pair), ()) for pair in islice(pairs, _N_ALONE)]
    scorer = load_scorer(ScoreSettings(), device)
    seconds, _ = timed(lambda: score_phrases(asked, ScoreSettings(), scorer))
    return f"{len(asked):,} phrases without sentences: {seconds:.1f} s"


def in_book(folder: Path, n_words: int, device: str) -> str:
    """The book is EPIE's sentences, five to a paragraph, over and over if need be."""
    sentences, book = list(epie_uses()["sentence"]), folder / "book.txt"
    with book.open("w", encoding="utf-8") as out:
        written, at = 0, 0
        while written < n_words:
            paragraph = " ".join(sentences[(at + n) % len(sentences)] for n in range(5))
            out.write(f"{paragraph}\n\n")
            written, at = written + len(paragraph.split()), at + 5
    scorer = load_scorer(ScoreSettings(), device)
    seconds, n = timed(lambda: sum(1 for _ in find_idioms(read_sentences(book), scorer)))
    return f"{written:,} words, {n:,} idioms: {seconds:.0f} s, peak {peak_memory():.2f} GB"


def in_corpus(file: Path) -> str:
    def split() -> int:
        with file.open(encoding="utf-8") as lines:
            return sum(len(line.split()) for line in lines)

    phrases = list(nctti_compounds()["phrase"])
    theirs, _ = timed(split)
    ours, found = timed(lambda: find_uses(file, phrases, Finder(), N_FOUND))
    return (
        f"{file.stat().st_size / 1e9:.1f} GB, {len(phrases)} phrases, "
        f"{sum(map(len, found.values())):,} sentences found: {ours:.1f} s, read and split "
        f"{theirs:.1f} s, {ours / theirs:.2f}×, peak {peak_memory():.2f} GB"
    )


def write_corpus(file: Path, sentences: Sequence[str], size: int) -> None:
    """The sentences' words in a random order, in which phrases are rare. Then the sentences."""
    generator, words = random.Random(0), " ".join(sentences).split()
    lines = (" ".join(generator.choices(words, k=20)) + ".\n" for _ in range(80_000))
    block = "".join(lines).encode()
    with file.open("wb") as out:
        out.writelines([block] * round(size / len(block)))
        out.write("\n".join(sentences).encode())


def report(job: Callable[..., str], *given: Any) -> None:
    """Each job has a process of its own, so that its peak memory is its own."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        print(process.submit(job, *given).result(), flush=True)


def main() -> None:
    chosen = arguments(__doc__, megabytes=1000, words=50_000)
    report(with_sentences, chosen.device)
    report(alone, chosen.device)
    with tempfile.TemporaryDirectory() as folder:
        for n_words in (chosen.words // 10, chosen.words):
            report(in_book, Path(folder), n_words, chosen.device)
        for size in (chosen.megabytes * 100_000, chosen.megabytes * 1_000_000):
            write_corpus(file := Path(folder, "corpus.txt"), list(nctti_uses()["sentence"]), size)
            report(in_corpus, file)


if __name__ == "__main__":
    main()
