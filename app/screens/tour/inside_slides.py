"""The tour's first slides: a model builds a phrase's meaning, and we watch."""

import pandas as pd
import streamlit as st

from cap_core.figures.findings import findings_drawing
from cap_core.inside.options import LIMITS
from cap_core.replication.finding_sentences import headline
from cap_core.replication.findings import about

from ...data import shipped
from ...data.replication import shipped_claims
from ...widgets.chart import chart
from ...widgets.commands import respelled
from ...widgets.diagram import Picture, diagram
from ...widgets.inside_charts import heads_chart
from ...widgets.links import link
from ...widgets.markup import tag
from ...widgets.readings import RULE, reading_rows
from .slide import PICKED, Slide, lead, slide_form

_IDIOM, _TWIN, _FAILURE, _NAME = "idiom", "literal-twin", "failure", "famous-name"


def _tree() -> None:
    example = shipped.tree_examples()[_IDIOM]
    lead("A token’s line ends when it is no longer needed. Watch the labels.", PICKED)
    diagram(Picture(example.merges, example.parse, example.last, example.settings.characters))


def _readings() -> None:
    examples = shipped.tree_examples()
    lead("We hand the model one vector from one layer, and ask what it means.", PICKED)
    rows = []
    for name in (_IDIOM, _TWIN, _FAILURE):
        settings = examples[name].settings
        meaning = examples[name].last[settings.characters[1]]
        rows.append((f"Last token of “{settings.phrase}”", meaning))
    idiom = examples[_IDIOM].settings
    rows.append((f"Mean of “{idiom.phrase}”", dict(examples[_IDIOM].mean)[idiom.characters]))
    limits = tag("small", f"{LIMITS['meaning']} {shipped.mean_in_general(idiom.model)}")
    st.html(tag("div", reading_rows(rows), limits, cls="exhibit wide"))


def _heads() -> None:
    example = shipped.tree_examples()[_NAME]
    heads = dict(example.heads)[example.settings.characters]
    lead(f"“{heads.prompt} …” We cut one head at a time.", PICKED)
    heads_chart(heads, slide_form()._replace(font_size=14))


def _brackets() -> None:
    findings = shipped_claims().findings
    drawn = about(findings, "brackets")
    lead(headline(findings, "brackets"))
    points = [{"model": each.model} | p.model_dump() for each in drawn for p in each.points]
    chart(
        findings_drawing(drawn).figure(slide_form()._replace(font_size=14, plot_height=230)),
        pd.DataFrame(points).dropna(axis="columns", how="all"),
        name="brackets",
        alt="The layer at which tokens merge, inside a word, inside a phrase and at its end",
        about="Merge layers in newspaper text, with 95% intervals",
        commands=[respelled(each.command, "", shipped=True) for each in drawn],
    )


INSIDE_SLIDES = (
    Slide(
        "A model joins tokens into phrases",
        _tree,
        "Each dot is a vector, and each layer rewrites them all. We hide one token from some layer "
        "on, and its line ends where that no longer changes what the model predicts. The parser’s "
        "tree is on the left, and filled dots are in both. Press *Play* again, or drag the layer’s "
        f"number. {LIMITS['merges']}",
        "./",
    ),
    Slide(
        "One vector can come to mean the phrase",
        _readings,
        "Only a phrase’s last token has seen all of it, so the first three rows read that token. "
        "The same word comes to mean two things, and the model misses that to chew the fat is to "
        "chat. The last row reads the mean of the tokens, which is what both papers study. Ask the "
        f"class for a phrase, and type it on the first screen. {RULE}",
        "./",
    ),
    Slide(
        "Some heads do the joining",
        _heads,
        "An attention head lets one token read others. Here all of the name but its last token is "
        "hidden from some layer on, so the answer depends on what was carried over before then. "
        f"{LIMITS['heads']}",
        link("./", text="The athlete Tiger Woods plays the sport of"),
    ),
    Slide(
        "Do its trees follow a linguist’s?",
        _brackets,
        "One sentence proves nothing, so this counts boundaries in the Penn Treebank’s newspaper "
        "text. The matched ones are pairs that agree in word class and frequency. The page "
        "*Replication* has three more such tests, and says what they mean for the papers.",
        link("replication", paper="inside"),
    ),
)
