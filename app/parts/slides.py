"""The tour's slides. They draw on shipped results alone, so need no model, corpus or network."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import plotly.graph_objects as go
import streamlit as st

from cap_core.analysis import controls
from cap_core.analysis.estimates import share_of
from cap_core.replication.claims import HINDSIGHT
from cap_core.results.score_evaluation import FREQUENCY, PROBE, REAL, USE, score_evaluation
from cap_core.spec.pooling import AVERAGE
from cap_core.spec.probe import View

from .. import labels
from ..data import comparisons, shipped
from ..data import sweeps as stored
from ..data.curves import curves_of, curves_table
from ..data.probes import Scores, sentence_examples
from ..data.replication import shipped_claims
from ..data.scored_sentence import with_scores
from ..figures.answer import answer_figure
from ..figures.controls import controls_figure
from ..figures.curves import curves_figure
from ..figures.people import correlation_figure
from ..figures.probes import comparison_figure
from . import commands
from .chart import chart, grid
from .diagram import diagram, word_trace
from .markup import tag
from .scored_tree import scored_trees

_EARLY, _MIDDLE = 3, 7
_HEIGHT = 380
_GPT2 = "gpt2, average of the protocols"


class Slide(NamedTuple):
    title: str
    draw: Callable[[], None]
    notes: str
    """Markdown, for the speaker."""
    link: str
    """The page on which to look closer."""


def _lead(*parts: str) -> None:
    st.html(tag("p", parts, cls="lead"))


def _large(figure: go.Figure) -> go.Figure:
    axis = {"tickfont_size": 15, "title_font_size": 16}
    figure.update_layout(height=_HEIGHT, legend_font_size=15)
    return figure.update_xaxes(**axis).update_yaxes(**axis)


def _share(share: float, low: float, high: float, n: int) -> list[str]:
    bounds = tag("small", f" ({labels.interval(low, high)}, n = {n:,.0f})")
    return [tag("b", labels.percent(share)), bounds]


def _pieces() -> None:
    _lead(
        "GPT-2 reads “labrador” as two tokens. If it joins them into one meaning, one vector "
        f"should do for both. So average the two at layer {_EARLY}: what will it answer?"
    )
    st.html(diagram(stored.examples()["labrador"], _EARLY, "mean", reveal=False))


def _one_prompt() -> None:
    example = stored.examples()["labrador"]
    trace = word_trace(example)
    trace = replace(trace, pooled={"mean": trace.pooled["mean"]})
    pooled = trace.pooled["mean"]
    safe = 1 + max(layer for layer, outcome in pooled.items() if outcome.answer_rank > 1)
    _lead(
        f"It answers “{pooled[_EARLY].top[0].token}”, and “{trace.answer}” falls to ",
        tag("b", f"rank {pooled[_EARLY].answer_rank:,}"),
        f". It stays on top only if the word is pooled at layer {safe} or later.",
    )
    chart(
        _large(answer_figure(trace, _EARLY, "mean")),
        trace.table,
        name="answer",
        alt="The answer’s probability for pooling at each layer",
        about=f"gpt2: {example.tokens.text}",
        commands=[commands.command("cap", example.settings.text, task="hp", trace=True)],
    )


def _many_prompts() -> None:
    sweeps = shipped.sweep("gpt2-hp"), shipped.sweep("gpt2-idm")
    point = shipped.point(sweeps[0], "word", 0)
    _lead(
        "With words pooled at the first layer, ",
        *_share(point.grouped_accuracy, point.ci_low, point.ci_high, point.n_correct),
        " of right hypernyms, the answers to “… is a type of”, survive. Answers to definitions "
        "withstand that, but not the pooling of whole phrases.",
    )
    for cell, sweep in zip(grid(2), sweeps, strict=True):
        curves = [c for c in curves_of(sweep) if c.protocol == AVERAGE]
        title = labels.task_title(sweep.entry.task)
        with cell:
            chart(
                _large(curves_figure(curves, title=title, paper=False)),
                curves_table(curves),
                name=f"curves-{sweep.entry.task}",
                alt=f"{title}: the share of right answers that survive pooling, by layer",
                about=_GPT2,
                commands=commands.reporting([sweep.entry]),
            )


def _copying() -> None:
    items = shipped.sweep("gpt2-hp").items
    _lead(
        *_share(*share_of(items.loc[items["correct"], "target_in_prompt"])),
        " of the right hypernyms are already in the prompt, like “fight” here. Pooling the word "
        "takes away the token to be copied.",
    )
    st.html(diagram(stored.examples()["knife-fight"], _EARLY, "mean"))


def _control() -> None:
    curve = controls.SweepCurve(shipped.sweep("gpt2-hp-controls"), "word", AVERAGE)
    rows = comparisons.compare(curve, list(controls.find_controls(curve, []).items()), None)
    middle = rows[rows["layer"] == _MIDDLE].set_index("series")
    pooled, last = (
        _share(*middle.loc[series, ["survival", "survival_ci_low", "survival_ci_high", "n"]])
        for series in (controls.CURVE, controls.LAST)
    )
    _lead(
        f"In a sample of these mostly copied answers, at layer {_MIDDLE} (picked from the chart), ",
        *pooled,
        " survive pooling, but ",
        *last,
        " survive if each word keeps only its last token.",
    )
    names = {name: name.capitalize() for name in rows["series"]} | {controls.CURVE: "Words pooled"}
    names[controls.RANDOM] = "Random spans pooled"
    n_layers = curve.sweep.manifest.model.n_layers
    chart(
        _large(controls_figure(rows, names, AVERAGE, "Hypernyms", n_layers)),
        rows,
        name="controls",
        alt="Right hypernyms that survive pooling, beside two controls",
        about=_GPT2,
        commands=commands.comparing(curve, []),
    )


def _halves() -> None:
    bert = shipped.probed("bert-probes")
    scores = Scores(bert, View("avg", bert.layers[-1]), "aff")
    idiom, literal = (
        next(with_scores(each.sentences, each.errors["bert-probes"], scores, shade_by_score=False))
        for each in sentence_examples()[:2]
    )
    low, twin = (
        next(node.place for node in scored.nodes if node.phrase.left == "spilled")
        for scored in (idiom, literal)
    )
    _lead(
        "Give BERT a phrase and each half alone, and predict the whole from the halves. Among "
        "phrases like it, the idiom is hard to predict (",
        tag("b", f"{low} percentile"),
        f"). But so is “spilled the coffee on the carpet” ({twin}).",
    )
    scored_trees([idiom], str(scores), commands.making(bert.entry))


def _probes() -> None:
    bert = shipped.probed("bert-probes")
    rows = bert.summary().query("representation == 'avg'")
    best = next(rows.query("probe == 'aff'").itertuples())
    _lead(
        "An error ratio of 0 is perfect, and 1 is chance. A weighted sum of the halves plus a "
        "constant, the affine probe, reaches ",
        tag(
            "b",
            labels.estimate(best.error_ratio, best.error_ratio_ci_low, best.error_ratio_ci_high),
        ),
        ".",
    )
    figure = comparison_figure(rows.assign(paper=None), "BERT", "Token average", "error_ratio")
    alt = "The error of six ways of predicting a phrase from its halves"
    chart(
        _large(figure),
        rows,
        name="probes",
        alt=alt,
        about="",
        commands=commands.reporting([bert.entry]),
    )


def _people() -> None:
    rows = score_evaluation().table()
    rows = rows[(rows["test"] == REAL) & rows["name"].isin([USE, PROBE, FREQUENCY])]
    rho = rows.set_index("name")["spearman"]
    _lead(
        f"People rated {rows['n'].max():,} compounds from idiomatic to literal. Predicting each "
        "from its halves follows them at ",
        tag("b", f"ρ = {rho[PROBE]:.2f}".replace("-", "−")),
        ". Comparing its words with the sentences that it is used in reaches ",
        tag("b", f"ρ = {rho[USE]:.2f}"),
        ".",
    )
    chart(
        _large(correlation_figure(rows.assign(paper=None), (math.nan,) * 3)),
        rows,
        name="correlations",
        alt="Three scores’ correlation with people’s ratings",
        about=REAL,
        commands=["python -m benchmarks.score_search"],
    )


def _lessons() -> None:
    checked = shipped_claims()
    claims = (*checked.pooling, *checked.composition)
    verdicts = [claim.verdict for claim in claims]
    hanging = sum(claim.verdict == "holds" and HINDSIGHT in claim.note for claim in claims)
    lessons = {
        "Averaging a word’s tokens can break an answer. ": "But it takes a control to say why.",
        "Look at the items behind a number. ": "A test of composition was mostly one of copying.",
        "Predictable is not human. ": "Phrases can be built from their halves, yet the misses "
        "say little about which are idioms.",
        "Run it again. ": f"Of {len(verdicts) - verdicts.count('not run')} checks of the two "
        f"papers’ claims, {verdicts.count('holds')} hold here, {hanging} of them only by a "
        "choice made after seeing the result.",
    }
    items = (tag("li", tag("b", lesson), why) for lesson, why in lessons.items())
    st.html(tag("ol", items, cls="lessons"))


_LABRADOR = labels.live_link("hp", "labrador", level="word")

SLIDES = (
    Slide(
        "A model reads a word in pieces",
        _pieces,
        "Each box is a vector, and each layer rewrites them all. Merging a word’s vectors at one "
        "layer is *Constituent-Aware Pooling* (Aljaafari, Carvalho and Freitas). Take a show of "
        "hands before you go on: will it still say “dog”?",
        _LABRADOR,
    ),
    Slide(
        "Pooled early, the answer breaks",
        _one_prompt,
        "Each point is a run of its own, pooled at that layer. The dashed line is the model left "
        "alone. Pooling late does little harm: by then the last position has read the word.",
        _LABRADOR,
    ),
    Slide(
        "So do thousands of other answers",
        _many_prompts,
        "The prompts come from WordNet, and only those that GPT-2 gets right are counted. Most "
        "words of a definition are one token, so pooling them changes little. The paper concludes "
        "that no layer joins tokens into one meaning. Ask: what else could explain the left chart?",
        "curves",
    ),
    Slide(
        "But most of those answers were copied",
        _copying,
        "WordNet is full of compounds whose second word is their hypernym. The few answers that "
        "were not copied break nearly as often, so copying is not the whole story.",
        labels.link("curves", tasks="hp", copied="no"),
    ),
    Slide(
        "A control: keep a token, and mix nothing",
        _control,
        "The random spans have the sizes of the words. Keeping the last token also removes as many "
        "vectors as pooling does. From the middle layers on it is harmless, so there the mixing "
        "does the damage. But the last token of a compound is usually the very word to be copied. "
        "For definitions this control does no better than pooling.",
        "controls",
    ),
    Slide(
        "A second test: can a phrase be built from its halves?",
        _halves,
        "This is *local composition* (Liu and Neubig). Each bar is a phrase over its words: S is a "
        "sentence, and NP, VP and PP are noun, verb and prepositional phrases. A score of 1 is a "
        "perfect prediction. These sentences were picked as examples and prove nothing, so the "
        "next slides count many.",
        "sentence",
    ),
    Slide(
        "For the most part, it can",
        _probes,
        "Each row is a way of combining the halves, scored on newspaper phrases that it was not "
        "fitted on. The right half alone does far better than the left.",
        "probes",
    ),
    Slide(
        "Idioms show in their use, not in their halves",
        _people,
        "The ratings are NCTTI’s, by the annotators of Garcia and others. Our score is measured on "
        "compounds that played no part in choosing it. It does less well on the more varied "
        "phrases of CHIP. The class can try their own on the page *Score phrases*.",
        "people",
    ),
    Slide(
        "What to take away",
        _lessons,
        "All of this is about small models, GPT-2 and BERT among them, and about English. For "
        "questions, take a word from the class to the page *Live*.",
        "replication",
    ),
)
