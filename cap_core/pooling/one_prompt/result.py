"""What ``cap`` returns, and how it draws itself in a notebook."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from html import escape
from typing import Any

import pandas as pd
from torch import Tensor

from cap_core.text.tokens import Span


@dataclass(frozen=True)
class Prediction:
    token_id: int
    token: str
    probability: float


@dataclass(frozen=True)
class AnswerScore:
    token_ids: tuple[int, ...]
    clean_log_probability: float
    pooled_log_probability: float


@dataclass(frozen=True, eq=False)
class States:
    """Entry n of ``clean`` and ``pooled`` is ``[token, width]`` entering block n.

    The last entry leaves the last block. Before its layer, the pooled run is the clean one.
    """

    clean: tuple[Tensor, ...] = field(repr=False)
    pooled: tuple[Tensor, ...] = field(repr=False)
    clean_logits: Tensor = field(repr=False)
    pooled_logits: Tensor = field(repr=False)
    lens: Callable[[int | str], pd.DataFrame] = field(repr=False)
    """From a span's number or its words to the tokens that it predicts at each layer."""


@dataclass(frozen=True)
class CapResult:
    tokens: tuple[str, ...]
    spans: tuple[Span, ...]
    """``[start, end)`` token ranges that tile the prompt."""
    clean: tuple[Prediction, ...]
    pooled: tuple[Prediction, ...]
    answer: AnswerScore | None = None
    clean_text: str | None = None
    pooled_text: str | None = None
    states: States | None = None
    notes: tuple[str, ...] | None = None
    """What a reader should know of the run, such as that a start token was put first."""

    def as_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    def more(self) -> list[tuple[str, str, str]]:
        """What was asked for beside the predictions: its name, and its clean and pooled value."""
        rows = []
        if answer := self.answer:
            clean, pooled = answer.clean_log_probability, answer.pooled_log_probability
            rows.append(("Log-probability of the answer", f"{clean:.3f}", f"{pooled:.3f}"))
        if self.clean_text is not None:
            rows.append(("Greedy text", repr(self.clean_text), repr(self.pooled_text)))
        return rows

    def _repr_html_(self) -> str:
        chips = "".join(_chip(self.tokens[start:end]) for start, end in self.spans)
        rows = [_row("th", ["", "Unpooled", "Pooled"])]
        for rank, (clean, pooled) in enumerate(zip(self.clean, self.pooled, strict=True), 1):
            rows.append(_row("td", [str(rank), _bar(clean), _bar(pooled)]))
        rows += [_row("td", [escape(cell) for cell in cells]) for cells in self.more()]
        count = f"{len(self.tokens)} tokens → {len(self.spans)} spans"
        body = f"<p>{chips} {count}</p><table>{''.join(rows)}</table>"
        body += "".join(f"<p>{escape(text)}</p>" for text in self.notes or ())
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'  # so that $ stays text


def _chip(tokens: tuple[str, ...]) -> str:
    style = (
        "display:inline-block;white-space:pre;font-family:monospace;margin:2px;padding:1px 4px;"
        "border-radius:4px;border:1px solid #8886;"
    )
    if len(tokens) > 1:
        style += "background:#3b82f633"
    return f'<span style="{style}">{escape("|".join(tokens))}</span>'


def _row(tag: str, cells: list[str]) -> str:
    tagged = "".join(f'<{tag} style="text-align:left">{cell}</{tag}>' for cell in cells)
    return f"<tr>{tagged}</tr>"


def _bar(prediction: Prediction) -> str:
    share = f"{prediction.probability:.1%}"
    fill = f"background:linear-gradient(to right,#3b82f655 {share},transparent {share})"
    text = f"<code>{escape(repr(prediction.token))}</code> {share}"
    return f'<div style="min-width:14em;{fill}">{text}</div>'
