"""The tour's slides. They draw on shipped results alone, so need no model, corpus or network."""

import math

import plotly.graph_objects as go
import streamlit as st

from cap_core.figures import labels, numbers
from cap_core.figures.controls import controls_drawing
from cap_core.figures.curve_data import curves_table
from cap_core.figures.curves import curves_figure
from cap_core.figures.panels import panels_figure
from cap_core.figures.people import correlation_figure
from cap_core.figures.probes import comparison_panel
from cap_core.figures.style import NEUTRAL
from cap_core.literalness.accuracy import FREQUENCY, NCTTI_SENTENCES, OURS, PROBE, accuracy
from cap_core.models.layers import View
from cap_core.pooling.analysis import controls
from cap_core.pooling.live.questions import LiveQuestion, Reply
from cap_core.pooling.options import AVERAGE
from cap_core.stats.estimates import share_of
from cap_core.text.segment import Segmenter

from ...data import comparisons, shipped
from ...data import sweeps as stored
from ...data.probes import Scores, sentence_examples
from ...data.replication import shipped_claims
from ...data.scored_sentence import with_scores
from ...widgets import commands
from ...widgets.chart import chart
from ...widgets.links import link, live_link
from ...widgets.markup import tag
from ...widgets.small_charts import Bar, bars, share_text
from ...widgets.verdicts import MARKS, squares, tally
from .inside_slides import INSIDE_SLIDES
from .slide import PICKED, Slide, lead, slide_form

_MIDDLE = 7
_HEIGHT = 380
_GPT2 = "gpt2, average of the protocols"


def _large(figure: go.Figure) -> go.Figure:
    axis = {"tickfont_size": 15, "title_font_size": 16, "title_standoff": 12}
    figure.update_layout(height=_HEIGHT, legend_font_size=15, margin_l=76)
    figure.update_traces(textfont_size=15, selector={"mode": "text"})
    return figure.update_xaxes(**axis).update_yaxes(**axis)


def _point_at(figure: go.Figure, x: float, y: float | str, text: str, dx: int, dy: int) -> None:
    """Labels the point that the slide's sentence cites. The label is ``dx`` and ``dy`` px away."""
    arrow = {"arrowhead": 2, "arrowcolor": NEUTRAL, "arrowwidth": 1.5, "standoff": 7}
    figure.add_annotation(x=x, y=y, text=f"<b>{text}</b>", font_size=18, ax=dx, ay=dy, **arrow)


def _word_replies(name: str) -> list[Reply]:
    """For a stored prompt of the page Live, by the layer at which its words are averaged."""
    example = stored.examples()[name]
    tokens, replies = example.tokens, dict(example.live.replies)
    spans = Segmenter("word").spans(tokens)
    return [
        replies[LiveQuestion(tokens.ids, tokens.mask, spans, layer, "mean")]
        for layer in range(example.model.n_layers)
    ]


def _one_prompt() -> None:
    tokens, replies = stored.examples()["eiffel-tower"].tokens, _word_replies("eiffel-tower")
    answer, said = replies[0].answer, [reply.pooled_words[0].text for reply in replies]
    safe = 1 + max(layer for layer, word in enumerate(said) if word != answer)
    lead(
        f"Average (“pool”) a word’s tokens in GPT-2, and “{answer.strip()}” survives ",
        tag("b", f"from layer {safe} on"),
        ".",
        PICKED,
    )
    pieces = tokens.pieces()
    words = [
        tag("mark", "·".join(pieces[start:end])) if end - start > 1 else tag("span", pieces[start])
        for start, end in Segmenter("word").spans(tokens)
    ]
    answers = [
        tag(
            "div",
            tag("small", f"Layer {layer}"),
            tag("b", word),
            cls="kept" if word == answer else "lost",
        )
        for layer, word in enumerate(said)
    ]
    prompt = tag("p", words, tag("span", "…"), cls="shown")
    st.html(tag("div", prompt, tag("div", answers, cls="answers"), cls="exhibit"))


def _many_prompts() -> None:
    curve = shipped.word_curve("gpt2-hp")
    first = shipped.at_layer_0(curve)
    lead(
        "Where a word is pooled at layer 0, ",
        *share_text(*first),
        " of right answers to “… is a type of” survive.",
    )
    title = labels.task_title(curve.task)
    figure = curves_figure([curve], slide_form(), measure="pooled_survival")
    _point_at(figure, 0, first.value, numbers.percent(first.value), 30, -60)
    chart(
        figure,
        curves_table([curve], "pooled_survival"),
        name=f"curves-{curve.task}",
        alt=f"{title}: the share of right answers that survive pooling, by layer",
        about=f"{_GPT2}, words pooled, without the answers that have nothing to pool",
        commands=commands.reporting([curve.sweep.entry]),
    )


def _copying() -> None:
    items = shipped.sweep("gpt2-hp").items
    copied = items.loc[items["correct"], "target_in_prompt"].astype(bool)
    lead("Pooling takes away the token to be copied.")
    example = stored.examples()["knife-fight"]
    answer = _word_replies("knife-fight")[0].answer
    before, _, after = example.tokens.text.partition(answer)
    prompt = tag("span", before, tag("mark", answer), after)
    rows = [
        Bar("Answer in the prompt", *share_of(copied)[:3], marked=True),
        Bar("Not in the prompt", *share_of(~copied)[:3]),
    ]
    drawn = bars(rows, ("0", f"all {len(copied):,} right answers"), shares=True)
    shown = tag("p", prompt, " → ", tag("mark", answer), cls="shown")
    st.html(tag("div", shown, drawn, cls="exhibit"))


def _control() -> None:
    curve = controls.SweepCurve(shipped.sweep("gpt2-hp-controls"), "word", AVERAGE)
    analysis = comparisons.analysis(curve, controls.find_controls(curve, []))
    rows = analysis.rows
    middle = rows[rows["layer"] == _MIDDLE].set_index("series")
    cited = middle.loc[[controls.CURVE, controls.LAST]]
    pooled, last = (
        share_text(row.survival, row.survival_ci_low, row.survival_ci_high, row.n)
        for row in cited.itertuples()
    )
    lead(
        f"At layer {_MIDDLE} (picked from the chart), ",
        *pooled,
        " of these mostly copied answers survive pooling, but ",
        *last,
        " if words keep their last token.",
    )
    figure = controls_drawing(analysis)._replace(title="").figure(slide_form())
    for share, dy in zip(cited["survival"], (-26, 40), strict=True):
        _point_at(figure, _MIDDLE, share, numbers.percent(share), 10, dy)
    chart(
        figure,
        rows,
        name="controls",
        alt="Right hypernyms that survive pooling, beside two controls",
        about=_GPT2,
        commands=commands.comparing(curve, []),
    )


def _halves() -> None:
    bert = shipped.probed("bert-probes")
    scores = Scores(bert, View("avg", bert.layers[-1]), "aff")
    lead("In BERT the idiom is hard to predict, but so is its literal twin.", PICKED)
    drawn = []
    for each in sentence_examples()[:2]:
        scored = next(with_scores(each.sentences, each.errors["bert-probes"], scores))
        node = next(node for node in scored.nodes if node.phrase.left == "spilled")
        left, right = (
            tag("span", half, cls="part") for half in (node.phrase.left, node.phrase.right)
        )
        place = tag("b", f"{node.place} percentile", tag("small", f" of {node.n_peers:,} like it"))
        rank = tag("div", tag("i", style=f"left:{node.percentile:.1%}"), cls="rank")
        drawn.append(tag("div", tag("p", left, " + ", right, place, cls="shown"), rank))
    ends = tag("div", tag("small", "hardest to predict"), tag("small", "easiest"), cls="ends")
    st.html(tag("div", drawn[0], tag("div", drawn[1], ends), cls="exhibit"))


def _probes() -> None:
    bert = shipped.probed("bert-probes")
    rows = bert.summary().query("representation == 'avg'")
    best = next(rows.query("probe == 'aff'").itertuples())
    error = numbers.estimate_parts(
        best.error_ratio, best.error_ratio_ci_low, best.error_ratio_ci_high
    )
    lead(
        "The best probe, affine, errs by ",
        tag("b", error[0]),
        tag("small", f" {error[1]}"),
        ", where 1 is chance.",
    )
    panel = comparison_panel(
        rows.assign(paper=None), bert.entry.label, "Token average", "error_ratio"
    )
    figure = panels_figure([panel], slide_form())
    _point_at(figure, best.error_ratio, labels.PROBES["aff"], error[0], -80, 0)
    alt = "The error of six ways of predicting a phrase from its halves"
    chart(
        figure,
        rows,
        name="probes",
        alt=alt,
        about="",
        commands=commands.reporting([bert.entry]),
    )


def _people() -> None:
    rows = accuracy().table()
    rows = rows[(rows["test"] == NCTTI_SENTENCES) & rows["method"].isin([OURS, PROBE, FREQUENCY])]
    columns = {"method": "name", "value": "spearman"}
    rows = rows.rename(columns=columns | {"low": "spearman_ci_low", "high": "spearman_ci_high"})
    rho = rows.set_index("name")["spearman"]
    said = {name: f"ρ = {value:.2f}".replace("-", "−") for name, value in rho.items()}
    lead(
        f"On {rows['n'].max():,} unseen compounds, our fitted score follows people at ",
        tag("b", said[OURS]),
        ", and the halves at ",
        tag("b", said[PROBE]),
        ".",
    )
    names = {OURS: "From the sentence · (ours, fitted)", PROBE: "From halves · (paper’s probe)"}
    drawn = rows.assign(name=rows["name"].replace(names), paper=None)
    figure = _large(correlation_figure(drawn, (math.nan,) * 3))
    for method in names:
        _point_at(figure, rho[method], rho.index.get_loc(method), said[method], 0, -36)
    chart(
        figure,
        rows,
        name="correlations",
        alt="Three scores’ correlation with people’s ratings",
        about=NCTTI_SENTENCES,
        commands=[commands.command("remake", only="phrase-score", out="results")],
    )


def _lessons() -> None:
    checked = shipped_claims()
    claims = (*checked.pooling, *checked.composition)
    lessons = (
        tag("li", "One vector can come to mean a whole phrase, though not every phrase."),
        tag("li", "Pooling can break an answer. Only a control says why."),
        tag("li", "A test of composition was mostly one of copying."),
        tag("li", "Prediction errors say little about idioms."),
        tag(
            "li",
            "Run it again. Of our checks of the two papers:",
            squares(sorted(claims, key=lambda claim: list(MARKS).index(claim.verdict))),
            tally(claims),
        ),
    )
    st.html(tag("ol", lessons, cls="lessons"))


SLIDES = (
    *INSIDE_SLIDES,
    Slide(
        "Averaged early, an answer breaks",
        _one_prompt,
        "Now we do the merging ourselves. Averaging a word’s vectors at one layer is "
        "*Constituent-Aware Pooling* (Aljaafari, Carvalho and Freitas), and each box is a run of "
        "its own. Pooling late does little harm: by then the last position has read the word. We "
        "picked this prompt because the layer matters for it. Many answers survive at every layer.",
        live_link(None, "The Eiffel Tower stands in the city of", level="word", layer=1),
    ),
    Slide(
        "So do thousands of other answers",
        _many_prompts,
        "The prompts come from WordNet, and only those count that GPT-2 gets right and that have a "
        "word of several tokens. The answer to “… is a type of” is a word’s *hypernym*. Answers to "
        "definitions mostly survive. The paper concludes that no layer joins tokens into "
        "one meaning. Ask: what else could explain this chart? One thing is that the pooled word "
        "starts at position 0, whose very large vector swamps an average.",
        link("curves", measure="pooled_survival"),
    ),
    Slide(
        "But most of those answers were copied",
        _copying,
        "WordNet is full of compounds whose second word is their hypernym. The few answers that "
        "were not copied break nearly as often, so copying is not the whole story.",
        link("curves", tasks="hp", copied="no"),
    ),
    Slide(
        "A control: keep a token, and mix nothing",
        _control,
        "This is a sample of the same answers. The random spans have the sizes of the words. "
        "Keeping the last token also removes as many vectors as pooling does. From the middle "
        "layers on it is harmless, so there the mixing does the damage. But the last token of a "
        "compound is usually the very word to be copied. For definitions this control does no "
        "better than pooling.",
        "controls",
    ),
    Slide(
        "Can a phrase be built from its halves?",
        _halves,
        "This is *local composition* (Liu and Neubig): give BERT a phrase and each half alone, and "
        "predict the whole from the halves. The percentile is among newspaper phrases of the same "
        "kind. These two were picked as examples and prove nothing, so the next slides count many.",
        "sentence",
    ),
    Slide(
        "For the most part, it can",
        _probes,
        "Each row is a *probe*, a way of combining the halves, scored on newspaper phrases that "
        "it was not fitted on. The affine one is a weighted sum plus a constant. The right half "
        "alone does far better than the left.",
        "probes",
    ),
    Slide(
        "Idioms show in the vectors, not in the halves",
        _people,
        "The ratings are NCTTI’s, by the annotators of Garcia and others. For our score, RoBERTa "
        "reads the sentence once, and a weighted sum of its vectors for the phrase says how "
        "literal that use is. The weights are fitted to people’s judgements, which the paper’s "
        "probe never sees. So the chart shows that the vectors hold the answer, and that errors "
        "of prediction do not bring it out. Each compound is scored by weights fitted without it. "
        "The score does less well on the more varied phrases of CHIP. The class can try their own "
        "phrases, or a paragraph, on the page *Score phrases*.",
        "people",
    ),
    Slide(
        "What to take away",
        _lessons,
        "All of this is about small models, GPT-2 and BERT among them, and about English. For "
        "questions, take a sentence from the class to the first screen.",
        "replication",
    ),
)
