"""How one answer fares when its prompt is pooled at every layer, by every protocol."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go

from cap_core.engine.reads import Score
from cap_core.figures import labels, style
from cap_core.pooling.live.questions import Reply
from cap_core.pooling.options import PAPER_PROTOCOLS


def chance(probability: float) -> str:
    """Two significant digits, as whole words are often improbable."""
    if probability < 1e-5:
        return "<0.001%"
    return ">99%" if probability >= 0.995 else f"{float(f'{100 * probability:.2g}'):g}%"


def described(score: Score) -> str:
    if score.foil_probability is None:
        begins = f", begins “{score.longer.strip()}”" if score.longer else ""
        return f"{chance(score.probability)}, rank {score.rank:,}{begins}"
    return f"{chance(score.probability)} against {chance(score.foil_probability)}"


def answer_figure(
    reply: Reply, scores: Mapping[str, Sequence[Score]], chosen_layer: int, chosen_protocol: str
) -> go.Figure:
    """The answer's probability, or its margin over a foil if it has one.

    A point's ``customdata`` is its protocol and its layer.
    """

    def height(score: Score) -> float:
        return score.probability if score.margin is None else score.margin

    figure = style.base_figure(height=340)
    layers = range(len(scores[chosen_protocol]))
    figure.add_scatter(
        x=[-0.5, len(layers) - 0.5],
        y=[height(reply.unpooled)] * 2,
        mode="lines",
        name="Unpooled",
        line={"color": style.NEUTRAL, "dash": "dash", "width": 1.5},
        hoverinfo="skip",
    )
    for protocol, own in scores.items():
        chosen, name = protocol == chosen_protocol, labels.PROTOCOLS[protocol]
        figure.add_scatter(
            x=list(layers),
            y=list(map(height, own)),
            name=name,
            mode="lines+markers",
            line={
                "color": style.PROTOCOL_COLOURS[protocol],
                "width": 3 if chosen else 1.5,
                "dash": "solid" if protocol in PAPER_PROTOCOLS else "dot",
            },
            marker={"symbol": style.PROTOCOL_MARKERS[protocol], "size": 8 if chosen else 6},
            unselected={"marker": {"opacity": 1}},
            zorder=int(chosen),
            customdata=[[protocol, layer] for layer in layers],
            hovertext=[
                f"<b>{name}, layer {layer}</b><br>{style.plain(described(score))}"
                for layer, score in enumerate(own)
            ],
            hoverinfo="text",
        )
    figure.add_shape(style.chosen_bar(chosen_layer))
    answer, foil = (f"“{style.plain(text.strip()[:24])}”" for text in (reply.answer, reply.foil))
    axis = {"title": f"Probability of {answer}", "tickformat": ".3~p"}
    if reply.foil:
        axis = {"title": f"Margin of {answer} over {foil} (nats)"}
    figure.update_layout(
        xaxis=style.layer_axis(len(layers)),
        yaxis={**axis, "rangemode": "tozero", "zeroline": bool(reply.foil)},
    )
    return figure
