"""The families that can be run packed, and where each keeps its parts. Others need no entry."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cap_core.base.errors import CapError


@dataclass(frozen=True)
class Family:
    """The first four parts lie under the model's ``base_model``, and the rest under a block.

    The defaults are Llama's.
    """

    name: str
    blocks: str = "layers"
    final_norm: str = "norm"
    learned_positions: str | None = None
    rotary: str | None = "rotary_emb"

    attention_norm: str = "input_layernorm"
    attention: str = "self_attn"
    projections: tuple[str, ...] = ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj")
    """To queries, keys and values; or one projection that gives all three."""
    interleaved: bool = False
    """Whether one projection gives them head by head, not all queries first."""
    attention_out: tuple[str, ...] = ("self_attn.o_proj",)
    feed_forward_norm: str = "post_attention_layernorm"
    hidden: tuple[str, ...] = ("mlp.gate_proj", "mlp.act_fn")
    gated: str | None = "mlp.up_proj"
    """The projection that the hidden layer multiplies."""
    feed_forward_out: tuple[str, ...] = ("mlp.down_proj",)


FAMILIES = {
    "gpt2": Family(
        "GPT-2",
        blocks="h",
        final_norm="ln_f",
        learned_positions="wpe",
        rotary=None,
        attention_norm="ln_1",
        attention="attn",
        projections=("attn.c_attn",),
        attention_out=("attn.c_proj",),
        feed_forward_norm="ln_2",
        hidden=("mlp.c_fc", "mlp.act"),
        gated=None,
        feed_forward_out=("mlp.c_proj",),
    ),
    "llama": Family("Llama"),
    "gpt_neox": Family(
        "GPT-NeoX",
        final_norm="final_layer_norm",
        attention="attention",
        projections=("attention.query_key_value",),
        interleaved=True,
        attention_out=("attention.dense",),
        hidden=("mlp.dense_h_to_4h", "mlp.act"),
        gated=None,
        feed_forward_out=("mlp.dense_4h_to_h",),
    ),
    "qwen2": Family("Qwen 2 and 2.5"),
    "gemma": Family("Gemma"),
    "gemma2": Family(
        "Gemma 2",
        attention_out=("self_attn.o_proj", "post_attention_layernorm"),
        feed_forward_norm="pre_feedforward_layernorm",
        feed_forward_out=("mlp.down_proj", "post_feedforward_layernorm"),
    ),
}
"""Keyed by ``model_type`` in a model's config.json."""


def read_config(name: str, config_file: Path) -> dict[str, object]:
    try:
        config = dict(json.loads(config_file.read_text(encoding="utf-8")))
        return config | {"model_type": str(config["model_type"])}
    except (OSError, ValueError, KeyError, TypeError):
        raise CapError(
            f"{name} has no readable config.json with a model_type. "
            "Give a hub name, or a folder written by Transformers' save_pretrained."
        ) from None


def with_fused_activation(config: Any) -> Any:
    if getattr(config, "activation_function", None) == "gelu_new":
        config.activation_function = "gelu_pytorch_tanh"  # the same formula in one kernel
    return config
