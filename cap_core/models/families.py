"""The table of model families: where each keeps its parts, under the model's ``base_model``."""

import json
from dataclasses import dataclass
from pathlib import Path

from cap_core.errors import CapError


@dataclass(frozen=True)
class Family:
    name: str
    blocks: str
    final_norm: str
    learned_positions: str | None = None
    rotary: str | None = None


FAMILIES = {
    "gpt2": Family("GPT-2", blocks="h", final_norm="ln_f", learned_positions="wpe"),
    "llama": Family("Llama", blocks="layers", final_norm="norm", rotary="rotary_emb"),
    "gpt_neox": Family(
        "GPT-NeoX", blocks="layers", final_norm="final_layer_norm", rotary="rotary_emb"
    ),
}
"""Keyed by ``model_type`` in a model's config.json."""


def model_type_of(name: str, config_file: Path) -> str:
    try:
        return str(json.loads(config_file.read_text(encoding="utf-8"))["model_type"])
    except (OSError, ValueError, KeyError, TypeError):
        raise CapError(
            f"{name} has no readable config.json with a model_type. "
            "Give a hub name, or a folder written by Transformers' save_pretrained."
        ) from None


def family_of(name: str, config_file: Path) -> Family:
    model_type = model_type_of(name, config_file)
    if model_type not in FAMILIES:
        supported = ", ".join(family.name for family in FAMILIES.values())
        raise CapError(
            f"{name} is a {model_type!r} model, which is not supported. "
            f"Choose a model of one of these families: {supported}."
        )
    return FAMILIES[model_type]
