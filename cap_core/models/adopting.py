"""Take over a model that the caller has loaded, without changing it."""

import copy
import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import accelerate  # type: ignore[import-untyped]
import torch
from torch import Tensor, nn
from transformers import AutoTokenizer, PreTrainedModel

from cap_core.base.errors import CapError, is_out_of_memory
from cap_core.models.arithmetic import exact_inference
from cap_core.models.capabilities import agree, trial_ids
from cap_core.models.families import with_fused_activation
from cap_core.models.hardware import LOADING, cards
from cap_core.models.hooks import plain
from cap_core.models.kinds import CLASSES, kind_of
from cap_core.models.language_model import LanguageModel
from cap_core.models.native import call_model
from cap_core.models.provenance import read_tuning
from cap_core.models.sizes import check_fits, device_map, size_of


def adopt(given: Any, tokenizer: Any, device: torch.device, dtype: torch.dtype) -> LanguageModel:
    """Build a plain model around the given one's weights, and check that the two agree."""
    source = getattr(given, "original_model", given)
    if not isinstance(source, PreTrainedModel) or source.get_output_embeddings() is None:
        raise CapError(
            f"A {type(given).__name__} is not a causal language model, a masked one or T5. Give "
            "a name, a TransformerBridge, or a model with its output layer, as from "
            "AutoModelForCausalLM, with any adapter merged."
        )
    name = source.name_or_path or type(source).__name__
    built_as = CLASSES[kind_of(name, source.config)][type(source.config)]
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

    try:
        module = _rebuild(name, source, built_as, device, dtype).eval()
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        raise CapError(
            f"Memory ran out while copying the weights of {name} to the {device.type}. Give "
            "load_model the device and dtype that the model has, so that they are shared, or "
            "delete the loaded model and give its name."
        ) from None
    dtypes = {module.dtype, source.dtype}
    if not agree(_trial_logits(module), _trial_logits(source), dtypes):
        raise CapError(
            f"The weights of {name} alone do not give its logits. Merge any adapter, "
            "and load it without quantisation."
        )
    tuning = read_tuning(Path(source.name_or_path)) if source.name_or_path else None
    return LanguageModel(module, tokenizer, name, _revision(module), tuning, source)


def _tokenizer(source: PreTrainedModel, fallback: Any) -> Any:
    """By name first, because a bridge's own may be set to add a start token."""
    try:
        found = AutoTokenizer.from_pretrained(source.name_or_path, trust_remote_code=False)
    except (OSError, ValueError):
        return fallback
    return found if found.encode("a", add_special_tokens=False) else fallback


def _rebuild(name: str, source: Any, kind: Any, device: torch.device, dtype: torch.dtype) -> Any:
    """Share the weights if they are as wanted, and else copy them as a named model is loaded."""
    config = with_fused_activation(copy.deepcopy(source.config))
    config.output_attentions = False
    shared, spread = source.dtype == dtype and _lies_on(source, device), None
    if not shared:
        with LOADING, torch.device("meta"):
            size = size_of(name, kind(copy.deepcopy(config)))
        check_fits(name, size, device, dtype)
        spread = device_map(size, device, dtype)
    weights = dict(_weights(source))
    if any(weight.is_meta for weight in weights.values()):
        raise CapError(f"{name} is on the meta device, and has no weights. Load them first.")
    with LOADING:
        module = kind.from_pretrained(
            None, config=config, state_dict=dict(weights), dtype=dtype, device_map=spread
        )
    module.generation_config = copy.deepcopy(getattr(source, "generation_config", None))
    if not shared:
        return module if spread else module.to(device)

    # It was built on the CPU. On a card, Transformers would reserve room for a second copy.
    for path, weight in module.named_parameters():
        if path in weights and weights[path].dtype == weight.dtype:
            weight.data = weights[path]
    if len({weight.device for weight in weights.values()}) == 1:
        return module.to(source.device)
    return accelerate.dispatch_model(module, source.hf_device_map, skip_keys=["past_key_values"])


def _lies_on(source: nn.Module, device: torch.device) -> bool:
    """Whether all its weights are on this device, or Accelerate has spread them over its cards."""
    places = {weight.device for weight in source.parameters()}
    if device.type != "cuda":
        return {place.type for place in places} == {device.type}
    return places <= set(cards(device)) and (len(places) == 1 or hasattr(source, "hf_device_map"))


def _weights(module: nn.Module, prefix: str = "") -> Iterator[tuple[str, Tensor]]:
    """Under Transformers' names, so without the wrapper that a bridge puts around each module.

    Those that Accelerate has offloaded are read back onto the CPU.
    """
    while (wrapped := getattr(module, "original_component", None)) is not None:
        module = wrapped
    offloaded = accelerate.utils.has_offloaded_params(module)
    with accelerate.utils.align_module_device(module, "cpu" if offloaded else None):
        own = (*module.named_parameters(recurse=False), *_saved_buffers(module))
        found = [(prefix + name, weight.detach()) for name, weight in own]
    yield from found
    for name, child in module.named_children():
        yield from _weights(child, f"{prefix}{name}.")


def _saved_buffers(module: nn.Module) -> list[tuple[str, Tensor]]:
    own = list(module.named_buffers(recurse=False))
    saved = module.state_dict() if own else {}
    return [(name, buffer) for name, buffer in own if name in saved]


@exact_inference()
def _trial_logits(module: PreTrainedModel) -> Tensor:
    """What the model gives for a few tokens, without dropout or hooks."""
    with plain(module):
        return call_model(module, trial_ids(module))


def _revision(module: PreTrainedModel) -> str:
    """A hash of the weights, which may have been changed since they were loaded."""
    digest = hashlib.sha256()
    weights = dict(_weights(module))
    for path, _ in module.named_parameters():
        digest.update(weights[path].cpu().contiguous().view(torch.uint8).numpy().data)
    return f"sha256:{digest.hexdigest()}"
