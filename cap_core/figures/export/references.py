"""The works that a methods paragraph may cite, as BibTeX and as a line of text."""

import re
from typing import NamedTuple

from pylatexenc.latexencode import unicode_to_latex

from cap_core.pooling.analysis.wording import listed


class Reference(NamedTuple):
    authors: str
    """As BibTeX has them: “Surname, Given and Surname, Given”."""
    year: int
    title: str
    venue: str
    volume: str = ""
    number: str = ""
    pages: str = ""

    @property
    def first_author(self) -> str:
        return self.authors.partition(",")[0]

    @property
    def key(self) -> str:
        return f"{self.first_author.lower()}{self.year}"

    def as_text(self) -> str:
        names = [" ".join(reversed(name.split(", "))) for name in self.authors.split(" and ")]
        volume = f"{self.volume}({self.number})" if self.number else self.volume
        place = ", ".join(filter(None, [self.venue, volume, self.pages]))
        return f"{listed(names)} ({self.year}). {self.title}. {place}."

    def as_bibtex(self) -> str:
        in_proceedings = self.venue.startswith("Proceedings")
        fields = {
            "author": unicode_to_latex(self.authors),
            "title": f"{{{unicode_to_latex(self.title)}}}",  # the braces keep its capitals
            "booktitle" if in_proceedings else "journal": unicode_to_latex(self.venue),
            "volume": self.volume,
            "number": self.number,
            "pages": self.pages.replace("–", "--"),
            "year": self.year,
        }
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
        return f"@{'inproceedings' if in_proceedings else 'article'}{{{self.key},\n{lines}}}\n"


def cited_in(text: str) -> list[Reference]:
    """Those whose first author the text names, with their year soon after."""
    return [
        reference
        for reference in REFERENCES
        if re.search(rf"\b{reference.first_author}\b[^;\d]{{0,40}}{reference.year}", text)
    ]


REFERENCES = (
    Reference(
        "Agresti, A. and Min, Y.",
        2005,
        "Simple improved confidence intervals for comparing matched proportions",
        "Statistics in Medicine",
        volume="24",
        number="5",
        pages="729–740",
    ),
    Reference(
        "Aljaafari, Nura and Carvalho, Danilo S. and Freitas, André",
        2024,
        "Interpreting token compositionality in LLMs: A robustness analysis",
        "arXiv preprint arXiv:2410.12924",
    ),
    Reference(
        "Bell, Robert M. and McCaffrey, Daniel F.",
        2002,
        "Bias reduction in standard errors for linear regression with multi-stage samples",
        "Survey Methodology",
        volume="28",
        number="2",
        pages="169–181",
    ),
    Reference(
        "Cameron, A. Colin and Gelbach, Jonah B. and Miller, Douglas L.",
        2011,
        "Robust inference with multiway clustering",
        "Journal of Business & Economic Statistics",
        volume="29",
        number="2",
        pages="238–249",
    ),
    Reference(
        "Holm, Sture",
        1979,
        "A simple sequentially rejective multiple test procedure",
        "Scandinavian Journal of Statistics",
        volume="6",
        number="2",
        pages="65–70",
    ),
    Reference(
        "Korn, E. L. and Graubard, B. I.",
        1998,
        "Confidence intervals for proportions with small expected number of positive counts "
        "estimated from survey data",
        "Survey Methodology",
        volume="24",
        number="2",
        pages="193–201",
    ),
    Reference(
        "Liu, Emmy and Neubig, Graham",
        2022,
        "Are representations built from the ground up? An empirical examination of local "
        "composition in language models",
        "Proceedings of the 2022 Conference on Empirical Methods in Natural Language Processing",
        pages="9053–9073",
    ),
    Reference(
        "Marcus, Mitchell P. and Santorini, Beatrice and Marcinkiewicz, Mary Ann",
        1993,
        "Building a large annotated corpus of English: The Penn Treebank",
        "Computational Linguistics",
        volume="19",
        number="2",
        pages="313–330",
    ),
    Reference(
        "Miller, George A.",
        1995,
        "WordNet: A lexical database for English",
        "Communications of the ACM",
        volume="38",
        number="11",
        pages="39–41",
    ),
    Reference(
        "Seabold, Skipper and Perktold, Josef",
        2010,
        "statsmodels: Econometric and statistical modeling with Python",
        "Proceedings of the 9th Python in Science Conference",
    ),
    Reference(
        "Warstadt, Alex and Parrish, Alicia and Liu, Haokun and Mohananey, Anhad and Peng, Wei and "
        "Wang, Sheng-Fu and Bowman, Samuel R.",
        2020,
        "BLiMP: The benchmark of linguistic minimal pairs for English",
        "Transactions of the Association for Computational Linguistics",
        volume="8",
        pages="377–392",
    ),
    Reference(
        "Wilson, Edwin B.",
        1927,
        "Probable inference, the law of succession, and statistical inference",
        "Journal of the American Statistical Association",
        volume="22",
        number="158",
        pages="209–212",
    ),
    Reference(
        "Wolf, Thomas and Debut, Lysandre and Sanh, Victor and others",
        2020,
        "Transformers: State-of-the-art natural language processing",
        "Proceedings of the 2020 Conference on Empirical Methods in Natural Language Processing: "
        "System Demonstrations",
        pages="38–45",
    ),
)
