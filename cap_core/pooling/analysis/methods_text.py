"""The intervals and tests of one analysis, in sentences for a paper's methods."""

from collections.abc import Sequence

from cap_core.pooling.analysis.comparison import Comparison
from cap_core.pooling.analysis.contrasts import Contrast
from cap_core.pooling.analysis.control_sentences import change_in_words
from cap_core.pooling.analysis.wording import listed


def describe_tests(
    comparison: Comparison, by: str | None, contrasts: Sequence[Contrast], tried: Sequence[str]
) -> list[str]:
    shared = list(comparison.dependence.shared)
    said = ["Intervals are at 95%: Wilson’s for shares (Wilson, 1927), and Student’s for means."]
    if shared:
        said.append(
            f"Items that share {listed([f'a {name}' for name in shared], 'or')} "
            "were treated as clusters, with cluster-robust variances corrected for few clusters "
            "(Bell and McCaffrey, 2002), and with shares at their effective sample size (Korn and "
            "Graubard, 1998)."
        )
    if len(shared) > 1:
        said.append("The variances of crossed clusters were added (Cameron et al., 2011).")
    if comparison.controls:
        said.append(
            "The controls were compared with pooling on each item’s mean over the layers, with "
            "Student’s interval. Single layers were compared by the exact sign test (Wald’s for "
            "the mean of random draws) with an adjusted Wald interval (Agresti and Min, 2005)"
            f"{', or by t-tests where items form clusters' if shared else ''}, and those tests "
            "were corrected for their number (Holm, 1979)."
        )
    if contrasts:
        said += _group_tests(comparison, by, contrasts, tried)
    elif by:
        said.append(f"The groups of “{by}” were described, and their difference was not tested.")
    return said


def _group_tests(
    comparison: Comparison, by: str | None, contrasts: Sequence[Contrast], tried: Sequence[str]
) -> list[str]:
    said = [
        f"The groups of “{by}” were compared on each item’s mean over all layers, in survival and "
        f"in {change_in_words(comparison)}, by two-sided t-tests with robust variances (Bell and "
        "McCaffrey, 2002) in statsmodels (Seabold and Perktold, 2010), and with one degree of "
        "freedom fewer than the smaller group has independent units."
    ]
    if any(contrast.paired for contrast in contrasts):
        said.append(
            f"The column “{comparison.dependence.paired_by}” gave the pairs. Groups were compared "
            "within them, and pairs that lacked a usable item of either group were left out."
        )
    family = "both measures" if len(contrasts) == 1 else "the measures and the groups compared"
    said.append(
        "The same tests were made of deleting the spans, and of pooling’s gain over deleting, "
        f"each with Holm’s correction over {family}."
    )
    if len(tried) > 1:
        said.append(
            f"The column was chosen among {len(tried)} after seeing the results, so these p-values "
            f"were also multiplied by {len(tried)}."
        )
    return said
