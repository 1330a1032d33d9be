"""The ``finetune`` command."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from cap_core.base.settings import DEFAULT_MODEL, PROGRAM, models_folder
from cap_core.spec.finetune import TuningSettings

from . import options
from .terminal import resumable, say, show_progress


def finetune(
    model: options.Model = DEFAULT_MODEL,
    task: options.Task = None,
    items: options.Items = None,
    columns: options.Columns = None,
    joint: options.Joint = "auto",
    train_on: Annotated[
        str, Option(help="single-token items, or all of them, as the paper does.")
    ] = "single-token",
    loss_on: Annotated[str, Option(help="The answer's tokens, or the whole text.")] = "answer",
    epochs: Annotated[int, Option(help="Passes over the training items.")] = 3,
    learning_rate: Annotated[float, Option(help="At the start of training.")] = 5e-5,
    batch_size: Annotated[int, Option(help="Items in a training step.")] = 16,
    weight_decay: Annotated[float, Option(help="AdamW's weight decay.")] = 0.01,
    lora_rank: Annotated[
        int | None, Option(help="Train LoRA adapters of this rank, and merge them when done.")
    ] = None,
    template: options.Template = None,
    underscores: options.Underscores = "kept",
    start_token: options.StartToken = "tokenizer",
    chat_template: options.ChatTemplate = False,
    seed: Annotated[int, Option(help="Seeds the split and the training.")] = 0,
    device: options.Device = "auto",
    dtype: Annotated[
        str, Option(help="float32, or bfloat16 for the arithmetic alone.")
    ] = "float32",
    out: Annotated[
        Path | None, Option(help="The model's folder. By default under CAP_HOME/models.")
    ] = None,
) -> None:
    """Fine-tune a model on 20% of a task's prompts. Run it again to resume."""
    settings = TuningSettings.checked(**options.settings_among(locals(), TuningSettings))
    out = out or models_folder() / settings.folder_name()
    with resumable(), show_progress() as progress:
        from cap_core.jobs.finetune import run_tuning

        tuning = run_tuning(settings, out, device, progress)
    losses = ", ".join(f"{loss:.3f}" for loss in tuning.validation_losses or ())
    say(
        f"Trained on {tuning.n_train:,} items. Loss on {tuning.n_validation:,} others after each "
        f"epoch: {losses}.\n`{PROGRAM} sweep --model {shlex.quote(str(out))} …` scores it on the "
        "remaining prompts."
    )
    print(out)
