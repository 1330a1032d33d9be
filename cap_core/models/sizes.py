"""A model's size and whether it fits, from its config.json, before any weights are fetched."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import AutoConfig, AutoModel

from cap_core.base.errors import CapError
from cap_core.base.progress import Progress
from cap_core.models.capabilities import block_lists
from cap_core.models.families import FAMILIES
from cap_core.models.files import ModelFiles, check_embeddable, fetch_model
from cap_core.models.hardware import LOADING, cards, choose_device, choose_dtype, total_memory
from cap_core.models.kinds import AUTO_CLASSES, check_known, kind_of
from cap_core.text.prompts import Kind

_CROWDED = 0.85
"""The share of a card's memory above which a model is spread over all the cards."""


@dataclass(frozen=True)
class ModelSize:
    config: Any
    kind: Kind
    packed: bool
    """Whether its family can be run packed."""
    n_layers: int
    n_weights: int
    block: int
    """Weights in one block's matrices."""
    keys_and_values: int
    """Those of them that make keys and values."""
    head: int


def read_size(name: str, config_file: Path) -> ModelSize:
    check_known(name, config_file)
    return size_of(name, _skeleton(name, config_file.parent))


def size_of(name: str, skeleton: Any) -> ModelSize:
    """Of a Transformers model, of whose weights only the shapes are read."""
    config, family = skeleton.config.get_text_config(), FAMILIES.get(skeleton.config.model_type)
    blocks: Any = next(map(skeleton.get_submodule, block_lists(skeleton)), torch.nn.ModuleList())
    n_layers = len(blocks) or getattr(config, "num_hidden_layers", 1)
    projections = family.projections if family else ()
    parts = [blocks[0].get_submodule(name).weight.numel() for name in projections]
    head = skeleton.get_output_embeddings() or torch.nn.Identity()
    return ModelSize(
        config=config,
        kind=kind_of(name, skeleton.config, skeleton.can_generate()),
        packed=family is not None,
        n_layers=n_layers,
        n_weights=int(skeleton.num_parameters()),
        block=sum(weight.numel() for weight in blocks.parameters() if weight.ndim > 1) // n_layers,
        keys_and_values=sum(parts[1:]) or sum(parts) * 2 // 3,  # or one matrix makes all three
        head=sum(weight.numel() for weight in head.parameters() if weight.ndim > 1),
    )


def fetch_to_fit(
    name: str, progress: Progress, device: torch.device, dtype: str = "float32", copies: int = 1
) -> ModelFiles:
    """Download a language model if need be, unless it could never fit."""
    choose_dtype(dtype)  # a slip in it is said before anything is fetched

    def check(name: str, config_file: Path) -> None:
        check_fits(name, read_size(name, config_file), device, choose_dtype(dtype), copies)

    return fetch_model(name, progress, check)


def check_fits(
    name: str, size: ModelSize, device: torch.device, dtype: torch.dtype, copies: int = 1
) -> None:
    """Refuse a model whose weights alone are more than the device's memory."""
    needed = size.n_weights * dtype.itemsize * copies
    if dtype != torch.float32:
        needed += size.head * torch.float32.itemsize  # the output layer's exact copy
    present = sum(map(total_memory, cards(device) if copies == 1 else [device]))
    if needed <= present:
        return
    if copies > 1:
        option = " Or try --lora-rank 16 with --dtype bfloat16."
    else:
        option = " Or try --dtype bfloat16." if dtype == torch.float32 else ""
    raise CapError(
        f"{name} has {size.n_weights / 1e9:.1f} billion weights and needs {needed / 1e9:,.0f} GB "
        f"in {str(dtype).removeprefix('torch.')}, but the {device.type} here has "
        f"{present / 1e9:,.0f} GB. Use a smaller model or a larger machine.{option}"
    )


def device_map(size: ModelSize, device: torch.device, dtype: torch.dtype) -> Any:
    """How Accelerate should spread a model that would crowd one card. None if it need not."""
    crowded = size.n_weights * dtype.itemsize > _CROWDED * total_memory(device)
    return "balanced" if crowded and len(cards(device)) > 1 else None


def language_model_bytes(name: str, progress: Progress) -> int:
    """In float32. Downloads the model if need be."""
    folder = fetch_to_fit(name, progress, choose_device("auto")).folder
    return read_size(name, folder / "config.json").n_weights * torch.float32.itemsize


def encoder_bytes(name: str, progress: Progress, revision: str | None = None) -> int:
    """In float32. Downloads the model if need be."""
    folder = fetch_model(name, progress, check_embeddable, revision=revision).folder
    return int(_skeleton(name, folder, AutoModel).num_parameters()) * torch.float32.itemsize


def _skeleton(name: str, folder: Path, auto_class: Any = None) -> Any:
    """The model with the shapes of its weights, but no memory for them."""
    try:
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        auto_class = auto_class or AUTO_CLASSES[kind_of(name, config)]
        with LOADING, torch.device("meta"):
            return auto_class.from_config(config, dtype=None, trust_remote_code=False)
    except CapError:
        raise
    except Exception as error:  # each family checks its own fields
        raise CapError(f"{name} has a bad config.json ({error}). Get it again.") from None
