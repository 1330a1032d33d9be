"""The options of fine-tuning."""

from typing import Annotated

from pydantic import Field, FiniteFloat

from cap_core.base.options import option
from cap_core.corpora.item_options import ItemSettings


class TuningSettings(ItemSettings):
    """The defaults are the paper's (its appendix B.3)."""

    COMMAND = "finetune"

    start_token: str = option(
        "tokenizer",
        "Whether a start-of-text token comes first. By default the tokenizer decides.",
        ("tokenizer", "on", "off"),
    )
    train_on: str = option(
        "all",
        "Which targets to train on. With --task the default is single-token, though the paper "
        "takes all.",
        ("single-token", "all"),
        for_task="single-token",
    )
    loss_on: str = option(
        "answer", "Learn the target's tokens, or the whole text.", ("answer", "text")
    )
    epochs: int = option(3, "Passes over the training items.", least=1)
    learning_rate: Annotated[FiniteFloat, Field(gt=0)] = option(5e-5, "At the start of training.")
    batch_size: int = option(16, "Items in a training step.", least=1)
    weight_decay: FiniteFloat = option(0.01, "AdamW's weight decay.", least=0)
    lora_rank: int | None = option(
        None, "Train LoRA adapters of this rank, and merge them when done.", least=1
    )
    dtype: str = option(
        "float32", "The precision of the arithmetic alone.", ("float32", "bfloat16")
    )
    seed: Annotated[int, Field(lt=2**32)] = option(0, "Seeds the split and the training.", least=0)
