"""A model's size, from its config.json alone."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM

from cap_core.base.errors import CapError
from cap_core.models.families import family_for, read_config


@dataclass(frozen=True)
class Shape:
    config: Any
    n_weights: int
    block: int
    """Weights in one block's matrices."""
    keys_and_values: int
    """Those of them that make keys and values."""
    head: int


def read_shape(name: str, config_file: Path) -> Shape:
    stored = read_config(name, config_file)
    family = family_for(name, stored)
    if stored.get("quantization_config"):
        raise CapError(f"{name} is quantised, which is not supported. Choose its original.")
    try:
        config = AutoConfig.from_pretrained(config_file.parent, trust_remote_code=False)
        with torch.device("meta"):
            skeleton = AutoModelForCausalLM.from_config(config, dtype=None, trust_remote_code=False)
    except Exception as error:  # each family checks its own fields
        raise CapError(f"{name} has a bad config.json ({error}). Get it again.") from None
    block = skeleton.base_model.get_submodule(family.blocks)[0]
    projections = [block.get_submodule(part).weight.numel() for part in family.projections]
    return Shape(
        config=config,
        n_weights=int(skeleton.num_parameters()),
        block=sum(weight.numel() for weight in block.parameters() if weight.ndim == 2),
        keys_and_values=sum(projections[1:]) or projections[0] * 2 // 3,
        head=config.vocab_size * config.hidden_size,
    )
