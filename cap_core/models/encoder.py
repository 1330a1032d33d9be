"""Embed texts with any Hugging Face encoder or decoder."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
import tokenizers
import torch
from tokenizers import normalizers
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, PreTrainedModel

from cap_core.base.arrays import Floats
from cap_core.base.progress import Progress, silent
from cap_core.models.arithmetic import exact_inference
from cap_core.models.batching import BatchLimit, bytes_a_token, consecutive_batches
from cap_core.models.files import check_embeddable, fetch_model
from cap_core.models.layers import View
from cap_core.models.loading import read_pretrained
from cap_core.models.plain_text import first_unknown, private_copy
from cap_core.models.provenance import ModelInfo
from cap_core.text.prompts import MAX_TOKENS
from cap_core.text.tokens import Span

_WINDOW = 256
"""The most tokens that ``token_states`` reads in one pass."""


class TokenStates(NamedTuple):
    """A text's own tokens, without the model's special ones."""

    vectors: Floats
    """``[token, band, width]``"""
    spans: list[Span]
    """Each token's characters."""

    def at(self, places: Sequence[Span]) -> Floats:
        """For each run of characters, the mean over the tokens that it touches."""
        means = []
        for start, end in places:
            first = min(bisect_right(self.spans, start, key=itemgetter(1)), len(self.spans) - 1)
            stop = bisect_left(self.spans, end, key=itemgetter(0))
            means.append(self.vectors[first : max(stop, first + 1)].mean(axis=0))
        return np.stack(means)


class Encoder:
    """Sets no lasting hook and keeps no activation between calls, so threads can share one."""

    def __init__(
        self, module: PreTrainedModel, backend: tokenizers.Tokenizer, info: ModelInfo
    ) -> None:
        self.info = info
        self.device: torch.device = module.device
        self.width: int = module.config.hidden_size
        # RoBERTa's table of positions has two rows that no token can use.
        positions = getattr(module.config, "max_position_embeddings", MAX_TOKENS + 2)
        self.max_tokens: int = min(positions - 2, MAX_TOKENS)
        self._module = module
        self._backend = private_copy(backend)
        self.is_causal = self._is_causal()
        self.batches = BatchLimit(self.device, bytes_a_token(module.config, module.dtype), 1024)

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        """With the model's own special tokens."""
        return [encoding.ids for encoding in self._backend.encode_batch_fast(list(texts))]

    def unknown_in(self, text: str) -> str:
        return first_unknown(self._backend, text)

    def tokenize_with_ends(self, texts: Sequence[str]) -> list[tuple[list[int], list[int]]]:
        """Also the character at which each token ends, which is 0 for a special token."""
        encodings = self._backend.encode_batch(list(texts))
        return [(encoding.ids, [end for _, end in encoding.offsets]) for encoding in encodings]

    @exact_inference()
    def states(self, rows: Sequence[Sequence[int]]) -> Floats:
        """``[row, layer, token, width]`` in float32, for rows of equal length."""
        output = self._run(rows, every_layer=True)
        states: Floats = torch.stack(output.hidden_states, dim=1).float().cpu().numpy()
        return states

    def token_states(self, texts: Sequence[str], bands: Sequence[range]) -> list[TokenStates]:
        """Each token's vector, averaged over the layers of each band.

        A text that is too long for one pass is read in overlapping windows, and each token is taken
        from the window in which it stands furthest from an edge.
        """
        encodings = self._windowed.encode_batch(list(texts))
        windows = [[encoding, *encoding.overflowing] for encoding in encodings]
        rows = [window.ids for own in windows for window in own]
        states = iter(self.batches.retrying(lambda: self._band_means(rows, bands)))
        return [_joined(own, [next(states) for _ in own]) for own in windows]

    @cached_property
    def _windowed(self) -> tokenizers.Tokenizer:
        """A tokenizer that cuts long texts, and to which a line break is a space like any other."""
        backend = private_copy(self._backend)
        steps = [normalizers.NFC(), normalizers.Replace(tokenizers.Regex(r"\s+"), " ")]
        if backend.normalizer:
            steps.append(backend.normalizer)
        backend.normalizer = normalizers.Sequence(steps)
        length = min(self.max_tokens, _WINDOW)
        backend.enable_truncation(length, stride=length // 4)
        return backend

    @exact_inference()
    def _band_means(self, rows: Sequence[list[int]], bands: Sequence[range]) -> list[Floats]:
        """``[token, band, width]`` for each row. Rows of like length are padded into one batch."""
        order = sorted(range(len(rows)), key=lambda index: len(rows[index]))
        found: dict[int, Floats] = {}
        for batch in consecutive_batches([len(rows[i]) for i in order], self.batches.tokens):
            indices = [order[at] for at in batch]
            chosen = [torch.tensor(rows[index], device=self.device) for index in indices]
            ids = pad_sequence(chosen, batch_first=True)
            mask = pad_sequence([torch.ones_like(row) for row in chosen], batch_first=True)
            output = self._module(input_ids=ids, attention_mask=mask, output_hidden_states=True)
            layers = output.hidden_states
            means = [torch.stack([layers[n] for n in band]).float().mean(0) for band in bands]
            found.update(zip(indices, torch.stack(means, 2).cpu().numpy(), strict=True))
        return [found[index][: len(row)] for index, row in enumerate(rows)]

    @exact_inference()
    def embed(
        self,
        rows: Sequence[Sequence[int]],
        views: Sequence[View],
        beginnings: Sequence[tuple[int, int]] = (),
    ) -> dict[View, Floats]:
        """``[row, width]`` in float32 for each view. The rows have equal length, so no padding.

        A causal model gives ``beginnings`` too, after the rows: each a row and a number of tokens.
        """
        last = self.info.n_layers
        output = self._run(rows, every_layer=any(view.layer < last for view in views))
        wanted = [*enumerate(map(len, rows)), *beginnings]
        at, lengths = torch.tensor(wanted, device=self.device).T
        vectors = {}
        for view in views:
            states = (
                output.last_hidden_state if view.layer == last else output.hidden_states[view.layer]
            ).float()
            if view.representation == "avg":
                pooled = states.cumsum(1)[at, lengths - 1] / lengths[:, None]
            else:
                pooled = states[at, lengths - 1] if self.is_causal else states[at, 0]
            vectors[view] = pooled.cpu().numpy()
        return vectors

    def _run(self, rows: Sequence[Sequence[int]], every_layer: bool) -> Any:
        ids = torch.tensor(rows, device=self.device)
        mask = torch.ones_like(ids)
        return self._module(input_ids=ids, attention_mask=mask, output_hidden_states=every_layer)

    @exact_inference()
    def _is_causal(self) -> bool:
        """Found by trial, so that any family works: does the first token see the second?"""
        first, second = (
            self._module(input_ids=torch.tensor([ids], device=self.device)).last_hidden_state[0, 0]
            for ids in ([5, 6], [5, 7])
        )
        return torch.allclose(first, second, atol=1e-6, rtol=1e-6)


def _joined(windows: Sequence[tokenizers.Encoding], states: Sequence[Floats]) -> TokenStates:
    """Neighbouring windows share some tokens, and each gives the half that is nearer its middle."""
    vectors, spans = [], []
    shared = len(windows[0]) // 4
    for number, (window, own) in enumerate(zip(windows, states, strict=True)):
        kept = [at for at, special in enumerate(window.special_tokens_mask) if not special]
        if number > 0:
            kept = kept[shared // 2 :]
        if number < len(windows) - 1:
            kept = kept[: shared // 2 - shared]
        offsets = window.offsets
        vectors.append(own[kept])
        spans += [offsets[at] for at in kept]
    return TokenStates(np.concatenate(vectors), spans)


def load_encoder(
    name: str,
    *,
    device: str = "auto",
    dtype: str = "float32",
    progress: Progress = silent,
    revision: str | None = None,
) -> Encoder:
    files = fetch_model(name, progress, check_embeddable, revision=revision)
    progress(f"Loading {name}", 0, None)
    module, tokenizer = read_pretrained(files, AutoModel, device, dtype)
    module.config.use_cache = False
    info = ModelInfo(
        name=files.name,
        revision=files.revision(),
        family=module.config.model_type,
        n_layers=module.config.num_hidden_layers,
        tf32=False,
    )
    return Encoder(module, tokenizer.backend_tokenizer, info)
