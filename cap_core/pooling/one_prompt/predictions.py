"""What a model predicts for one prompt, unpooled and pooled. Nothing here imports torch."""

from dataclasses import dataclass

import pandas as pd

from cap_core.text.tokens import Span


@dataclass(frozen=True)
class Prediction:
    token_id: int
    token: str
    probability: float


@dataclass(frozen=True)
class Outcome:
    top: tuple[Prediction, ...]
    answer_probability: float
    answer_rank: int
    kl: float


@dataclass(frozen=True)
class Trace:
    spans: tuple[Span, ...]
    answer_id: int
    answer: str
    clean: Outcome
    pooled: dict[str, dict[int, Outcome]]
    """By protocol, then layer."""

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {
                "answer": self.answer,
                "protocol": protocol,
                "layer": layer,
                "probability": outcome.answer_probability,
                "rank": outcome.answer_rank,
                "kl": outcome.kl,
                "prediction": outcome.top[0].token,
                "unpooled_probability": self.clean.answer_probability,
            }
            for protocol, outcomes in self.pooled.items()
            for layer, outcome in outcomes.items()
        )
