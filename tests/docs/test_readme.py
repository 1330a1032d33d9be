"""The README's findings are what the shipped results give."""

import re

import pytest
from manual import PAGES, ROOT

import cap_core
from cap_core.literalness import accuracy as tests
from cap_core.replication.tables import read_replication
from cap_core.results.catalog import SHIPPED

README = " ".join(PAGES["README.md"].split())
CHECKED = read_replication()
FIGURES = {c.ours.what: c.ours.value for c in reversed((*CHECKED.pooling, *CHECKED.composition))}


def missing(*texts):
    return [text for text in texts if text not in README]


def test_the_findings_on_pooling():
    copied = cap_core.report(SHIPPED / "gpt2-hp", by="target_in_prompt").groupby("target_in_prompt")
    right = copied["n_correct"].first()
    definitions = cap_core.read_result(SHIPPED / "gpt2-idm").query("level == 'word'")
    first = definitions.query("layer == 0")
    pooled = first[first["length_before"] > first["length_after"]]
    n_pooled, n_right = pooled["item"].nunique(), first["item"].nunique()
    assert not missing(
        f"from its definition, {pooled['correct'].mean():.0%} of its right answers survive",
        f"the {n_pooled} whose prompts have a word of several tokens",
        f"the other {n_right - n_pooled} have nothing to pool",
        "under 1% survive",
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
    found = {
        each.test: each.value for each in tests.accuracy().results if each.method == tests.OURS
    }
    assert not missing(
        f"{found[tests.SEMEVAL]:.0%} of the time for noun compounds, and {found[tests.EPIE]:.0%}",
        f"CHIP's ratings at {found[tests.CHIP]:.2f}",
        f"in their sentences at {found[tests.NCTTI_SENTENCES]:.2f}",
        f"single words at {found[tests.WORDS]:.2f}",
        f"its F1 is {found[tests.FINDING]:.2f}",
    )
    method = PAGES["docs/method/literalness.md"].replace("−", "-")
    spelled = (f"{r.value:.2f} ({r.low:.2f} to {r.high:.2f})" for r in tests.accuracy().results)
    assert [text for text in spelled if text not in method] == []


def test_the_ceiling_is_chips(chip, cli):
    [ceiling] = re.findall(r"ceiling ρ = (\S+)", cli("chip", "--probes", "add")[1])
    assert not missing(f"One person's correlation with the others is {float(ceiling):.2f}")


def test_the_first_screen_has_the_command_that_ci_runs():
    assert "python3 run.py test" in (ROOT / ".ci" / "run").read_text(encoding="utf-8")
    assert "python3 run.py test" in PAGES["README.md"].partition("![")[0]
