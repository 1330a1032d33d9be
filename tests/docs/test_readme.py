"""The README repeats only figures from the page of findings, whose own are tested."""

import re

from manual import PAGES

FIGURE = re.compile(r"\d+\.\d+%?")


def test_the_readmes_figures_are_among_the_findings():
    section = PAGES["README.md"].partition("(docs/findings.md)")[2].partition("\n## ")[0]
    repeated = set(FIGURE.findall(section))
    assert repeated
    assert repeated <= set(FIGURE.findall(PAGES["docs/findings.md"]))
