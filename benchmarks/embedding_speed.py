"""Embedding the treebank's phrases, beside plain Transformers.

    python -m benchmarks.embedding_speed [--sentences 40] [--model NAME] [--device cuda]

The baseline embeds each phrase and both its children, in padded batches of 64. Our time includes
writing to an empty cache and reading it back. Whole sentences are sampled, as in a whole run.
"""

import os
import random
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import AutoModel, AutoTokenizer

from benchmarks.timing import arguments, timed
from cap_core.base.arrays import Floats
from cap_core.base.progress import silent
from cap_core.base.settings import DEFAULT_PROBED_MODEL
from cap_core.composition.cache import open_cache
from cap_core.composition.embedding import fill_cache, token_counts
from cap_core.composition.phrases import distinct_phrases, index_texts, with_text
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import TREEBANK
from cap_core.corpora.treebank import read_treebank
from cap_core.models.encoder import Encoder, load_encoder
from cap_core.models.layers import View


def ours(encoder: Encoder, texts: Sequence[str], scratch: Path) -> Floats:
    views = [View(name, encoder.info.n_layers) for name in ("cls", "avg")]
    with open_cache(encoder.info.revision, "float32") as cache:
        fill_cache(cache, encoder, texts, views, silent)
        with cache.matrix(texts, views[1], scratch) as vectors:
            return vectors.rows(np.arange(len(texts)))


@torch.inference_mode()
def plain(model: Any, tokenizer: Any, texts: Sequence[str]) -> Floats:
    means = []
    for start in range(0, len(texts), 64):
        batch = tokenizer(texts[start : start + 64], padding=True, return_tensors="pt")
        mask = batch.to(model.device)["attention_mask"][..., None]
        means.append((model(**batch).last_hidden_state * mask).sum(1) / mask.sum(1))
    return torch.cat(means).cpu().numpy()


def main() -> None:
    chosen = arguments(__doc__, sentences=40, model=DEFAULT_PROBED_MODEL)
    sentences = random.Random(0).sample(list(read_treebank(fetch(TREEBANK).path)), chosen.sentences)
    phrases = with_text(*distinct_phrases(sentences))
    texts, rows = index_texts(phrases["left"], phrases["right"])
    encoder = load_encoder(chosen.model, device=chosen.device)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CAP_HOME"] = folder
        seconds, found = timed(partial(ours, encoder, texts, Path(folder) / "vectors"))
    rate = token_counts(encoder, texts).sum() / seconds
    print(f"ours: {len(phrases):,} phrases in {seconds:.1f} s, {rate:,.0f} tokens/s")

    model = AutoModel.from_pretrained(chosen.model).to(chosen.device).eval()
    tokenizer = AutoTokenizer.from_pretrained(chosen.model)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    order = rows.T.ravel()  # left children, right children and parents: less padding than mixed
    theirs, expected = timed(partial(plain, model, tokenizer, [texts[i] for i in order]))
    error = np.abs(found[order] - expected).max() / np.abs(expected).max()
    print(f"plain: {theirs:.1f} s, so {theirs / seconds:.2f}×; largest difference {error:.0e}")
    if error > 1e-4:
        sys.exit("The vectors differ.")


if __name__ == "__main__":
    main()
