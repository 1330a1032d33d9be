"""Take over a model that the caller has loaded, without changing it."""

import copy
import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, AutoTokenizer, PreTrainedModel

from cap_core.base.errors import CapError
from cap_core.models.families import family_for, with_fused_activation
from cap_core.models.hardware import LOADING
from cap_core.models.language_model import LanguageModel, agree, trial_logits
from cap_core.models.provenance import read_tuning


def adopt(given: Any, tokenizer: Any, device: torch.device, dtype: torch.dtype) -> LanguageModel:
    """Build a plain model around the given one's weights, and check that the two agree."""
    source = getattr(given, "original_model", given)
    if not isinstance(source, PreTrainedModel) or source.get_output_embeddings() is None:
        raise CapError(
            f"A {type(given).__name__} is not a causal language model. Give a name, a model from "
            "AutoModelForCausalLM (with any adapter merged), or a TransformerBridge."
        )
    name = source.name_or_path or type(source).__name__
    family_for(name, source.config.to_dict())
    # No public name tells processed weights from no_processing=True. Were this one to go, the
    # public one would refuse both.
    if getattr(given, "_weights_processed", getattr(given, "compatibility_mode", False)):
        raise CapError(
            "This bridge's weights have been folded and centred, which changes what max pooling "
            "sees. Give one without enable_compatibility_mode(), or with no_processing=True."
        )
    tokenizer = tokenizer or _tokenizer(source, getattr(given, "tokenizer", None))
    if not getattr(tokenizer, "is_fast", False):
        raise CapError(f"Found no fast tokenizer for {name}. Use load_model(model, tokenizer=…).")

    module = _rebuild(source, dtype).to(device).eval()
    if not agree(trial_logits(module), trial_logits(source), {module.dtype, source.dtype}):
        raise CapError(
            f"The weights of {name} alone do not give its logits. Remove its hooks, merge any "
            "adapter, and load it without quantisation."
        )
    tuning = read_tuning(Path(source.name_or_path)) if source.name_or_path else None
    return LanguageModel(module, tokenizer, name, _revision(module), tuning)


def _tokenizer(source: PreTrainedModel, fallback: Any) -> Any:
    """By name first, because a bridge's own may be set to add a start token."""
    try:
        found = AutoTokenizer.from_pretrained(source.name_or_path, trust_remote_code=False)
    except (OSError, ValueError):
        return fallback
    return found if found.encode("a", add_special_tokens=False) else fallback


def _rebuild(source: PreTrainedModel, dtype: torch.dtype) -> Any:
    config = with_fused_activation(copy.deepcopy(source.config))
    config.output_attentions = False
    kind: Any = MODEL_FOR_CAUSAL_LM_MAPPING[type(config)]
    weights = dict(_weights(source))
    with LOADING:
        return kind.from_pretrained(None, config=config, state_dict=weights, dtype=dtype)


def _weights(module: nn.Module, prefix: str = "") -> Iterator[tuple[str, Tensor]]:
    """Under Transformers' names, so without the wrapper that a bridge puts around each module."""
    while (wrapped := getattr(module, "original_component", None)) is not None:
        module = wrapped
    for name, weight in module.named_parameters(recurse=False):
        yield prefix + name, weight.detach()
    for name, child in module.named_children():
        yield from _weights(child, f"{prefix}{name}.")


def _revision(module: PreTrainedModel) -> str:
    """A hash of the weights, which may have been changed since they were loaded."""
    digest = hashlib.sha256()
    for weight in module.parameters():
        digest.update(weight.detach().cpu().contiguous().view(torch.uint8).numpy().data)
    return f"sha256:{digest.hexdigest()}"
