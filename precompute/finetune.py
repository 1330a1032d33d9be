"""The ``finetune`` command."""

import shlex
from pathlib import Path
from typing import Annotated

from typer import Option

from cap_core.base.settings import PROGRAM, models_folder
from cap_core.models.tuning_options import TuningSettings

from . import options
from .terminal import resumable, say, show_progress


@options.with_settings
def finetune(
    settings: TuningSettings,
    device: options.Device = "auto",
    out: Annotated[
        Path | None, Option(help="The model's folder. By default under CAP_HOME/models.")
    ] = None,
) -> None:
    """Fine-tune a model on 20% of a task's prompts. Run it again to resume."""
    out = out or models_folder() / settings.folder_name()
    with resumable(), show_progress() as progress:
        from cap_core.pooling.finetuning import run_tuning

        tuning = run_tuning(settings, out, device, progress)
    losses = ", ".join(f"{loss:.3f}" for loss in tuning.validation_losses or ())
    say(
        f"Trained on {tuning.n_train:,} items. Loss on {tuning.n_validation:,} others after each "
        f"epoch: {losses}.\n`{PROGRAM} sweep --model {shlex.quote(str(out))} …` scores it on the "
        "remaining prompts."
    )
    print(out)
