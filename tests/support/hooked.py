"""Each edit done the plain way: one sequence, Transformers' own forward pass, and hooks."""

import inspect
from contextlib import ExitStack
from typing import NamedTuple

import oracle
import torch


class Seen(NamedTuple):
    logits: torch.Tensor
    streams: list
    """``[token, width]`` entering each block."""
    mlps: list


def run(model, ids, patches=(), replacements=(), blocks=()):
    """The model must use eager attention, whose mask is added to the scores.

    Args:
        patches: Each (layer, position, vector), for the stream.
        replacements: The same, for the MLP's output.
        blocks: Each (layer, head, query, key) where attention is stopped.
    """
    streams, mlps = [], []

    def put(vectors, layer, changes):
        flat = vectors.reshape(len(ids), -1).clone()
        for at, position, vector in changes:
            if at == layer:
                flat[position] = vector
        return flat

    def before_block(layer, block, args, kwargs):
        given = inspect.signature(block.forward).bind(*args, **kwargs)
        streams.append(put(given.arguments["hidden_states"], layer, patches))
        given.arguments["hidden_states"] = streams[-1][None].clone()
        if stopped := [place for at, *place in blocks if at == layer]:
            n_heads = model.config.get_text_config().num_attention_heads
            mask = given.arguments["attention_mask"].expand(1, n_heads, -1, -1).clone()
            for head, query, key in stopped:
                mask[0, head, query, key] = -1e30
            given.arguments["attention_mask"] = mask
        return given.args, given.kwargs

    def after_mlp(layer, output):
        mlps.append(put(output, layer, replacements))
        return mlps[-1].view_as(output).clone()

    with ExitStack() as hooks, torch.no_grad():
        for layer, block in enumerate(oracle.blocks_of(model)):
            hooks.enter_context(
                block.register_forward_pre_hook(
                    lambda *given, layer=layer: before_block(layer, *given), with_kwargs=True
                )
            )
            if mlp := getattr(block, "mlp", None) or getattr(block, "fc2", None):
                hooks.enter_context(
                    mlp.register_forward_hook(lambda _, x, y, layer=layer: after_mlp(layer, y))
                )
        logits = model(torch.tensor([ids]), use_cache=False).logits[0]
    return Seen(logits, streams, mlps)


def hiding(positions, first_layer, n_tokens, n_layers=4, n_heads=4):
    """The ``blocks`` that hide these tokens from all later ones."""
    return [
        (layer, head, query, key)
        for layer in range(first_layer, n_layers)
        for head in range(n_heads)
        for key in positions
        for query in range(key + 1, n_tokens)
    ]
