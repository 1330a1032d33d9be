"""The options of fine-tuning."""

from typing import Annotated

from pydantic import Field, FiniteFloat

from cap_core.spec.items import ItemSettings
from cap_core.spec.options import Option


class TuningSettings(ItemSettings):
    """The defaults are the paper's (its appendix B.3)."""

    COMMAND = "finetune"

    train_on: Annotated[
        str, Option("Which items to train on. The paper takes all.", ("single-token", "all"))
    ] = "single-token"
    loss_on: Annotated[
        str, Option("Learn the target's tokens, or the whole text.", ("answer", "text"))
    ] = "answer"
    epochs: Annotated[int, Option("Passes over the training items.", least=1)] = 3
    learning_rate: Annotated[FiniteFloat, Option("At the start of training."), Field(gt=0)] = 5e-5
    batch_size: Annotated[int, Option("Items in a training step.", least=1)] = 16
    weight_decay: Annotated[FiniteFloat, Option("AdamW's weight decay.", least=0)] = 0.01
    lora_rank: Annotated[
        int | None, Option("Train LoRA adapters of this rank, and merge them when done.", least=1)
    ] = None
    dtype: Annotated[
        str, Option("The precision of the arithmetic alone.", ("float32", "bfloat16"))
    ] = "float32"
    seed: Annotated[int, Option("Seeds the split and the training.", least=0), Field(lt=2**32)] = 0
