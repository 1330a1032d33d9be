"""The charts of a phrase's meaning and of its heads, with their downloads."""

from collections.abc import Sequence

import pandas as pd

from cap_core.figures.forms import Form
from cap_core.figures.inside import heads_figure, meaning_figure
from cap_core.inside.results import Heads, Meaning

from .chart import chart
from .commands import command


def meaning_chart(meanings: Sequence[Meaning], form: Form) -> None:
    first = meanings[0]
    table = pd.DataFrame(
        {"protocol": meaning.protocol, "layer": reading.layer, "reading": reading.trusted_text}
        for meaning in meanings
        for reading in meaning.layers
    )
    chart(
        meaning_figure(*meanings, form=form),
        table,
        name="meaning",
        alt="What the phrase reads as at each layer, by its last token and by its mean",
        about=_about(first),
        commands=[
            command(
                "meaning",
                first.prompt,
                span=_typed(first),
                protocol=each.protocol,
                model=first.model,
            )
            for each in meanings
        ],
    )


def heads_chart(heads: Heads, form: Form) -> None:
    rows = [{"part": "head"} | head.model_dump() for head in heads.heads]
    rows += [{"part": "mlp"} | mlp.model_dump() for mlp in heads.mlps]
    line = command(
        "heads",
        heads.prompt,
        model=heads.model,
        span=_typed(heads),
        answer=heads.answer,
        layer=heads.layer,
    )
    chart(
        heads_figure(heads, form),
        pd.DataFrame(rows).astype({"head": "Int64"}),
        name="heads",
        alt="How much cutting each head and MLP changes the answer",
        about=f"{_about(heads)} Answer: “{heads.answer}”. Hidden from layer {heads.layer}.",
        commands=[line],
    )


def _about(result: Meaning | Heads) -> str:
    return f"{result.model}. “{result.span}” in “{result.prompt}”."


def _typed(result: Meaning | Heads) -> str:
    """The span for a command: its words, or its characters if those words come twice."""
    is_unique = result.prompt.count(result.span) == 1
    return result.span if is_unique else "{}:{}".format(*result.characters)
