"""What an export says about one of the four tests of docs/method/inside-tests.md."""

from cap_core.figures.export.contents import MOST_ITEMS, Contents, ExportChoices, ItemList
from cap_core.inside.findings.manifest import N_CHOSEN_HEADS, QUESTIONS, FindingManifest
from cap_core.inside.findings.summary import finding_rows
from cap_core.pooling.analysis import wording
from cap_core.replication.finding_sentences import LIMITS, headline
from cap_core.replication.findings import Finding, checks_table
from cap_core.results.folder import ResultFolder

_TREEBANK = (
    "From NLTK’s sample of the Penn Treebank (Marcus et al., 1993), we drew pairs of neighbouring "
    "words, and matched them by word class and frequency."
)
_METHODS = {
    "brackets": (
        _TREEBANK,
        "A token’s merge layer is the lowest from which hiding it hardly changes the later "
        "predictions. We compared it between places where a bracket closes and where none does.",
    ),
    "constituents": (
        _TREEBANK,
        "We pooled two-word constituents, and two words that cross a bracket, by their mean or "
        "their last token (Aljaafari et al., 2024). The cost is the KL divergence of the next "
        "predictions, and we give the geometric mean of the ratio of the two costs.",
    ),
    "entries": (
        "We drew nouns of two words from WordNet 3.0 (Miller, 1995), and put each one’s vector "
        "into a prompt that asks for a definition.",
        "Its preference is the log-probability of its own definition less that of its last word’s. "
        "Its gain is its preference less that of a control with another first word.",
    ),
    "heads": (
        "We drew names, nouns of several tokens and idioms from WordNet 3.0 (Miller, 1995), the "
        "last by NCTTI’s ratings. We stopped one attention head at a time from carrying a span "
        "into its last token.",
        f"We chose the {N_CHOSEN_HEADS} heads whose loss cost most on some spans, and measured "
        "their share of the cost on others.",
    ),
}
_INTERVALS = "Intervals are Student’s, at 95%, over units that share no sentence or entry."
_CAVEATS = (
    "The intervals are not corrected for the number of tests.",
    "The protocol was fixed before these runs, but after informal trials of the instruments.",
)


def finding_contents(
    result: ResultFolder[FindingManifest], choices: ExportChoices, alone: bool
) -> Contents:
    finding, seed = Finding.of(result), result.manifest.settings.seed
    question = finding.question
    numbers = checks_table([finding]).drop(columns="model")
    stored = finding_rows(result)
    note = f"These are the first {min(len(stored), MOST_ITEMS):,} of {len(stored):,} stored rows."
    return Contents(
        question=QUESTIONS[question],
        findings=[wording.Conclusion(headline([finding], question), "")],
        table=numbers,
        table_caption=f"{QUESTIONS[question]} Brackets hold 95% intervals.",
        methods=[*_METHODS[question], f"The sample’s seed was {seed}.", _INTERVALS],
        caveats=[LIMITS[question], *_CAVEATS],
        items=ItemList(note, stored[:MOST_ITEMS]),
    )
