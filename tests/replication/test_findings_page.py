"""Every figure in docs/findings.md is one that the shipped results give, with its n."""

import re
from collections import Counter

import pytest
from manual import PAGES

import cap_core
from cap_core.literalness.accuracy import accuracy
from cap_core.replication.tables import read_replication
from cap_core.results.catalog import SHIPPED

PAGE = PAGES["docs/findings.md"].replace("−", "-")
CHECKED = read_replication()
CLAIMS = (*CHECKED.pooling, *CHECKED.composition)
NUMBER = r"[-+]?\d+\.\d+"
ESTIMATE = re.compile(rf"({NUMBER})(%|\s+points)?\s+\(({NUMBER})\s+to\s+({NUMBER})\)")
REPORTED = {
    "gpt2-idm": ("pooled_survival", "n_pooled"),
    "gpt2-hp-controls": ("pooled_survival", "n_pooled"),
    "gpt2-blimp": ("pooled_survival", "n_pooled"),
    "gpt2-text": ("log_probability_change", "n_windows"),
    "smollm2-135m-text": ("log_probability_change", "n_windows"),
}


def stored_estimates():
    """Each as its value, the ends of its interval, and n."""
    points = [point for finding in CHECKED.findings for point in finding.points]
    for each in (*(claim.ours for claim in CLAIMS), *CHECKED.copying, *points, *accuracy().results):
        if each.low is not None:
            yield each.value, each.low, each.high, each.n
    for name, (measure, n) in REPORTED.items():
        columns = [measure, f"{measure}_ci_low", f"{measure}_ci_high", n]
        yield from cap_core.report(SHIPPED / name)[columns].itertuples(index=False)


def rounds_to(value, shown):
    return abs(value - float(shown)) <= 0.5001 * 10 ** -len(shown.partition(".")[2])


@pytest.mark.filterwarnings("ignore::cap_core.base.notices.CapWarning")
def test_each_estimate_is_a_stored_one_and_stands_with_its_n():
    stored, unknown = list(stored_estimates()), []
    for passage in re.split(r"\n(?=[\n|-])", PAGE):  # a paragraph, a bullet or a table's row
        counts = {int(count.replace(",", "")) for count in re.findall(r"\d[\d,]*", passage)}
        for value, in_percent, low, high in ESTIMATE.findall(passage):
            scale = 100 if in_percent else 1
            if not any(
                n in counts and all(map(rounds_to, [scale * x for x in three], (value, low, high)))
                for *three, n in stored
            ):
                unknown.append((value, low, high))
    assert len(ESTIMATE.findall(PAGE)) > 40
    assert unknown == []


def test_the_table_of_claims_counts_the_stored_verdicts():
    verdicts = Counter((claim.text, claim.verdict) for claim in CLAIMS)
    rows = re.findall(r"\| ([^|]+) \| (\d+) of (\d+) \|", PAGE)
    assert rows
    for claim, n_holding, n_run in rows:
        holding, differing = verdicts[claim, "holds"], verdicts[claim, "differs"]
        assert (int(n_holding), int(n_run)) == (holding, holding + differing), claim
