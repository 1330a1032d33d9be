"""The claims of the local composition paper, for the affine probe at the last layer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import pandas as pd

from cap_core.base.names import same_model
from cap_core.composition import phrase_types
from cap_core.composition.manifests import ProbeManifest, largest_probes
from cap_core.composition.options import ProbeSettings
from cap_core.composition.paper_values import paper_values
from cap_core.composition.people_tests import compare
from cap_core.composition.stored_rows import at_view
from cap_core.composition.stored_scores import stored_scores
from cap_core.composition.summary import affine_lead, summarise_fits
from cap_core.models.layers import View
from cap_core.ratings.dataset import Dataset
from cap_core.replication.claims import Claim, Figure, Source, Unit, exceeds, reproduces, spell
from cap_core.results.folder import ResultFolder
from cap_core.stats.agreement import alpha_with_interval
from cap_core.stats.estimates import Estimate, from_columns

_MODELS = {
    "BERT": "google-bert/bert-base-uncased",
    "RoBERTa": "FacebookAI/roberta-base",
    "GPT-2": "openai-community/gpt2",
    "DeBERTa": "microsoft/deberta-base",
}


@dataclass(frozen=True, eq=False)
class _Case:
    """One model's representation, and the largest result that has it."""

    name: str
    representation: str
    folder: ResultFolder[ProbeManifest] | None

    def __str__(self) -> str:
        return f"{self.name} {self.representation}"

    def figure(self, what: str, found: Estimate | None, view: str, unit: Unit = "number") -> Figure:
        name = self.folder.path.name if self.folder else ""
        source = Source(result=name, representation=self.representation)
        return Figure.of(f"{what}, {self}", found, unit, view, source)

    def printed(self, measure: str) -> pd.Series:
        return paper_values(_MODELS[self.name], self.representation, measure)["value"]

    @cached_property
    def view(self) -> View:
        return View(self.representation, self.folder.manifest.model.n_layers if self.folder else 0)

    @cached_property
    def fits(self) -> pd.DataFrame:
        return at_view(self.folder.read("fits"), self.view) if self.folder else pd.DataFrame()

    def summary(self, column: str) -> Estimate | None:
        if self.folder is None:
            return None
        row = summarise_fits(self.fits).set_index("probe").loc["aff"]
        return from_columns(row, column, "n_phrases")

    @cached_property
    def phrase_errors(self) -> pd.DataFrame | None:
        if self.folder is None:
            return None
        rows = self.folder.read("scores", self.folder.manifest.views.index(self.view))
        distances = rows.loc[rows["probe"] == "aff", "distance"].to_numpy()
        phrases = phrase_types.with_groupings(self.folder.read("phrases"))
        return phrase_types.with_errors(phrases, distances)

    def agreement_with(self, people: Dataset | None) -> pd.Series | None:
        if people is None or self.folder is None:
            return None
        scores = at_view(stored_scores(people.phrases, self.folder), self.view)
        return None if scores.empty else compare(people, scores, ["aff"]).iloc[0]


def composition_claims(
    results: Sequence[ResultFolder[ProbeManifest]], chip: Dataset | None
) -> Iterator[Claim]:
    cases = [_find(results, *pair) for pair in product(_MODELS, ("cls", "avg"))]
    averaged = [case for case in cases if case.representation == "avg"]
    for case in averaged:
        ours = case.figure("Error ratio (1 is chance)", case.summary("error_ratio"), "probes")
        paper = f"{spell(case.printed('error_ratio')['aff'], 'number')} (table 9)"
        yield exceeds("A phrase's vector can be predicted from its children's", ours, paper, 1, -1)
    yield from map(_affine_is_best, averaged)
    for case in _without(cases, "DeBERTa"):
        ours = case.figure("Share of the weight", case.summary("right_weight"), "weights", "share")
        paper = (
            "20 against 12 (section 4.2)" if str(case) == "BERT cls" else "a trend (section 4.2)"
        )
        yield exceeds("The right child weighs more than the left", ours, paper, 0.5)
    yield from map(_entities, _without(averaged, "DeBERTa"))
    yield from map(_length, _without(averaged, "DeBERTa", "GPT-2"))

    alpha = None
    if chip:
        alpha = Estimate(*alpha_with_interval(chip.sensible()), len(chip.human()))
    ours = Figure.of("Ordinal α on CHIP", alpha, "number", "people")
    yield reproduces("People agree with each other as printed", ours, 0.6633, "section 6.1")
    yield from _people(cases, chip)


def _without(cases: Sequence[_Case], *models: str) -> list[_Case]:
    """Some claims are checked for only some of the models."""
    return [case for case in cases if case.name not in models]


def _people(cases: Sequence[_Case], chip: Dataset | None) -> Iterator[Claim]:
    rows = {case: case.agreement_with(chip) for case in cases}

    def found(case: _Case, name: str, n: str) -> Estimate | None:
        row = rows[case]
        return None if row is None else from_columns(row, name, n)

    for case in cases:
        ours = case.figure("ρ with CHIP's ratings", found(case, "spearman", "n"), "people")
        printed = case.printed("chip_spearman")["aff"]
        yield reproduces("Models follow people as weakly as printed", ours, printed, "table 4")
    tests = {
        "subphrase": "Models pick the child that people pick as seldom as printed",
        "idiomaticity": "Models tell an idiom from its match as often as printed",
    }
    for (name, text), case in product(tests.items(), _without(cases, "DeBERTa")):
        ours = case.figure("Accuracy", found(case, name, f"{name}_n"), "people", "share")
        yield reproduces(text, ours, case.printed(name)["aff"], "table 5")


def _find(results: Sequence[ResultFolder[ProbeManifest]], name: str, representation: str) -> _Case:
    own = (folder for folder in results if same_model(folder.manifest.model.name, _MODELS[name]))
    wanted = ProbeSettings(probes=("lin", "aff"), representations=(representation,))
    return _Case(name, representation, largest_probes(own, wanted))


def _affine_is_best(case: _Case) -> Claim:
    found = affine_lead(case.fits) if case.folder else None
    ours = case.figure("Its cosine − the next best's", found, "cosines")
    printed = case.printed("cosine")
    lead = printed["aff"] - printed.drop("aff").max()
    paper = f"{spell(lead, 'number', 1e-3)} (table 10)"
    return exceeds("The affine probe is the best", ours, paper)


def _entities(case: _Case) -> Claim:
    def check(what: str, measure: str, view: str) -> Claim:
        found = None
        if case.phrase_errors is not None and case.phrase_errors["is_entity"].any():
            means = phrase_types.group_means(case.phrase_errors, "is_entity", measure).loc[True]
            ratio = phrase_types.relative_to_all(means, case.phrase_errors[measure])
            found = Estimate(*ratio, int(means["n"]))
        paper = f"shown in figure {3 if case.name == 'RoBERTa' else 12}"
        ours = case.figure(what, found, view)
        return exceeds("Named entities are less compositional", ours, paper, 1)

    return check("Their error ÷ all phrases'", "error", "entities").with_other_reading(
        check("for their length", "adjusted", "adjusted entities"),
        "Entities are short, and the paper does not allow for that. The other reading, which we "
        "added after seeing the result, does.",
        "hangs on not allowing for length",
    )


def _length(case: _Case) -> Claim:
    found = None
    if case.phrase_errors is not None:
        found = Estimate(
            *phrase_types.length_correlation(case.phrase_errors), len(case.phrase_errors)
        )
    ours = case.figure("ρ of length and score", found, "length")
    paper = f"{spell(case.printed('length_spearman')['aff'], 'number')} (table 8)"
    return exceeds("With averaged tokens, longer phrases are more compositional", ours, paper)
