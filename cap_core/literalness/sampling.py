"""Have a language model write sentences that begin with a phrase."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import torch

from cap_core.base.errors import CapError
from cap_core.base.progress import Progress, silent
from cap_core.literalness.memo import remembered
from cap_core.models.batching import batches
from cap_core.models.language_model import LanguageModel
from cap_core.text.doubts import UNSPACED

N_TOKENS, _TOP = 20, 40
_TOKENS_A_BATCH = 6000
_ENDS_UNSPACED = re.compile(f"{UNSPACED}$")


def sampled(
    model: LanguageModel, phrases: Sequence[str], n: int, seed: int, progress: Progress = silent
) -> dict[str, list[str]]:
    """The draws depend on the seed and the phrase alone, and not on the other phrases."""
    if model.kind != "causal":
        raise CapError(f"{model.info.name} cannot continue a text. Sample from a decoder.")
    work = partial(_in_batches, model, n, seed)
    return remembered("Writing sentences", (model.info.revision, n, seed), phrases, work, progress)


def _in_batches(
    model: LanguageModel, n: int, seed: int, phrases: Sequence[str]
) -> Iterator[dict[str, list[str]]]:
    # The space makes the model read the phrase as part of a running text, and not as a title.
    tokenizer = model.tokenizer.framed("on" if model.tokenizer.start else "tokenizer")
    prompts = [tokenizer.encode(f" {phrase}").ids for phrase in phrases]
    tokenizer.check_length(max(map(len, prompts)) + N_TOKENS, "phrase with its sentence")
    for batch in batches([n * (len(ids) + N_TOKENS) for ids in prompts], _TOKENS_A_BATCH):
        some = [phrases[index] for index in batch]
        write = partial(_continue, model, some, [prompts[index] for index in batch], n, seed)
        yield dict(zip(some, model.batches.retrying(write), strict=True))


@torch.inference_mode()
def _continue(
    model: LanguageModel, phrases: list[str], prompts: list[tuple[int, ...]], n: int, seed: int
) -> list[list[str]]:
    """Each token is drawn from the likeliest few, by adding Gumbel noise and taking the best."""
    noise = np.concatenate([_generator(p, seed).gumbel(size=(n, N_TOKENS, _TOP)) for p in phrases])
    ends = [token for token in model.tokenizer.end_ids if token is not None]
    ids, cache, written = model.tensor(prompts).repeat_interleave(n, 0), None, []
    for step, own_noise in enumerate(torch.from_numpy(noise).float().to(ids.device).unbind(1)):
        logits, cache = model.native.step(ids, cache)
        logits[:, ends] = -torch.inf
        best = logits.topk(_TOP)
        if step == 0:  # the phrase's last word must not be made into a longer one
            spaced = model.tensor([not _ENDS_UNSPACED.search(p) for p in phrases])
            tokens = best.indices[::n].tolist()
            glued = [[model.tokenizer.token_text(t)[0].isalnum() for t in own] for own in tokens]
            own_noise -= 1e4 * (model.tensor(glued) & spaced[:, None]).repeat_interleave(n, 0)
        ids = best.indices.gather(1, (best.values + own_noise).argmax(1, keepdim=True))
        written.append(ids)
    rows = torch.cat(written, 1).view(len(phrases), n, -1).tolist()
    return [
        [" ".join((phrase + model.tokenizer.decode(*row)).split()).rstrip("\ufffd") for row in own]
        for phrase, own in zip(phrases, rows, strict=True)
    ]


def _generator(phrase: str, seed: int) -> np.random.Generator:
    return np.random.default_rng(list(hashlib.sha256(f"{seed}:{phrase}".encode()).digest()))
