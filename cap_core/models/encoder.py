"""Embed texts with any Hugging Face encoder or decoder."""

from collections.abc import Sequence
from typing import Any

import tokenizers
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, PreTrainedModel

from cap_core.base.arrays import Floats
from cap_core.base.progress import Progress, silent
from cap_core.models.batching import BatchLimit, bytes_a_token, consecutive_batches
from cap_core.models.files import check_embeddable, fetch_model
from cap_core.models.frames import private_copy
from cap_core.models.loading import read_pretrained
from cap_core.models.provenance import ModelInfo
from cap_core.models.tokenizer import first_unknown
from cap_core.spec.probe import View
from cap_core.text.prompts import MAX_TOKENS
from cap_core.text.tokens import Span


class Encoder:
    """Sets no lasting hook and keeps no activation between calls, so threads can share one."""

    def __init__(
        self, module: PreTrainedModel, backend: tokenizers.Tokenizer, info: ModelInfo
    ) -> None:
        self.info = info
        self.device: torch.device = module.device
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

    @torch.inference_mode()
    def states(self, rows: Sequence[Sequence[int]]) -> Floats:
        """``[row, layer, token, width]`` in float32, for rows of equal length."""
        output = self._run(rows, every_layer=True)
        states: Floats = torch.stack(output.hidden_states, dim=1).float().cpu().numpy()
        return states

    @torch.inference_mode()
    def token_states(
        self, texts: Sequence[str], layers: Sequence[int]
    ) -> list[tuple[Floats, list[Span]]]:
        """For each text, ``[layer, token, width]`` and the tokens' characters.

        Texts of similar length are padded into one batch. A special token has no characters, and
        a text that is too long for the model loses its end.
        """
        encodings = self._backend.encode_batch(list(texts))
        rows = [encoding.ids[: self.max_tokens] or [0] for encoding in encodings]
        order = sorted(range(len(rows)), key=lambda index: len(rows[index]))
        found: dict[int, Floats] = {}
        for batch in consecutive_batches([len(rows[i]) for i in order], self.batches.tokens):
            chosen = [torch.tensor(rows[order[at]], device=self.device) for at in batch]
            ids = pad_sequence(chosen, batch_first=True)
            mask = pad_sequence([torch.ones_like(row) for row in chosen], batch_first=True)
            output = self._module(input_ids=ids, attention_mask=mask, output_hidden_states=True)
            states = torch.stack([output.hidden_states[n] for n in layers], 1).float().cpu().numpy()
            found |= {order[at]: own for at, own in zip(batch, states, strict=True)}
        return [
            (found[index][:, : len(row)], encoding.offsets[: len(row)] or [(0, 0)])
            for index, (row, encoding) in enumerate(zip(rows, encodings, strict=True))
        ]

    @torch.inference_mode()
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

    @torch.inference_mode()
    def _is_causal(self) -> bool:
        """Found by trial, so that any family works: does the first token see the second?"""
        first, second = (
            self._module(input_ids=torch.tensor([ids], device=self.device)).last_hidden_state[0, 0]
            for ids in ([5, 6], [5, 7])
        )
        return torch.allclose(first, second, atol=1e-6, rtol=1e-6)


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
    )
    return Encoder(module, tokenizer.backend_tokenizer, info)
