"""The idea in one picture: a stored example run twice, once with its words pooled."""

from collections.abc import Sequence

from cap_core.pooling.outcomes import Outcome, Trace
from cap_core.results.examples import PromptExample
from cap_core.text.segment import Segmenter
from cap_core.text.tokens import Span

from .. import labels
from .markup import Html, tag, token


def word_trace(example: PromptExample) -> Trace:
    spans = Segmenter("word").spans(example.tokens)
    return next(trace for trace in example.traces if trace.spans == spans)


def diagram(example: PromptExample, layer: int, protocol: str, *, reveal: bool = True) -> Html:
    """Without ``reveal``, the pooled answer is left for a class to guess."""
    trace = word_trace(example)
    spans = trace.spans
    pieces = example.tokens.pieces()
    singles = [(index, index + 1) for index in range(len(pieces))]
    last = example.model.n_layers - 1

    def cells(groups: Sequence[Span], cls: str) -> list[Html]:
        return [
            tag(
                "div",
                "".join(pieces[start:end]).strip(),
                cls=f"{cls} pooled" if end - start > 1 else cls,
                style=f"grid-column:span {end - start}",
            )
            for start, end in groups
        ]

    def panel(title: str, middle: Sequence[Span], outcome: Outcome | None) -> Html:
        answer: list[str] = [token("?")]
        if outcome:
            best = outcome.top[0]
            answer = [token(best.token), f" ({labels.percent(best.probability)})"]
        return tag(
            "div",
            tag("div", title, cls="heading"),
            tag(
                "div",
                cells(singles, "cell"),
                tag("div", f"↓  layers 0 to {layer - 1}", cls="blocks"),
                cells(middle, "cell"),
                tag("div", f"↓  layers {layer} to {last}", cls="blocks"),
                cls="stack",
                style=f"grid-template-columns:repeat({len(pieces)},auto)",
            ),
            tag("div", f"{len(middle)} vectors, and the answer is ", answer, cls="said"),
        )

    return tag(
        "div",
        panel("The model as it is", singles, trace.clean),
        panel(
            f"With each word pooled at layer {layer}",
            spans,
            trace.pooled[protocol][layer] if reveal else None,
        ),
        cls="diagram",
    )
