"""The idea in one picture, and what the stored results say."""

from typing import Any

import streamlit as st

from cap_core.analysis.estimates import share_of
from cap_core.results.score_evaluation import PROBE, REAL, USE, score_evaluation
from cap_core.spec.probe import View

from .. import labels
from ..data import shipped, sweeps
from ..data.probes import ProbeResult, Scores
from ..parts.diagram import diagram
from ..parts.markup import Html, links, tag

_DIAGRAM_LAYER = 3


def show() -> None:
    st.title("Does a language model compose meaning?")
    st.html(
        tag(
            "p",
            "A model reads a word as several tokens, and a phrase as several words. If it builds "
            "them into one meaning, then from some layer on one vector should do for the whole. ",
            tag("b", "Constituent-Aware Pooling"),
            " tests this: it merges each word’s or phrase’s vectors at one layer, lets the model "
            "finish, and checks whether the answer survives.",
            cls="lead",
        )
    )
    example = sweeps.examples()["labrador"]
    st.html(diagram(example, _DIAGRAM_LAYER, "mean"))
    settings = example.settings
    live = labels.live_link(settings.task, settings.text, level="word", layer=_DIAGRAM_LAYER)
    st.html(links({"Take the five-minute tour": "tour", "Try it live, with your own words": live}))

    st.header("What GPT-2 does")
    findings = _findings(shipped.sweep("gpt2-idm"), shipped.sweep("gpt2-hp"))
    st.html(tag("div", findings, cls="findings"))
    st.caption(
        "Computed from the stored sweeps over WordNet, averaged over max, mean and sum pooling, "
        "with 95% intervals. The method is from Aljaafari, Carvalho and Freitas, "
        "*Interpreting token compositionality in LLMs: A robustness analysis*."
    )

    st.header("Can a phrase be built from its parts?")
    st.write(
        "A second test embeds a phrase and its two halves separately, and tries to predict the "
        "whole from the halves. An idiom should be hard to predict."
    )
    st.html(tag("div", _composition(shipped.probed("bert-probes")), cls="findings"))
    st.caption(
        "Computed with the affine probe (for BERT, on token averages), "
        "with 95% intervals. The method is from Liu and Neubig, *Are Representations Built from "
        "the Ground Up?*, and the ratings are NCTTI’s (Garcia and others)."
    )


def _composition(bert: ProbeResult) -> list[Html]:
    scores = Scores(bert, View("avg", bert.layers[-1]), "aff")
    row = next(bert.summary().query("representation == 'avg' and probe == 'aff'").itertuples())
    adjusted = scores.means("is_entity", "adjusted").loc[True]
    found = score_evaluation().found[REAL]
    best, paper = found[USE], found[PROBE]
    return [
        _card(
            "Built from its halves?",
            _figure(
                row.error_ratio, row.error_ratio_ci_low, row.error_ratio_ci_high, row.n_phrases
            ),
            "is BERT’s error in predicting a treebank phrase, where 0 is perfect and 1 is chance. "
            f"The right half gets {labels.percent(row.right_weight)} of the weight "
            f"({labels.interval(row.right_weight_ci_low, row.right_weight_ci_high)}).",
            "probes",
            "Compare the probes",
        ),
        _card(
            "Are named entities special?",
            _figure(adjusted["mean"], adjusted["ci_low"], adjusted["ci_high"], int(adjusted["n"])),
            "times the usual error for their length is what names, dates and amounts have in BERT. "
            "Most are short, and short phrases are harder to predict.",
            labels.link("types", view="entity", adjust="true"),
            "Browse phrase types",
        ),
        _card(
            "Do people agree?",
            _figure(best.rho, best.low, best.high, best.n),
            "is the correlation with people’s ratings of compounds, if each is scored by the "
            "sentences that it is used in. Predicting it from its halves reaches only "
            f"{labels.estimate(*paper[:3])}.",
            "score",
            "Score your own phrases",
        ),
    ]


def _figure(value: float, low: float, high: float, n: int) -> tuple[str, str]:
    shown, bounds = labels.estimate_parts(value, low, high)
    return shown, f"{bounds.strip('()')}, n = {n:,}"


def _share(share: float, low: float, high: float, n: int) -> tuple[str, str]:
    return labels.percent(share), f"{labels.interval(low, high)}, n = {n:,}"


def _findings(definitions: sweeps.StoredSweep, hypernyms: sweeps.StoredSweep) -> list[Html]:
    last = hypernyms.manifest.model.n_layers - 1
    words, phrases = (shipped.point(definitions, level, 0) for level in ("word", "phrase"))
    early, late = (shipped.point(hypernyms, "word", layer) for layer in (0, last))
    others = shipped.point(hypernyms, "word", 0, target_in_prompt=False)
    copied = share_of(hypernyms.items.loc[hypernyms.items["correct"], "target_in_prompt"])
    return [
        _card(
            "Words or phrases?",
            _estimate(words),
            "of right answers to a definition survive when its words are pooled at the first "
            f"layer, which shortens the prompt by {labels.percent(words.token_reduction, 0)}. "
            f"With its phrases pooled, {_inline(phrases)} do.",
            labels.link("curves", tasks="idm"),
        ),
        _card(
            "Early or late?",
            _estimate(early),
            "of right hypernyms (“… is a type of”) survive when words are pooled at the first "
            f"layer. At the last layer, {_inline(late)} do.",
            labels.link("curves", tasks="hp"),
        ),
        _card(
            "Composing or copying?",
            _share(*copied),
            "of those right hypernyms are already in the prompt, like “fight” in “knife_fight”, "
            "so pooling removes a token that could be copied. Of the other "
            f"{others.n_correct:,}, {_inline(others)} survive at the first layer.",
            labels.link("curves", tasks="hp", copied="no"),
        ),
    ]


def _estimate(point: Any) -> tuple[str, str]:
    return _share(point.grouped_accuracy, point.ci_low, point.ci_high, point.n_correct)


def _inline(point: Any) -> str:
    bounds = labels.interval(point.ci_low, point.ci_high)
    return f"{labels.percent(point.grouped_accuracy)} ({bounds})"


def _card(
    title: str, figure: tuple[str, str], text: str, href: str, action: str = "See the curves"
) -> Html:
    return tag(
        "section",
        tag("div", title, cls="heading"),
        tag("div", tag("b", figure[0]), tag("small", figure[1]), cls="figure"),
        tag("p", text),
        tag("a", f"{action} →", href=href),
    )
