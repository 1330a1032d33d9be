"""The options of fine-tuning."""

from typing import Literal

from pydantic import Field

from cap_core.spec.items import ItemSettings


class TuningSettings(ItemSettings):
    """The defaults are the paper's (its appendix B.3)."""

    COMMAND = "finetune"

    train_on: Literal["single-token", "all"] = "single-token"
    loss_on: Literal["answer", "text"] = "answer"
    epochs: int = Field(default=3, ge=1)
    learning_rate: float = Field(default=5e-5, gt=0, allow_inf_nan=False)
    batch_size: int = Field(default=16, ge=1)
    weight_decay: float = Field(default=0.01, ge=0, allow_inf_nan=False)
    lora_rank: int | None = Field(default=None, ge=1)
    dtype: Literal["float32", "bfloat16"] = "float32"
    seed: int = Field(default=0, ge=0, lt=2**32)
