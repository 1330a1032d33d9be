"""Run the model on texts: many into the cache, or a few in memory, to score them at once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np
import torch

from cap_core.base.arrays import Floats, Indices, pieces
from cap_core.base.errors import CapError
from cap_core.base.progress import Progress
from cap_core.composition.cache import EmbeddingCache
from cap_core.composition.phrases import index_texts
from cap_core.composition.probes import Errors, Probe, distance
from cap_core.models.batching import batches
from cap_core.models.encoder import Encoder
from cap_core.models.layers import View

_BATCHES_IN_FLIGHT = 16
_CPU_WORKERS = 4


def token_counts(encoder: Encoder, texts: Sequence[str]) -> Indices:
    counts = (len(ids) for part in pieces(len(texts)) for ids in encoder.tokenize(texts[part]))
    return np.fromiter(counts, np.int32, len(texts))


def embed_texts(
    encoder: Encoder, texts: Sequence[str], views: Sequence[View]
) -> dict[View, Floats]:
    """The vectors of a few texts, in their order, without the cache."""
    rows = encoder.tokenize(texts)
    groups = list(batches([len(row) for row in rows], encoder.batches.tokens))
    parts = [encoder.embed([rows[index] for index in group], views) for group in groups]
    order = np.argsort(np.concatenate(groups))
    return {view: np.concatenate([part[view] for part in parts])[order] for view in views}


def score_pairs(
    encoder: Encoder,
    probes: Mapping[View, Mapping[str, Probe]],
    left: Sequence[str],
    right: Sequence[str],
) -> Errors:
    """The errors for the phrases that have these left and right children."""
    texts, rows = index_texts(left, right)
    for text, count in zip(texts, token_counts(encoder, texts), strict=True):
        if not 0 < count <= encoder.max_tokens:
            raise CapError(
                f"{text[:40]!r} has {count:,} tokens, and {encoder.info.name} takes from 1 to "
                f"{encoder.max_tokens:,}. Shorten or change it."
            )
    errors: Errors = {}
    for view, vectors in embed_texts(encoder, texts, list(probes)).items():
        a, b, parent = vectors[rows.T]
        errors.setdefault(view.representation, {})[view.layer] = {
            name: distance(probe(a, b), parent).tolist() for name, probe in probes[view].items()
        }
    return errors


def fill_cache(
    cache: EmbeddingCache,
    encoder: Encoder,
    texts: Sequence[str],
    views: Sequence[View],
    progress: Progress,
) -> None:
    """Embed those of the distinct ``texts`` that the cache lacks."""
    encoder.batches.retrying(partial(_fill, cache, encoder, texts, views, progress))


def _fill(
    cache: EmbeddingCache,
    encoder: Encoder,
    texts: Sequence[str],
    views: Sequence[View],
    progress: Progress,
) -> None:
    missing = sorted(cache.missing(texts, views))
    counts, carried = _carriers(encoder, missing)
    carriers = list(carried)
    todo = batches(counts[carriers].tolist(), encoder.batches.tokens)

    def embed(batch: list[int]) -> tuple[list[int], dict[View, Floats]]:
        own = [carriers[place] for place in batch]
        inside = [(row, index) for row, carrier in enumerate(own) for index in carried[carrier]]
        rows = encoder.tokenize([missing[index] for index in own])
        vectors = encoder.embed(rows, views, [(row, counts[index]) for row, index in inside])
        return own + [index for _, index in inside], vectors

    done, total = 0, int(counts.sum())
    with _workers(encoder) as run:
        while group := list(islice(todo, _BATCHES_IN_FLIGHT)):
            for indices, vectors in run(embed, group):
                cache.add([missing[index] for index in indices], vectors)
                done += int(counts[indices].sum())
                progress(f"Embedding with {encoder.info.name}", done, total)


def _carriers(encoder: Encoder, texts: Sequence[str]) -> tuple[Indices, dict[int, range]]:
    """Find the texts that need no run of their own, because a longer one begins with them.

    In a causal model, a left child's vectors are the first ones of its parent.
    """
    counts, carried = np.empty(len(texts), np.int32), {}
    rows = (ids for part in pieces(len(texts)) for ids in encoder.tokenize(texts[part]))
    first = 0
    for index, (ids, following) in enumerate(pairwise(chain(rows, [[]]))):
        counts[index] = len(ids)
        if not (encoder.is_causal and following[: len(ids)] == ids):
            carried[index], first = range(first, index), index + 1
    return counts, carried


@contextmanager
def _workers(encoder: Encoder) -> Iterator[Callable[..., Iterator[Any]]]:
    """A ``map`` that shares the processor's threads out among several batches.

    Threads that work on one batch wait for each other after every operation, so a core that is
    busy with something else holds them all up.
    """
    threads = torch.get_num_threads()
    workers = min(threads, _CPU_WORKERS) if encoder.device.type == "cpu" else 1

    def start() -> None:
        torch.get_num_threads()  # runs torch's own set-up for this thread, which would undo ours
        torch.set_num_threads(threads // workers)

    pool = ThreadPoolExecutor(workers, initializer=start)
    try:
        yield pool.map
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
