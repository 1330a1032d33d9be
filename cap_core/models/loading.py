"""Load a model by hub name or folder."""

import os
from typing import Any

import transformers
from transformers import AutoConfig, AutoTokenizer, PreTrainedModel

from cap_core.base import settings
from cap_core.base.errors import CapError, is_out_of_memory
from cap_core.base.progress import Progress, silent
from cap_core.models.adopting import adopt
from cap_core.models.families import with_fused_activation
from cap_core.models.files import ModelFiles, check_undamaged, fetch_model
from cap_core.models.hardware import LOADING, choose_device, choose_dtype
from cap_core.models.kinds import AUTO_CLASSES
from cap_core.models.language_model import LanguageModel
from cap_core.models.provenance import read_tuning
from cap_core.models.sizes import ModelSize, device_map, fetch_to_fit, read_size
from cap_core.models.tokenizer import Tokenizer


def load_model(
    name: str | os.PathLike[str] | Any = settings.DEFAULT_MODEL,
    *,
    device: str = "auto",
    dtype: str = "float32",
    tokenizer: Any = None,
) -> LanguageModel:
    """Load a decoder, a masked model or T5, downloading it first if need be.

    Args:
        name: A Hugging Face hub name, or a folder written by ``save_pretrained``. Or a loaded
            Transformers model or TransformerLens bridge, which is left as it is. Its weights are
            shared where the device and dtype allow, and its hooks fire in every run.
        device: ``auto`` (CUDA, else MPS, else the CPU) or a torch device such as ``cuda:1``. With
            ``auto`` or ``cuda``, a model too large for one card is spread over all of them,
            and a loaded one that lies on cards in this dtype stays on those.
        dtype: The precision to run in, whatever the checkpoint's own.
        tokenizer: For a loaded model whose tokenizer cannot be found by its name.
    """
    if isinstance(name, LanguageModel):
        return name
    if isinstance(name, str | os.PathLike):
        return load_named(os.fspath(name), device, dtype)
    return adopt(name, tokenizer, choose_device(device), choose_dtype(dtype))


def load_named(
    name: str, device: str, dtype: str, progress: Progress = silent, copies: int = 1
) -> LanguageModel:
    """``copies`` says how many times its weights the job needs in memory."""
    target = choose_device(device)
    files = fetch_to_fit(name, progress, target, dtype, copies)
    tuning = read_tuning(files.folder)
    progress(f"Loading {name}", 0, None)
    check_undamaged([files.folder / "generation_config.json"])  # Transformers would pass it over
    size = read_size(name, files.folder / "config.json")
    spread = device_map(size, target, choose_dtype(dtype))
    module, tokenizer = read_pretrained(files, AUTO_CLASSES[size.kind], device, dtype, spread)
    revision = files.revision()
    if tuning and tuning.revision not in (None, revision):
        raise CapError(
            f"The files in {files.folder} are damaged or foreign: they are not those that were "
            f"saved after training. Make them again with: {tuning.command}"
        )
    return LanguageModel(module, tokenizer, files.name, revision, tuning)


def load_without_weights(name: str, progress: Progress = silent) -> tuple[ModelSize, Tokenizer]:
    """A model's size and tokenizer. Its weights are not fetched."""
    folder = fetch_model(name, progress, weights=False).folder
    size = read_size(name, folder / "config.json")
    try:
        tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        return size, Tokenizer(name, tokenizer, size.config, size.kind)
    except CapError:
        raise
    except Exception:  # each file format's reader raises its own kind
        check_undamaged(sorted(folder.iterdir()))
        raise CapError(f"Could not load the tokenizer of {name}. Get {folder} again.") from None


def read_pretrained(
    files: ModelFiles, auto_class: Any, device: str, dtype: str, spread: Any = None
) -> tuple[PreTrainedModel, Any]:
    """A model and its fast tokenizer."""
    precision, target = choose_dtype(dtype), choose_device(device)
    transformers.utils.logging.disable_progress_bar()
    transformers.utils.logging.set_verbosity_error()  # missing weights are checked below
    try:
        with LOADING:
            tokenizer = AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False)
            config = AutoConfig.from_pretrained(files.folder, trust_remote_code=False)
            module, loaded = auto_class.from_pretrained(
                files.folder,
                config=with_fused_activation(config),
                dtype=precision,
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
                f"Memory ran out while loading {files.name}. Stop other programs, or use a "
                "smaller model. Or try --dtype bfloat16 or --device cpu."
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
