"""The idea in one picture, and three findings from the stored results."""

import streamlit as st

from cap_core.results.score_evaluation import FREQUENCY, PROBE, REAL, USE, score_evaluation
from cap_core.spec.pooling import AVERAGE

from .. import labels
from ..data import shipped, sweeps
from ..parts.diagram import EXAMPLE, diagram
from ..parts.markup import Html, links, tag
from ..parts.small_charts import Bar, bars, share_text, survival_lines

_OPENS_ON_LAYER = 5
_METHOD = """
**The picture.** A model cuts text into *tokens* and holds a vector for each, drawn here as a dot.
Every layer revises these vectors, and the last one gives the next word. *Constituent-Aware Pooling*
(Aljaafari, Carvalho and Freitas) averages a word’s or a phrase’s vectors as they enter one layer,
and lets the model finish. Each row is a stored run of its own. We picked this prompt after seeing
its result, because its answer depends on the layer. Many answers survive at every layer.

**The answers** are to prompts from WordNet, and only those that GPT-2 gets right count. Each curve
is the average of max, mean and sum pooling. In a hypernym’s prompt the merged word comes first,
where one very large vector swamps the others, so see the controls before you cite it.

**The halves.** Following Liu and Neubig, we predict a newspaper phrase’s token average from those
of its halves. *Both* is the affine probe, a weighted sum plus a constant.

**The idioms** are NCTTI’s noun compounds, with the ratings of Garcia and others. The probe is the
one that did best in Liu and Neubig’s paper, and agreement is Spearman’s ρ. All intervals are 95%.
"""


def show() -> None:
    st.title("Can one vector stand for a whole word?", anchor=False)
    example = sweeps.examples()[EXAMPLE]
    lead = f"Pick a layer. {example.model.family} merges a word’s tokens there, then answers."
    st.html(tag("p", lead, tag("small", " This example was picked for showing."), cls="lead"))
    diagram(example, _OPENS_ON_LAYER, in_url=True)
    settings = example.settings
    live = labels.live_link(settings.task, settings.text, level="word", layer=_OPENS_ON_LAYER)
    st.html(links({"Try your own words": live, "Take the five-minute tour": "tour"}))
    st.html(tag("div", _survival(), _halves(), _idioms(), cls="findings"))
    st.expander("How this was measured").markdown(_METHOD)


def _survival() -> Html:
    hypernyms = shipped.sweep("gpt2-hp")
    curves = {}
    for sweep in (shipped.sweep("gpt2-idm"), hypernyms):
        rows = sweeps.summary(sweep)
        wanted = (rows["level"] == "word") & (rows["protocol"] == AVERAGE)
        curves[labels.task_title(sweep.entry.task)] = rows[wanted].sort_values("layer")
    first = shipped.point(hypernyms, "word", 0)
    return _card(
        "Early merging breaks some answers",
        survival_lines(curves, "The share of GPT-2’s right answers that survive, by layer"),
        [
            "Right answers to “… is a type of” are mostly copied from the prompt, and ",
            *share_text(first.grouped_accuracy, first.ci_low, first.ci_high, first.n_correct),
            " survive layer 0. Definitions have little to merge.",
        ],
        {"See the curves": labels.link("curves", tasks=["idm", "hp"], levels="word")},
    )


def _halves() -> Html:
    rows = shipped.probed("bert-probes").summary().query("representation == 'avg'")
    errors = rows.set_index("probe")[["error_ratio", "error_ratio_ci_low", "error_ratio_ci_high"]]
    names = {"w1": "Left half", "w2": "Right half", "aff": "Both"}
    drawn = [
        Bar(name, *errors.loc[probe])._replace(marked=probe == "aff")
        for probe, name in names.items()
    ]
    return _card(
        "A phrase mostly follows from its halves",
        bars(drawn, ("0: perfect", "1: chance")),
        [f"The error in predicting BERT’s vectors for {rows['n_phrases'].max():,} phrases."],
        {"Compare the probes": "probes"},
    )


def _idioms() -> Html:
    found = score_evaluation().found[REAL]
    names = {PROBE: "From its halves", FREQUENCY: "From word frequency", USE: "From its use"}
    drawn = [Bar(name, *found[method][:3], marked=method == USE) for method, name in names.items()]
    return _card(
        "Idioms show in their use",
        bars(drawn, ("0: unrelated", "1: same order")),
        [f"How well a phrase’s score follows people’s ratings of {found[USE].n:,} compounds."],
        {"Compare with people": "people"},
    )


def _card(title: str, chart: Html, text: list[str], link: dict[str, str]) -> Html:
    return tag("section", tag("h2", title), chart, tag("p", text), links(link))
