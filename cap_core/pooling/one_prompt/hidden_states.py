"""One prompt's hidden states at every layer, and the logit lens of a span."""

import pandas as pd
import torch
from torch import Tensor

from cap_core.base.errors import CapError
from cap_core.engine.native import hidden_states
from cap_core.engine.runs import PooledRun
from cap_core.engine.variants import RESIDUAL, Variant
from cap_core.models.arithmetic import exact_inference
from cap_core.models.language_model import LanguageModel
from cap_core.pooling.one_prompt.result import States
from cap_core.text.tokens import Tokens
from cap_core.text.typed_spans import find_span


def states_of(
    model: LanguageModel, tokens: Tokens, run: PooledRun, variant: Variant, logits: Tensor
) -> States:
    """``logits`` are the clean ones and the pooled ones."""
    if variant.site != RESIDUAL:
        raise CapError("Hidden states are given only for the residual stream. Leave site out.")
    # Copied, as tensors made in inference mode cannot be trained on or changed in place.
    clean, pooled = (
        tuple(stream.clone() for stream in streams)
        for streams in hidden_states(model, tokens.ids, run, variant)
    )

    @exact_inference()
    def lens(span: int | str) -> pd.DataFrame:
        if model.kind == "encoder-decoder":
            raise CapError("T5's output head reads its decoder, and cannot read a pooled span.")
        if isinstance(span, str):
            first = tokens.covering(find_span(tokens.text, span))[0]
            span = next(n for n, (_, end) in enumerate(run.spans) if first < end)
        if span not in range(-len(run.spans), len(run.spans)):
            raise CapError(f"Give a span's words, or its number from 0 to {len(run.spans) - 1}.")
        last, rows = run.spans[span][1] - 1, []
        for layer in range(run.layer, len(clean)):
            both = [clean[layer][last], pooled[layer][last if variant.broadcast else span]]
            best = model.logits(torch.stack(both)).softmax(-1).max(-1)
            rows += [
                (layer, name, model.tokenizer.decode(int(token)), float(probability))
                for name, probability, token in zip(("clean", "pooled"), *best, strict=True)
            ]
        return pd.DataFrame(rows, columns=["layer", "run", "token", "probability"])

    return States(clean, pooled, logits[0].clone(), logits[-1].clone(), lens)
