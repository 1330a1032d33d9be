"""Which device to use, and whether a model fits in its memory."""

from contextlib import suppress
from pathlib import Path

import psutil
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from cap_core.errors import CapError
from cap_core.models.families import family_for, read_config

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def choose_device(name: str) -> torch.device:
    available = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available[:0] = ["cuda"] if available else []
    available += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if name != "auto" and name not in available:
        raise CapError(f"No device {name!r} here. Choose from: auto, {', '.join(available)}.")
    return torch.device(available[0] if name == "auto" else name)


def total_memory(device: torch.device) -> int:
    """In bytes."""
    if device.type == "cuda":
        return int(torch.cuda.get_device_properties(device).total_memory)
    limits = [int(psutil.virtual_memory().total)]
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(file).read_text()))
    return min(limits)


def check_fits(name: str, config_file: Path, device: torch.device, dtype: str, copies: int) -> None:
    """Refuse a model from its config.json alone, before any weights are fetched."""
    config = read_config(name, config_file)
    family_for(name, config)
    if config.get("quantization_config"):
        raise CapError(f"{name} is quantised, which is not supported. Choose its original.")
    n_weights = count_weights(name, config_file)
    needed, present = n_weights * getattr(torch, dtype).itemsize * copies, total_memory(device)
    if needed > present:
        fixes = ["--lora-rank 16"] if copies > 1 else []
        fixes += ["--dtype bfloat16"] if dtype == "float32" else []
        raise CapError(
            f"{name} has {n_weights / 1e9:.1f} billion weights and needs {needed / 1e9:,.0f} GB "
            f"in {dtype}, but the {device.type} here has {present / 1e9:,.0f} GB. "
            f"Try {', '.join([*fixes, 'a smaller model'])} or a larger machine."
        )


def count_weights(name: str, config_file: Path) -> int:
    try:
        config = AutoConfig.from_pretrained(config_file.parent, trust_remote_code=False)
        with torch.device("meta"):
            skeleton = AutoModelForCausalLM.from_config(config, dtype=None, trust_remote_code=False)
    except Exception as error:  # each family checks its own fields
        raise CapError(f"{name} has a bad config.json ({error}). Get it again.") from None
    return int(skeleton.num_parameters())
