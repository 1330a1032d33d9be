"""One prompt's hidden states at every layer, and the logit lens of a span."""

import pandas as pd
import torch

from cap_core.base.errors import CapError
from cap_core.engine.edits import Pool
from cap_core.engine.reads import Logits, Vectors
from cap_core.engine.running import Engine
from cap_core.engine.runs import Run, shape_of
from cap_core.engine.variants import RESIDUAL
from cap_core.models.arithmetic import exact_inference
from cap_core.models.language_model import LanguageModel
from cap_core.pooling.one_prompt.result import States
from cap_core.text.tokens import Tokens
from cap_core.text.typed_spans import find_span


def states_of(model: LanguageModel, tokens: Tokens, pool: Pool) -> States:
    """The spans of ``pool`` tile the prompt."""
    if pool.variant.site != RESIDUAL:
        raise CapError("Hidden states are given only for the residual stream. Leave site out.")
    layers, every_token = range(model.n_layers + 1), tuple(range(len(tokens)))
    left = shape_of([pool], len(tokens)).positions
    clean_reads = [Vectors(layer, every_token) for layer in layers]
    pooled_reads = [Vectors(layer, every_token if layer < pool.layer else left) for layer in layers]
    found = Engine(model).run(
        [
            Run(tokens.ids, (), (Logits(), *clean_reads), tokens.mask),
            Run(tokens.ids, (pool,), (Logits(), *pooled_reads), tokens.mask),
        ]
    )
    # Copied, as tensors made in inference mode cannot be trained on or changed in place.
    (clean_logits, *clean), (pooled_logits, *pooled) = [[t.clone() for t in run] for run in found]

    @exact_inference()
    def lens(span: int | str) -> pd.DataFrame:
        if model.kind == "encoder-decoder":
            raise CapError("T5's output head reads its decoder, and cannot read a pooled span.")
        if isinstance(span, str):
            first = tokens.covering(find_span(tokens.text, span))[0]
            span = next(n for n, (_, end) in enumerate(pool.spans) if first < end)
        if span not in range(-len(pool.spans), len(pool.spans)):
            raise CapError(f"Give a span's words, or its number from 0 to {len(pool.spans) - 1}.")
        last, rows = pool.spans[span][1] - 1, []
        for layer in layers[pool.layer :]:
            both = torch.stack([clean[layer][last], pooled[layer][left.index(last)]])
            best = model.logits(both).softmax(-1).max(-1)
            for name, probability, token in zip(("clean", "pooled"), *best, strict=True):
                rows.append((layer, name, model.tokenizer.decode(int(token)), float(probability)))
        return pd.DataFrame(rows, columns=["layer", "run", "token", "probability"])

    return States(tuple(clean), tuple(pooled), clean_logits[0], pooled_logits[0], lens)
