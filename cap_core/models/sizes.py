"""A model's size and whether it fits, from its config.json, before any weights are fetched."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoModelForCausalLM

from cap_core.base.errors import CapError
from cap_core.base.progress import Progress
from cap_core.models.families import check_embeddable, family_for, read_config
from cap_core.models.files import fetch_model
from cap_core.models.hardware import LOADING, choose_device, total_memory


@dataclass(frozen=True)
class ModelSize:
    config: Any
    n_weights: int
    block: int
    """Weights in one block's matrices."""
    keys_and_values: int
    """Those of them that make keys and values."""
    head: int


def read_size(name: str, config_file: Path) -> ModelSize:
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
    return ModelSize(
        config=config,
        n_weights=int(skeleton.num_parameters()),
        block=sum(weight.numel() for weight in block.parameters() if weight.ndim == 2),
        keys_and_values=sum(projections[1:]) or projections[0] * 2 // 3,
        head=config.vocab_size * config.hidden_size,
    )


_CROWDED = 0.85


def check_fits(name: str, config_file: Path, device: torch.device, dtype: str, copies: int) -> None:
    """Refuse a model from its config.json alone, before any weights are fetched."""
    n_weights = read_size(name, config_file).n_weights
    needed = n_weights * getattr(torch, dtype).itemsize * copies
    present = sum(map(total_memory, _cards(device) if copies == 1 else [device]))
    if needed > present:
        halve = ["--dtype bfloat16"] if dtype == "float32" else []
        fixes = ["--lora-rank 16 with --dtype bfloat16"] if copies > 1 else halve
        raise CapError(
            f"{name} has {n_weights / 1e9:.1f} billion weights and needs {needed / 1e9:,.0f} GB "
            f"in {dtype}, but the {device.type} here has {present / 1e9:,.0f} GB. "
            f"Try {', '.join([*fixes, 'a smaller model'])} or a larger machine."
        )


def device_map(name: str, config_file: Path, device: torch.device, dtype: str) -> Any:
    """How Accelerate should spread a model that would crowd one card. None if it need not."""
    if len(_cards(device)) == 1:
        return None
    needed = read_size(name, config_file).n_weights * getattr(torch, dtype).itemsize
    return "balanced" if needed > _CROWDED * total_memory(device) else None


def _cards(device: torch.device) -> list[torch.device]:
    """``cuda`` stands for every card, and ``cuda:1`` for that one."""
    if device.type != "cuda" or device.index is not None:
        return [device]
    return [torch.device("cuda", index) for index in range(torch.cuda.device_count())]


_BYTES_A_WEIGHT = 4


def language_model_bytes(name: str, progress: Progress) -> int:
    """Downloads the model if need be, unless it could never fit."""
    check = partial(check_fits, device=choose_device("auto"), dtype="float32", copies=1)
    files = fetch_model(name, progress, check)
    return read_size(name, files.folder / "config.json").n_weights * _BYTES_A_WEIGHT


def encoder_bytes(name: str, progress: Progress, revision: str | None = None) -> int:
    """Downloads the model if need be."""
    folder = fetch_model(name, progress, check_embeddable, revision=revision).folder
    try:
        with LOADING, torch.device("meta"):
            config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
            skeleton = AutoModel.from_config(config, trust_remote_code=False)
    except Exception as error:  # each family checks its own fields
        raise CapError(f"{name} has a bad config.json ({error}). Get it again.") from None
    return int(skeleton.num_parameters()) * _BYTES_A_WEIGHT
