"""Load a model by hub name or folder, and check that the block loop reproduces it."""

import os
from functools import partial
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer, PreTrainedModel

from cap_core.base import settings
from cap_core.base.errors import CapError, check_choice, is_out_of_memory
from cap_core.base.progress import Progress, silent
from cap_core.models.families import family_for
from cap_core.models.files import ModelFiles, check_undamaged, fetch_model
from cap_core.models.hardware import LOADING, choose_device
from cap_core.models.language_model import LanguageModel
from cap_core.models.layout import Packing
from cap_core.models.provenance import ModelInfo, Origin, Tuning, read_tuning
from cap_core.models.sizes import ModelSize, check_fits, device_map, read_size
from cap_core.models.tokenizer import Tokenizer, chat_frame
from cap_core.spec.options import DTYPES
from cap_core.text.prompts import MAX_TOKENS

TRIAL_IDS = (1, 2, 3, 4)


def load_model(
    name: str | os.PathLike[str] | Any = settings.DEFAULT_MODEL,
    *,
    device: str = "auto",
    dtype: str = "float32",
    tokenizer: Any = None,
) -> LanguageModel:
    """Load a GPT-2, GPT-NeoX, Llama, Qwen or Gemma model, downloading it first if need be.

    Args:
        name: A Hugging Face hub name, or a folder written by ``save_pretrained``. Or a loaded
            Transformers model or TransformerLens bridge, which is left as it is. Its weights are
            shared where the device and dtype allow.
        device: ``auto`` (CUDA, else MPS, else the CPU) or a torch device such as ``cuda:1``. With
            ``auto`` or ``cuda``, a named model too large for one card is spread over all of them.
        dtype: The precision to run in, whatever the checkpoint's own.
        tokenizer: For a loaded model whose tokenizer cannot be found by its name.
    """
    if isinstance(name, LanguageModel):
        return name
    if isinstance(name, str | os.PathLike):
        return load_named(os.fspath(name), device, dtype)
    from cap_core.models.adopting import adopt

    return adopt(name, tokenizer, device, dtype)


def load_named(
    name: str,
    device: str,
    dtype: str,
    progress: Progress = silent,
    copies: int = 1,
) -> LanguageModel:
    """``copies`` says how many times its weights the job needs in memory."""
    check_choice("dtype", dtype, DTYPES)
    check = partial(check_fits, device=choose_device(device), dtype=dtype, copies=copies)
    files = fetch_model(name, progress, check)
    tuning = read_tuning(files.folder)
    progress(f"Loading {name}", 0, None)
    spread = device_map(name, files.folder / "config.json", choose_device(device), dtype)
    module, tokenizer = read_pretrained(files, AutoModelForCausalLM, device, dtype, spread)
    revision = files.revision()
    if tuning and tuning.revision not in (None, revision):
        raise CapError(
            f"The files in {files.folder} are damaged or foreign: they are not those that were "
            f"saved after training. Make them again with: {tuning.command}"
        )
    return wrap(module, tokenizer, files.name, revision, tuning)


def wrap(
    module: PreTrainedModel, tokenizer: Any, name: str, revision: str, tuning: Tuning | None
) -> LanguageModel:
    config = module.config
    family = family_for(name, config.to_dict())
    info = ModelInfo(
        name=name,
        revision=revision,
        family=family.name,
        n_layers=config.num_hidden_layers,
        tuned_from=_origin(tuning) if tuning else None,
    )
    ours = _own_tokenizer(name, tokenizer, config)
    model = LanguageModel(module, family, ours, info, frozenset(tuning.seen if tuning else ()))
    _check_block_loop(model, module)
    return model


def load_without_weights(name: str, progress: Progress = silent) -> tuple[ModelSize, Tokenizer]:
    """A model's size and tokenizer. Its weights are not fetched."""
    folder = fetch_model(name, progress, weights=False).folder
    shape = read_size(name, folder / "config.json")
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        return shape, _own_tokenizer(name, tokenizer, shape.config)
    except Exception:  # each file format's reader raises its own kind
        check_undamaged(sorted(folder.iterdir()))
        raise CapError(f"Could not load the tokenizer of {name}. Get {folder} again.") from None


def _own_tokenizer(name: str, tokenizer: Any, config: Any) -> Tokenizer:
    return Tokenizer(
        tokenizer.backend_tokenizer,
        min(config.max_position_embeddings, MAX_TOKENS),
        config.bos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id,
        partial(chat_frame, name, tokenizer),
    )


def read_pretrained(
    files: ModelFiles, auto_class: Any, device: str, dtype: str, spread: Any = None
) -> tuple[PreTrainedModel, Any]:
    """A model and its fast tokenizer."""
    check_choice("dtype", dtype, DTYPES)
    target = choose_device(device)
    transformers.utils.logging.disable_progress_bar()
    transformers.utils.logging.set_verbosity_error()  # missing weights are checked below
    try:
        with LOADING:
            tokenizer = AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False)
            config = AutoConfig.from_pretrained(files.folder, trust_remote_code=False)
            module, loaded = auto_class.from_pretrained(
                files.folder,
                config=with_fused_activation(config),
                dtype=getattr(torch, dtype),
                trust_remote_code=False,
                output_loading_info=True,
                device_map=spread,
            )
        if not tokenizer.is_fast:
            raise ValueError("its tokenizer gives no character offsets")
        module = (module if spread else module.to(target)).eval().requires_grad_(False)
    except Exception as error:  # each file format's reader raises its own kind
        if is_out_of_memory(error):
            raise CapError(
                f"Memory ran out while loading {files.name}. Stop other programs, or try "
                "--dtype bfloat16, --device cpu or a smaller model."
            ) from None
        check_undamaged(sorted(files.folder.iterdir()))
        reason = (str(error).splitlines() or [type(error).__name__])[0]
        raise CapError(
            f"Could not load {files.name}: {reason}. Get the files in {files.folder} again, or "
            "choose another model."
        ) from None
    # Some encoders come without their pooler, whose output is never read here.
    if missing := sorted(key for key in loaded["missing_keys"] if not key.startswith("pooler.")):
        raise CapError(
            f"{files.name} lacks weights for {missing[0]}, which would be left random. "
            "Give a complete model."
        )
    return module, tokenizer


def with_fused_activation(config: Any) -> Any:
    if getattr(config, "activation_function", None) == "gelu_new":
        config.activation_function = "gelu_pytorch_tanh"  # the same formula in one kernel
    return config


def agree(logits: torch.Tensor, expected: torch.Tensor, dtypes: set[torch.dtype]) -> bool:
    """Whether two sets of logits differ by rounding alone, which grows with the largest."""
    share = 2e-4 if dtypes == {torch.float32} else 1e-1
    return bool((logits - expected).abs().max() <= share * expected.abs().max())


def _origin(tuning: Tuning) -> Origin:
    return Origin(
        name=tuning.original.name,
        revision=tuning.original.revision,
        source=tuning.settings.source,
        n_train=tuning.n_train,
        validation_losses=tuning.validation_losses or (),
        command=tuning.command,
    )


@torch.inference_mode()
def _check_block_loop(model: LanguageModel, module: PreTrainedModel) -> None:
    expected = module(input_ids=model.tensor(TRIAL_IDS)[None], use_cache=False).logits[0].float()
    *_, stream = model.streams(Packing([TRIAL_IDS]))
    if not agree(model.logits(stream), expected, {module.dtype}):
        raise CapError(
            f"Running {model.info.name} block by block does not give its own logits, so its "
            "results could not be trusted. Try float32, or another model."
        )
