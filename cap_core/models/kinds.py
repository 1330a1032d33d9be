"""Whether a model is causal, masked or an encoder with a decoder, from its config."""

from pathlib import Path
from typing import Any

from transformers import (
    CONFIG_MAPPING,
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_MASKED_LM_MAPPING,
    MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
    AutoModelForSeq2SeqLM,
)

from cap_core.base.errors import CapError
from cap_core.models.families import read_config
from cap_core.text.prompts import Kind

AUTO_CLASSES: dict[Kind, Any] = {
    "causal": AutoModelForCausalLM,
    "masked": AutoModelForMaskedLM,
    "encoder-decoder": AutoModelForSeq2SeqLM,
}
CLASSES: dict[Kind, Any] = {
    "causal": MODEL_FOR_CAUSAL_LM_MAPPING,
    "masked": MODEL_FOR_MASKED_LM_MAPPING,
    "encoder-decoder": MODEL_FOR_SEQ_TO_SEQ_CAUSAL_LM_MAPPING,
}
"""For each kind, from the class of a config to the class of its model."""

_T5 = ("t5", "mt5", "umt5")
"""Other decoders, such as BART's, spend their first step on a start token or a language's code."""
_CHOOSE = "Choose a decoder such as GPT-2, a masked model such as BERT, or T5."


def check_known(name: str, config_file: Path) -> None:
    stored = read_config(name, config_file)
    if stored["model_type"] not in CONFIG_MAPPING:
        own_code = " It brings its own code, which is never run." if "auto_map" in stored else ""
        raise CapError(
            f"{name} is a {stored['model_type']!r} model, which this version of Transformers does "
            f"not have.{own_code} {_CHOOSE}"
        )
    if stored.get("quantization_config"):
        raise CapError(f"{name} is quantised, which is not supported. Choose its original.")


def kind_of(name: str, config: Any, generates: bool = False) -> Kind:
    """A loaded model that ``generates`` may have only the text part of its family's config."""
    if config.is_encoder_decoder:
        if config.model_type in _T5:
            return "encoder-decoder"
        reason = "and of the models with an encoder and a decoder only T5 is read"
    elif type(config) in CLASSES["masked"] and not getattr(config, "is_decoder", False):
        return "masked"
    elif generates or type(config) in CLASSES["causal"]:
        return "causal"
    else:
        reason = "which predicts no words"
    raise CapError(f"{name} is a {config.model_type!r} model, {reason}. {_CHOOSE}")
