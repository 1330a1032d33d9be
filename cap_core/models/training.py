"""Fine-tune with Transformers' Trainer, from its last whole checkpoint."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from transformers import (
    AutoTokenizer,
    PreTrainedModel,
    PrinterCallback,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)
from transformers.pytorch_utils import Conv1D
from transformers.trainer_pt_utils import LengthGroupedSampler

from cap_core.errors import CapError
from cap_core.progress import Progress
from cap_core.results.tuning import TuningSettings

CHECKPOINT_STEPS = 200
_IGNORED = -100


@dataclass(frozen=True)
class Example:
    ids: tuple[int, ...]
    n_learned: int
    """The loss is taken on this many tokens at the end."""


class _Sampler(LengthGroupedSampler):
    """Batches of like length, which halve the padding of definitions.

    Transformers' own draws on the global generator, so a resumed epoch would get another order.
    """

    def __init__(self, examples: Sequence[Example], settings: TuningSettings) -> None:
        super().__init__(settings.batch_size, lengths=[len(example.ids) for example in examples])
        self._seed = settings.seed
        self.set_epoch(0)

    def set_epoch(self, epoch: int) -> None:
        self.generator = torch.Generator().manual_seed(self._seed + epoch)


def check_lora() -> None:
    try:
        import peft  # noqa: F401
    except ImportError:
        raise CapError(
            'LoRA needs the package peft. In the project\'s folder, run: pip install ".[lora]"'
        ) from None


def train(
    module: PreTrainedModel,
    tokenizer_folder: Path,
    examples: Sequence[Example],
    validation: Sequence[Example],
    settings: TuningSettings,
    out: Path,
    progress: Progress,
) -> tuple[float, ...]:
    """Change ``module``, save it whole into ``out``, and return each epoch's validation loss."""
    on_cpu = module.device.type == "cpu"
    arguments = TrainingArguments(
        output_dir=str(checkpoints(out)),
        num_train_epochs=settings.epochs,
        learning_rate=settings.learning_rate,
        weight_decay=settings.weight_decay,
        per_device_train_batch_size=settings.batch_size,
        per_device_eval_batch_size=settings.batch_size,
        eval_strategy="epoch",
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
    arguments._n_gpu = min(arguments.n_gpu, 1)  # each further GPU would multiply the batch size

    class Resumable(Trainer):
        def _get_train_sampler(self, train_dataset: Any = None) -> _Sampler:
            return _Sampler(examples, settings)

    class Reporter(TrainerCallback):
        def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            progress(f"Fine-tuning into {out.name}", state.global_step, state.max_steps)

    torch.manual_seed(settings.seed)
    model: Any = _with_lora(module, settings) if settings.lora_rank else module.requires_grad_(True)
    trainer = Resumable(
        model,
        arguments,
        collate,
        _dataset(examples),
        _dataset(validation),
        callbacks=[Reporter()],
    )
    trainer.remove_callback(PrinterCallback)
    trainer.train(resume_from_checkpoint=_last_checkpoint(out))
    losses = [entry["eval_loss"] for entry in trainer.state.log_history if "eval_loss" in entry]
    (model.merge_and_unload() if settings.lora_rank else model).save_pretrained(out)
    AutoTokenizer.from_pretrained(tokenizer_folder, trust_remote_code=False).save_pretrained(out)
    return tuple(losses)


def collate(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Pad on the left, so that the output head is needed only at the last few positions."""
    width = max(len(row["input_ids"]) for row in rows)
    ids = torch.tensor([[0] * (width - len(r["input_ids"])) + r["input_ids"] for r in rows])
    from_end = torch.arange(width, 0, -1)
    real = from_end <= torch.tensor([[len(row["input_ids"])] for row in rows])
    learned = from_end <= torch.tensor([[row["n_learned"]] for row in rows])
    kept = max(row["n_learned"] for row in rows) + 1
    return {
        "input_ids": ids,
        "attention_mask": real.long(),
        "position_ids": (real.cumsum(1) - 1).clamp(min=0),
        "labels": ids.masked_fill(~learned, _IGNORED)[:, -kept:],
        "logits_to_keep": kept,
    }


def checkpoints(out: Path) -> Path:
    return out / ".checkpoints"


def _dataset(examples: Sequence[Example]) -> Any:
    return [{"input_ids": list(e.ids), "n_learned": e.n_learned} for e in examples]


def _last_checkpoint(out: Path) -> str | None:
    """The Trainer writes its state last, so a checkpoint without a whole one was cut short."""
    found = checkpoints(out).glob("checkpoint-*")
    for folder in sorted(found, key=lambda path: -int(path.name.rpartition("-")[2])):
        state = folder / "trainer_state.json"
        if state.exists() and state.read_bytes().endswith((b"\n}\n", b"\n}\r\n")):
            return str(folder)
        shutil.rmtree(folder)
    return None


def _with_lora(module: PreTrainedModel, settings: TuningSettings) -> Any:
    from peft import LoraConfig, get_peft_model

    rank = settings.lora_rank or 0
    transposed = any(isinstance(part, Conv1D) for part in module.modules())
    config = LoraConfig(
        task_type="CAUSAL_LM",
        r=rank,
        lora_alpha=2 * rank,
        target_modules="all-linear",
        fan_in_fan_out=transposed,
    )
    return get_peft_model(module, config)
