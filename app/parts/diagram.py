"""The idea in one picture: a stored example run twice, once with its words pooled."""

from collections.abc import Sequence

from cap_core.results.trace import Example, Outcome
from cap_core.text.segment import Segmenter
from cap_core.text.tokens import Span

from .. import labels
from .markup import Html, tag, token


def diagram(example: Example, layer: int, protocol: str) -> Html:
    spans = Segmenter("word").spans(example.tokens)
    trace = next(trace for trace in example.traces if trace.spans == spans)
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

    def panel(title: str, middle: Sequence[Span], outcome: Outcome) -> Html:
        best = outcome.top[0]
        said = [f"{len(middle)} vectors, and the answer is ", token(best.token)]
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
            tag("div", said, f" ({labels.percent(best.probability)})", cls="said"),
        )

    return tag(
        "div",
        panel("The model as it is", singles, trace.clean),
        panel(f"With each word pooled at layer {layer}", spans, trace.pooled[protocol][layer]),
        cls="diagram",
    )
