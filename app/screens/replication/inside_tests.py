"""Our four tests of what is inside a span: for each a sentence, a chart, its limits and numbers."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from cap_core.figures.findings import findings_drawing
from cap_core.inside.findings.manifest import QUESTIONS
from cap_core.replication.finding_sentences import LIMITS, PAPERS_CLAIM, conclusions, headline
from cap_core.replication.findings import Check, Finding, about, checks, points_table

from ...widgets.chart import chart
from ...widgets.markup import Html, bounds_of, table, tag
from ...widgets.screen import chart_form

_CLASSES = {"yes": "holds", "no": "differs", "unclear": "not-run"}


def show_findings(findings: Sequence[Finding], source: str, unfolded: bool) -> None:
    for question, title in QUESTIONS.items():
        answered = about(findings, question)
        if not answered:
            continue
        st.subheader(title, anchor=False)
        st.html(tag("p", headline(findings, question)))
        drawing = findings_drawing(answered)
        chart(
            drawing.figure(chart_form()),
            partial(points_table, answered),
            name=question,
            alt=drawing.caption,
            about=f"{title} {drawing.caption} From the {source}.",
            commands=[finding.command for finding in answered],
        )
        st.caption(f"{drawing.caption}\n\n**Limits.** {LIMITS[question]}")
        with st.expander("Every test of this question", expanded=unfolded):
            st.html(_checks_table(checks(answered)))
    st.subheader("What does this mean for the paper’s claim?", anchor=False)
    points = (tag("li", tag("b", title), f" {text}") for title, text in conclusions(findings))
    st.html(tag("div", tag("p", PAPERS_CLAIM), tag("ul", points)))
    st.caption(
        "The samples, measures and rules were fixed before these runs, except where "
        "`docs/method/inside-tests.md` marks a change. A test says yes or no only if its whole 95% "
        "interval does, and none is corrected for the number of tests."
    )


def _checks_table(found: Sequence[Check]) -> Html:
    rows = []
    for check in found:
        estimates = (
            tag(
                "div",
                tag("small", f"{each.what}: "),
                tag("b", each.parts()[0]),
                " ",
                tag("small", bounds_of(each)),
            )
            for each in check.figures
        )
        answer = tag("span", check.answer.capitalize(), cls=f"outcome {_CLASSES[check.answer]}")
        rows.append([check.statement, check.model, tag("div", estimates), answer])
    return table(["Statement", "Model", "Estimate (95% interval)", "Answer"], rows, "lined claims")
