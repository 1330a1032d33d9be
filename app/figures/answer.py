"""One answer's probability, for pooling at every layer by every protocol."""

import plotly.graph_objects as go

from cap_core.pooling.outcomes import Trace
from cap_core.spec.pooling import PAPER_PROTOCOLS

from .. import labels
from . import style


def answer_figure(trace: Trace, chosen_layer: int, chosen_protocol: str) -> go.Figure:
    """A point's ``customdata`` is its protocol and its layer."""
    figure = style.base_figure(height=380)
    n_layers = len(trace.pooled[chosen_protocol])
    figure.add_scatter(
        x=[-0.5, n_layers - 0.5],
        y=[trace.clean.answer_probability] * 2,
        mode="lines",
        name="No pooling",
        line={"color": style.NEUTRAL, "dash": "dash", "width": 1.5},
        hoverinfo="skip",
    )
    for protocol, outcomes in trace.pooled.items():
        chosen = protocol == chosen_protocol
        figure.add_scatter(
            x=list(outcomes),
            y=[outcome.answer_probability for outcome in outcomes.values()],
            name=labels.PROTOCOLS[protocol],
            mode="lines+markers",
            line={
                "color": style.PROTOCOL_COLOURS[protocol],
                "width": 3 if chosen else 1.5,
                "dash": "solid" if protocol in PAPER_PROTOCOLS else "dot",
            },
            marker={"symbol": style.PROTOCOL_MARKERS[protocol], "size": 8 if chosen else 6},
            unselected={"marker": {"opacity": 1}},
            zorder=int(chosen),
            customdata=[[protocol, layer] for layer in outcomes],
            hovertext=[
                f"<b>{labels.PROTOCOLS[protocol]}, layer {layer}</b><br>"
                f"{outcome.answer_probability:.2%}, rank {outcome.answer_rank:,}<br>"
                f"top prediction “{style.plain(outcome.top[0].token)}”"
                for layer, outcome in outcomes.items()
            ],
            hoverinfo="text",
        )
    style.mark_chosen(figure, chosen_layer)
    figure.update_layout(
        xaxis=style.layer_axis(n_layers),
        yaxis={
            "title": f"Probability of “{style.plain(trace.answer)}”",
            "tickformat": ".3~p",
            "rangemode": "tozero",
        },
    )
    return figure
