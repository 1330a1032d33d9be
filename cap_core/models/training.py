"""Fine-tune with Transformers' Trainer, from its last whole checkpoint."""

import math
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader
from transformers import (
    AutoTokenizer,
    Conv1D,
    PreTrainedModel,
    PrinterCallback,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)
from transformers.trainer_pt_utils import LengthGroupedSampler
from transformers.utils.import_utils import is_torch_bf16_gpu_available

from cap_core.base.errors import CapError, is_out_of_memory
from cap_core.base.notices import warn
from cap_core.base.progress import Progress
from cap_core.models.arithmetic import exact_arithmetic
from cap_core.models.files import is_damaged
from cap_core.models.tuning_options import TuningSettings

CHECKPOINT_STEPS = 200
_IGNORED = -100
_HOPELESS_LOSS = 100
"""In nats a token. Guessing blindly among a million tokens costs 14."""
_TRAINER_FILES = ("trainer_state.json", "optimizer.pt", "scheduler.pt", "rng_state.pth")


class Diverged(CapError):
    def __init__(self, loss: float, step: int, settings: TuningSettings) -> None:
        remark = "" if math.isfinite(loss) else ", which is not finite"
        super().__init__(
            f"Training diverged: at step {step:,} the loss is {loss:.3g}{remark}. "
            "No model was saved. "
            f"Lower --learning-rate from {settings.learning_rate:g}; the default is 5e-5."
        )


@dataclass(frozen=True)
class TrainingText:
    ids: tuple[int, ...]
    n_learned: int
    """The loss is taken on this many tokens at the end."""


class _Sampler(LengthGroupedSampler):
    """Batches of like length, which halve the padding of definitions.

    Transformers' own draws on the global generator, so a resumed epoch would get another order.
    """

    def __init__(self, examples: Sequence[TrainingText], settings: TuningSettings) -> None:
        super().__init__(settings.batch_size, lengths=[len(example.ids) for example in examples])
        self._seed = settings.seed
        self.set_epoch(0)

    def set_epoch(self, epoch: int) -> None:
        self.generator = torch.Generator().manual_seed(self._seed + epoch)


class _OneDevice(TrainingArguments):
    """Trains on one GPU, as each further one would multiply the batch size."""

    @property
    def n_gpu(self) -> int:
        return min(int(super().n_gpu), 1)


def check_lora() -> None:
    try:
        import peft  # noqa: F401
    except ImportError:
        raise CapError(
            'LoRA needs the package peft. In the project\'s folder, run: pip install ".[lora]"'
        ) from None


@exact_arithmetic()
def train(
    module: PreTrainedModel,
    tokenizer_folder: Path,
    examples: Sequence[TrainingText],
    validation: Sequence[TrainingText],
    settings: TuningSettings,
    out: Path,
    progress: Progress,
) -> tuple[float, ...]:
    """Change ``module``, save it whole into ``out``, and return each epoch's validation loss."""
    bfloat16, on_cpu = settings.dtype == "bfloat16", module.device.type == "cpu"
    if bfloat16 and not on_cpu and not is_torch_bf16_gpu_available():
        raise CapError("This GPU cannot train in bfloat16. Use --dtype float32.")
    arguments = _OneDevice(
        output_dir=str(checkpoints(out)),
        num_train_epochs=settings.epochs,
        learning_rate=settings.learning_rate,
        weight_decay=settings.weight_decay,
        per_device_train_batch_size=settings.batch_size,
        per_device_eval_batch_size=settings.batch_size,
        bf16=bfloat16,
        # By "epoch", a checkpoint at an epoch's last step would lack that epoch's loss.
        eval_strategy="steps",
        eval_steps=math.ceil(len(examples) / settings.batch_size),
        prediction_loss_only=True,
        save_steps=CHECKPOINT_STEPS,
        save_total_limit=1,
        logging_strategy="no",
        seed=settings.seed,
        use_cpu=on_cpu,
        dataloader_pin_memory=module.device.type == "cuda",
        remove_unused_columns=False,
        label_names=["labels"],
        disable_tqdm=True,
        report_to="none",
    )

    class Resumable(Trainer):
        def get_train_dataloader(self) -> Any:
            sampler = _Sampler(examples, settings)
            dataset: Any = self.train_dataset
            rows = DataLoader(dataset, settings.batch_size, sampler=sampler, collate_fn=collate)
            return self.accelerator.prepare(rows)

        def training_step(self, *arguments: Any, **options: Any) -> torch.Tensor:
            loss = super().training_step(*arguments, **options)
            if not loss.isfinite():
                raise Diverged(float(loss), self.state.global_step + 1, settings)
            return loss

    class Reporter(TrainerCallback):
        def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            progress(f"Fine-tuning into {out.name}", state.global_step, state.max_steps)

        def on_evaluate(self, args: Any, state: Any, control: Any, **told: Any) -> None:
            if not (loss := told["metrics"]["eval_loss"]) < _HOPELESS_LOSS:
                raise Diverged(loss, state.global_step, settings)

    torch.manual_seed(settings.seed)
    rank = settings.lora_rank
    model: Any = _with_lora(module, rank) if rank else module.requires_grad_(True)
    trainer = Resumable(model, arguments, collate, examples, validation, callbacks=[Reporter()])
    trainer.remove_callback(PrinterCallback)
    trained = False
    try:
        trainer.train(resume_from_checkpoint=_last_checkpoint(out))
        trained = True
        # Added to weights in bfloat16, most of what the adapters learned would be rounded away.
        whole = model.cpu().float().merge_and_unload() if rank else model
        whole.save_pretrained(out)
        tokenizer = AutoTokenizer.from_pretrained(tokenizer_folder, trust_remote_code=False)
        tokenizer.save_pretrained(out)
    except Exception as error:  # each file format's writer raises its own kind
        if is_out_of_memory(error):
            raise CapError(
                "Memory ran out while training. Stop other programs and run the command again, or "
                "try a smaller --batch-size, or --lora-rank 16, in a new folder."
            ) from None
        if isinstance(error, CapError) or not (trained or trainer.control.should_save):
            raise
        raise CapError(
            f"Could not write to {out} ({' '.join(str(error).split())}). Free some disk space, "
            "then run the same command to resume."
        ) from None
    return tuple(entry["eval_loss"] for entry in trainer.state.log_history if "eval_loss" in entry)


def collate(rows: Sequence[TrainingText]) -> dict[str, Any]:
    """Pad on the left, so that the output head is needed only at the last few positions."""
    width = max(len(row.ids) for row in rows)
    ids = torch.tensor([(0,) * (width - len(row.ids)) + row.ids for row in rows])
    from_end = torch.arange(width, 0, -1)
    real = from_end <= torch.tensor([[len(row.ids)] for row in rows])
    learned = from_end <= torch.tensor([[row.n_learned] for row in rows])
    kept = max(row.n_learned for row in rows) + 1
    return {
        "input_ids": ids,
        "attention_mask": real.long(),
        "position_ids": (real.cumsum(1) - 1).clamp(min=0),
        "labels": ids.masked_fill(~learned, _IGNORED)[:, -kept:],
        "logits_to_keep": kept,
    }


def checkpoints(out: Path) -> Path:
    return out / ".checkpoints"


def _last_checkpoint(out: Path) -> str | None:
    """The newest whole checkpoint. From a partial one, the Trainer might quietly restart Adam."""
    found = checkpoints(out).glob("checkpoint-*")
    for folder in sorted(found, key=lambda path: -int(path.name.rpartition("-")[2])):
        weights = next(folder.glob("*.safetensors"), folder / "model.safetensors")
        files = {weights, *folder.iterdir(), *(folder / name for name in _TRAINER_FILES)}
        if not (bad := [file for file in sorted(files) if not file.exists() or is_damaged(file)]):
            return str(folder)
        warn(f"{bad[0]} is missing or cut short, so training goes on from before that checkpoint.")
        shutil.rmtree(folder)
    return None


def _with_lora(module: PreTrainedModel, rank: int) -> Any:
    from peft import LoraConfig, get_peft_model

    transposed = any(isinstance(part, Conv1D) for part in module.modules())
    config = LoraConfig(
        task_type="CAUSAL_LM",
        r=rank,
        lora_alpha=2 * rank,
        target_modules="all-linear",
        fan_in_fan_out=transposed,
    )
    return get_peft_model(module, config)
