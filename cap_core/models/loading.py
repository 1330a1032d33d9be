"""Load a model by hub name or folder, and check that the block loop reproduces it."""

import os
import threading
from typing import Any

import tokenizers
import torch
import transformers
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedModel

from cap_core import settings
from cap_core.errors import CapError, check_choice
from cap_core.models.families import family_of
from cap_core.models.files import ModelFiles, fetch_model
from cap_core.models.language_model import LanguageModel
from cap_core.models.tokenizer import Tokenizer
from cap_core.results.manifest import DTYPES, ModelInfo
from cap_core.text.prompts import MAX_TOKENS

# Transformers changes torch's default dtype, for the whole process, while it builds a model.
_LOADING = threading.Lock()


def load_model(
    name: str | os.PathLike[str] = settings.DEFAULT_MODEL,
    *,
    device: str = "auto",
    dtype: str = "float32",
) -> LanguageModel:
    """Load a GPT-2, Llama or GPT-NeoX model, downloading it first if need be.

    Args:
        name: A Hugging Face hub name, or a folder written by ``save_pretrained``.
        device: ``auto`` (CUDA, else MPS, else the CPU) or a torch device such as ``cuda:1``.
        dtype: The precision to run in, whatever the checkpoint's own.
    """
    files = fetch_model(os.fspath(name))
    family = family_of(files.name, files.folder / "config.json")
    module, backend = read_pretrained(
        files, AutoModelForCausalLM, device, dtype, attn_implementation="sdpa"
    )
    config = module.config
    tokenizer = Tokenizer(backend, min(config.max_position_embeddings, MAX_TOKENS))
    info = ModelInfo(
        name=files.name,
        revision=files.revision(),
        family=family.name,
        n_layers=config.num_hidden_layers,
    )
    model = LanguageModel(module, family, tokenizer, info)
    _check_block_loop(model, module)
    return model


def choose_device(name: str) -> torch.device:
    available = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available[:0] = ["cuda"] if available else []
    available += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if name != "auto" and name not in available:
        raise CapError(f"No device {name!r} here. Choose from: auto, {', '.join(available)}.")
    return torch.device(available[0] if name == "auto" else name)


def read_pretrained(
    files: ModelFiles, auto_class: Any, device: str, dtype: str, **options: Any
) -> tuple[PreTrainedModel, tokenizers.Tokenizer]:
    check_choice("dtype", dtype, DTYPES)
    target = choose_device(device)
    transformers.utils.logging.disable_progress_bar()
    transformers.utils.logging.set_verbosity_error()  # missing weights are checked below
    try:
        with _LOADING:
            tokenizer = AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False)
            config = AutoConfig.from_pretrained(files.folder, trust_remote_code=False)
            if getattr(config, "activation_function", None) == "gelu_new":
                config.activation_function = "gelu_pytorch_tanh"  # the same formula in one kernel
            module, loaded = auto_class.from_pretrained(
                files.folder,
                config=config,
                dtype=getattr(torch, dtype),
                trust_remote_code=False,
                output_loading_info=True,
                **options,
            )
        backend = tokenizer.backend_tokenizer
        module = module.to(target).eval().requires_grad_(False)
    except Exception as error:  # each file format's reader raises its own kind
        reason = (str(error).splitlines() or [type(error).__name__])[0]
        raise CapError(
            f"Could not load {files.name}: {reason}. If its files are damaged, delete "
            f"{files.folder} and get them again. If memory ran out, choose a smaller model."
        ) from None
    # Some encoders come without their pooler, whose output is never read here.
    if missing := sorted(key for key in loaded["missing_keys"] if not key.startswith("pooler.")):
        raise CapError(
            f"{files.name} lacks weights for {missing[0]}, which would be left random. "
            "Give a complete model."
        )
    return module, backend


@torch.inference_mode()
def _check_block_loop(model: LanguageModel, module: PreTrainedModel) -> None:
    ids = torch.arange(1, 5, device=model.device)[None]
    expected = module(input_ids=ids, use_cache=False).logits.float()
    stream = model.embed(ids)
    for layer in range(model.info.n_layers):
        stream = model.block(layer, stream)
    tolerance = 1e-3 if module.dtype == torch.float32 else 3e-2
    if not torch.allclose(model.logits(stream), expected, rtol=tolerance, atol=tolerance):
        raise CapError(
            f"Running {model.info.name} block by block does not give its own logits, so its "
            "results could not be trusted. Try float32, or another model."
        )
