"""Scoring phrases in given sentences, and searching a corpus, beside the least that each needs."""

import os
import random
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.rated_sets import nctti
from benchmarks.timing import arguments, peak_memory, timed
from cap_core.literalness.corpus import find_sentences
from cap_core.literalness.scored import fitted
from cap_core.literalness.scoring import Models, score_phrases
from cap_core.literalness.uses import Finder, words_of
from cap_core.spec.score import N_FOUND, ScoreSettings

_BATCH = 32


@torch.inference_mode()
def with_sentences(rows: Sequence[tuple[str, str]], device: str) -> None:
    """The bare passes read the same texts, sorted by length, in padded batches."""
    name, finder = fitted().encoder.name, Finder(phrase for phrase, _ in rows)
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
    uses, models = [finder.use(*row) for row in rows], Models(ScoreSettings(), device)
    texts = {t for u in uses for t in (u.phrase, *words_of(u.phrase), u.context, u.sentence)}
    ordered, model = sorted(texts, key=len), model.to(device)

    def bare() -> None:
        for at in range(0, len(ordered), _BATCH):
            batch = tokenizer(ordered[at : at + _BATCH], padding=True, return_tensors="pt")
            model(**batch.to(device)).last_hidden_state.cpu()

    models.encoder.token_states(ordered[-8:], [0])
    asked = [(phrase, (sentence,)) for phrase, sentence in rows]
    theirs, _ = timed(bare)
    ours, _ = timed(lambda: score_phrases(asked, ScoreSettings(), models))
    print(f"{len(rows)} sentences: {ours:.1f} s, bare passes {theirs:.1f} s, {ours / theirs:.2f}×")


def in_corpus(file: Path, phrases: list[str]) -> str:
    def split() -> int:
        with file.open(encoding="utf-8") as lines:
            return sum(len(line.split()) for line in lines)

    theirs, _ = timed(split)
    ours, found = timed(lambda: find_sentences(file, phrases, Finder(phrases), N_FOUND))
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


def main() -> None:
    chosen = arguments(__doc__, megabytes=1000)
    compounds, sentences = nctti()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CAP_HOME"] = folder  # with no stored scores
        for size in (chosen.megabytes * 100_000, chosen.megabytes * 1_000_000):
            write_corpus(file := Path(folder, "corpus.txt"), list(sentences["sentence"]), size)
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                print(process.submit(in_corpus, file, list(compounds["phrase"])).result())
        rows = list(zip(sentences["phrase"], sentences["sentence"], strict=True))
        with_sentences(rows, chosen.device)


if __name__ == "__main__":
    main()
