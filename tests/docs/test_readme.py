"""The README's findings are what the shipped results give."""

import re

import pytest
from manual import PAGES, ROOT

import cap_core
from cap_core.replication.tables import read_replication
from cap_core.results.catalog import SHIPPED
from cap_core.results.score_evaluation import CHIP, NCTTI, REAL, USE, score_evaluation

README = " ".join(PAGES["README.md"].split())
CHECKED = read_replication()
FIGURES = {c.ours.what: c.ours.value for c in reversed((*CHECKED.pooling, *CHECKED.composition))}


def missing(*texts):
    return [text for text in texts if text not in README]


def test_the_findings_on_pooling():
    copied = cap_core.report(SHIPPED / "gpt2-hp", by="target_in_prompt").groupby("target_in_prompt")
    right = copied["n_correct"].first()
    definitions = cap_core.read_result(SHIPPED / "gpt2-idm").query("level == 'word'")
    untouched = (definitions["length_before"] == definitions["length_after"]).mean()
    assert not missing(
        f"keeps {1 - FIGURES['Drop, definitions']:.0%} of its right answers when it names a word",
        "It keeps under 1% when it names a word's category",
        f"in {untouched:.0%} of those that it gets right, every word is one token",
        f"In {right[True] / right.sum():.0%} of the right answers about categories",
    )
    assert FIGURES["Drop, hypernyms"] > 0.99


def test_the_layer_that_was_picked_is_marked():
    controls = cap_core.report(SHIPPED / "gpt2-hp-controls").query("level == 'word'")
    kept = controls.pivot(index="layer", columns="protocol", values="grouped_accuracy")
    layer = (kept["last"] - kept["average"]).idxmax()
    assert not missing(
        f"At layer {layer} (of 0 to {kept.index.max()}), {kept['last'][layer]:.0%} of these",
        f"last token, and {kept['average'][layer]:.0%} if we merge",
        f"We picked layer {layer} after seeing the curve, and the gap is widest there",
    )


def test_the_findings_on_composition():
    run = {what: value for what, value in FIGURES.items() if value is not None}
    tried = {what: rho for what, rho in run.items() if what.startswith("ρ with CHIP's ratings")}
    best = max(tried, key=tried.get)
    assert (len(tried), best) == (6, "ρ with CHIP's ratings, RoBERTa cls")
    assert not missing(
        "four times closer to the real phrase than to a random one",
        f"RoBERTa predicts a phrase has a rank correlation of {tried[best]:.2f}",
        "That is the best of six tried",
    )
    assert FIGURES["Error ratio (1 is chance), BERT avg"] == pytest.approx(1 / 4, abs=0.02)


def test_the_findings_on_use():
    found = score_evaluation().found
    assert not missing(
        f"CHIP's ratings at {found[CHIP][USE].rho:.2f}",
        f"noun compounds, at {found[REAL][USE].rho:.2f}** in their own sentences",
        f"and at {found[NCTTI][USE].rho:.2f} without them",
    )
    method = PAGES["docs/method/literalness.md"]
    figures = [each for methods in found.values() for each in methods.values()]
    spelled = ("{:.2f} ({:.2f} to {:.2f})".format(*each).replace("-", "−") for each in figures)
    assert [text for text in spelled if text not in method] == []


def test_the_ceiling_is_chips(chip, cli):
    [ceiling] = re.findall(r"ceiling ρ = (\S+)", cli("chip", "--probes", "add")[1])
    assert not missing(f"One person's correlation with the others is {float(ceiling):.2f}")


def test_the_first_screen_has_the_command_that_ci_runs():
    assert "python3 run.py test" in (ROOT / ".ci" / "run").read_text(encoding="utf-8")
    assert "python3 run.py test" in PAGES["README.md"].partition("![")[0]
