"""The findings under the first screen's picture, each a card with a small chart."""

from cap_core.figures import labels, numbers
from cap_core.literalness.accuracy import FREQUENCY, NCTTI_SENTENCES, OURS, PROBE, accuracy
from cap_core.replication.finding_sentences import PAPERS_CLAIM, conclusions

from ...data import shipped
from ...data.cache import cached
from ...data.replication import shipped_claims
from ...widgets.links import link
from ...widgets.markup import Html, links, tag
from ...widgets.small_charts import Bar, bars, share_text, survival_lines

_METHOD = """
**The answers.** *Constituent-Aware Pooling* (Aljaafari, Carvalho and Freitas) merges a word’s
vectors as they enter one layer, and lets the model finish. The prompts come from WordNet. Only
those count that GPT-2 gets right and that have a word of several tokens. The paper also counts the
others as survivors, {idle_definitions:,} of them among the definitions.
Each curve is the average of max, mean and sum pooling.
The prompts are the paper’s, in which a merged word may come first, where one very
large vector swamps the others. With a start token in that place, {started} hypernyms survive
layer 0.

**The halves.** Following Liu and Neubig, we predict a newspaper phrase’s token average from those
of its halves. *Both* is the affine probe, a weighted sum plus a constant.

**The idioms** are NCTTI’s noun compounds, with the ratings of Garcia and others. *From its halves*
is the probe that did best in Liu and Neubig’s paper. *From its sentence* is our score: RoBERTa
reads the sentence, and a weighted sum of its vectors for the phrase says how literal that use is.
Unlike the other two, it is fitted to people’s judgements, so each compound is scored by weights
that were fitted without it. Agreement is Spearman’s ρ. All intervals are 95%.
"""


@cached()
def cards() -> Html:
    return tag("div", _inside(), _survival(), _halves(), _idioms(), cls="findings")


@cached()
def method() -> str:
    started = shipped.at_layer_0(shipped.word_curve("gpt2-hp-start-token"))
    return _METHOD.format(
        idle_definitions=shipped.word_curve("gpt2-idm").n_nothing_pooled,
        started=f"{numbers.share(*started[:3])} of a sample of {started.n:,}",
    )


def _inside() -> Html:
    points = [tag("li", title) for title, _ in conclusions(shipped_claims().findings)]
    claim = tag("p", PAPERS_CLAIM, " Our tests on small models find:")
    title = tag("h2", "Does a layer build a phrase’s meaning?")
    onward = links(
        {"See the four tests, with their intervals": link("replication", paper="inside")}
    )
    return tag("section", title, claim, tag("ul", points), onward, cls="wide")


def _survival() -> Html:
    definitions, hypernyms = shipped.word_curve("gpt2-idm"), shipped.word_curve("gpt2-hp")
    curves = {labels.task_title(curve.task): curve.points for curve in (definitions, hypernyms)}
    onward = link("curves", tasks=["idm", "hp"], levels="word", measure="pooled_survival")
    return _card(
        "Early merging breaks some answers",
        survival_lines(curves, "The share of GPT-2’s right answers that survive, by layer"),
        [
            "Where there is a word to merge, ",
            *share_text(*shipped.at_layer_0(definitions)),
            " of right answers to definitions survive layer 0, and ",
            *share_text(*shipped.at_layer_0(hypernyms)),
            " of those to “… is a type of”, which are mostly copied from the prompt.",
        ],
        {"See the curves": onward},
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
    names = {PROBE: "From its halves", FREQUENCY: "From word frequency", OURS: "From its sentence"}
    found = {method: accuracy().result(NCTTI_SENTENCES, method) for method in names}
    drawn = [
        Bar(names[method], result.value, result.low, result.high, marked=method == OURS)
        for method, result in found.items()
    ]
    return _card(
        "A model’s vectors can tell an idiom",
        bars(drawn, ("0: unrelated", "1: same order")),
        [
            f"How well a score follows people’s ratings of {found[OURS].n:,} compounds. Only the "
            "last is fitted to ratings, of other phrases."
        ],
        {"Compare with people": "people"},
    )


def _card(title: str, chart: Html, text: list[str], onward: dict[str, str]) -> Html:
    return tag("section", tag("h2", title), chart, tag("p", text), links(onward))
