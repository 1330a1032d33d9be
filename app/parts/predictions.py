"""The top predictions without and with pooling, side by side on one scale."""

from cap_core.pooling.outcomes import Outcome, Trace

from .. import labels
from ..figures.style import NEUTRAL, PROTOCOL_COLOURS
from .markup import Html, tag, token


def verdict(trace: Trace, layer: int, protocol: str) -> Html:
    before, after = trace.clean, trace.pooled[protocol][layer]
    answer = token(trace.answer)
    change = f"{before.answer_probability:.2%} → {after.answer_probability:.2%}"
    parts: list[str]
    if all(end - start == 1 for start, end in trace.spans):
        parts = [
            tag("b", "Nothing to pool. "),
            "Every span is one token: merge some, or try Phrases.",
        ]
    elif before.answer_rank > 1:
        ranks = f"{before.answer_rank:,} without pooling and {after.answer_rank:,} with it"
        parts = [tag("b", "Not the model’s answer. "), answer, f" ranks {ranks} ({change})."]
    elif after.answer_rank == 1:
        parts = [tag("b", "The answer survives. "), answer, f" stays on top ({change})."]
    else:
        fall = f" falls to rank {after.answer_rank:,} ({change})."
        parts = [tag("b", "The answer breaks. "), answer, fall]
    return tag("p", parts, cls="verdict", role="status")


def side_by_side(trace: Trace, layer: int, protocol: str) -> Html:
    pooled = trace.pooled[protocol][layer]
    scale = max(trace.clean.top[0].probability, pooled.top[0].probability)

    def column(title: str, outcome: Outcome, colour: str, cls: str) -> Html:
        rows = (
            tag(
                "li",
                token(p.token),
                tag("span", labels.percent(p.probability), cls="value"),
                tag("span", cls="bar", style=f"width:{p.probability / scale:.1%};color:{colour}"),
                cls="answer" if p.token_id == trace.answer_id else "",
            )
            for p in outcome.top
        )
        return tag("div", tag("div", title, cls="heading"), tag("ol", rows), cls=cls)

    title = f"{labels.PROTOCOLS[protocol]} at layer {layer}"
    return tag(
        "div",
        column("No pooling", trace.clean, NEUTRAL, "before"),
        column(title, pooled, PROTOCOL_COLOURS[protocol], "after"),
        cls="predictions",
    )
