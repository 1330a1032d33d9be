"""The memory that a model's weights will take in float32, known before they are loaded."""

from functools import partial

import torch
from transformers import AutoConfig, AutoModel

from cap_core.base.errors import CapError
from cap_core.base.progress import Progress
from cap_core.models.encoder import check_embeddable
from cap_core.models.files import fetch_model
from cap_core.models.hardware import check_fits, choose_device
from cap_core.models.loading import LOADING
from cap_core.models.shape import read_shape

_BYTES_A_WEIGHT = 4


def language_model_bytes(name: str, progress: Progress) -> int:
    """Downloads the model if need be, unless it could never fit."""
    check = partial(check_fits, device=choose_device("auto"), dtype="float32", copies=1)
    files = fetch_model(name, progress, check)
    return read_shape(name, files.folder / "config.json").n_weights * _BYTES_A_WEIGHT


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
