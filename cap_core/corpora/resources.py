"""The corpora and parser models that are fetched at run time, and where each may be found."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path


@dataclass(frozen=True)
class Resource:
    title: str
    folder: str
    """The name of its folder, in the makers' archive, in the conda package and on our disk."""
    marker: str
    """A file in that folder."""
    url: str
    """The file that the makers' own downloader fetches."""
    sha256: str
    conda_package: str
    """Empty if conda-forge does not have it."""
    conda_size: str
    installed: Callable[[], list[Path]]
    """Where other tools would have put it."""
    files: tuple[tuple[str, str], ...] = ()
    """Names and hashes, where ``url`` is a folder of loose files in place of an archive."""


def _on_nltk_path(corpus: str) -> list[Path]:
    """NLTK's search path, without the second or two that importing NLTK takes."""
    chosen = os.environ.get("NLTK_DATA", "").split(os.pathsep)
    bases = [Path.home(), Path(sys.prefix), Path(sys.prefix, "share"), Path(sys.prefix, "lib")]
    if sys.platform == "win32":
        bases += [Path(os.environ.get("APPDATA", "C:/")), Path("C:/")]
    else:
        bases += [Path(p) for p in ("/usr/share", "/usr/local/share", "/usr/lib", "/usr/local/lib")]
    roots = [Path(p).expanduser() for p in chosen if p] + [base / "nltk_data" for base in bases]
    return [root / "corpora" / name for root in roots for name in (corpus, f"{corpus}.zip")]


def named_by(variable: str) -> Callable[[], list[Path]]:
    return lambda: [Path(p).expanduser() for p in [os.environ.get(variable)] if p]


def _spacy_packages() -> list[Path]:
    spec = find_spec("en_core_web_sm")
    return [Path(spec.origin).parent / SPACY_MODEL.folder] if spec and spec.origin else []


def _nltk_corpus(title: str, folder: str, marker: str, sha256: str) -> Resource:
    url = f"https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/{folder}.zip"
    conda = "nltk_data", "500 MB, a few minutes"
    return Resource(title, folder, marker, url, sha256, *conda, lambda: _on_nltk_path(folder))


def _on_github(
    title: str, folder: str, path: str, variable: str, hashes: dict[str, str]
) -> Resource:
    """Loose files at one commit. The environment variable may name a folder that holds them."""
    return Resource(
        title=title,
        folder=folder,
        marker=next(iter(hashes)),
        url=f"https://raw.githubusercontent.com/{path}",
        sha256="",
        conda_package="",
        conda_size="",
        installed=named_by(variable),
        files=tuple(hashes.items()),
    )


WORDNET = _nltk_corpus(
    title="WordNet 3.0",
    folder="wordnet",
    marker="data.noun",
    sha256="cbda5ea6eef7f36a97a43d4a75f85e07fccbb4f23657d27b4ccbc93e2646ab59",
)

TREEBANK = _nltk_corpus(
    title="NLTK's Penn Treebank sample",
    folder="treebank",
    marker="combined/wsj_0001.mrg",
    sha256="9da92d76c3666cfb6cddeaed0f7e86b344cce0f0928a286d439e555f19c37399",
)

GUTENBERG = _nltk_corpus(
    title="NLTK's selection from Project Gutenberg",
    folder="gutenberg",
    marker="austen-persuasion.txt",
    sha256="2d3c3ab548c653944310f37f536443ec85d0a0ad855fcae217a0c9efdce2d611",
)

# No licence is stated, so it is never redistributed. The raw survey exports that lie beside these
# three files may hold raters' personal details, and are never fetched.
CHIP = _on_github(
    "CHIP",
    "chip",
    "nightingal3/lm-compositionality/9e4745ced8f3fd15530b97d98a5477eba0f1bf7b/"
    "data/qualtrics_results/",
    "CAP_CHIP_DIR",
    {
        "final_qualtrics_1000_sample.csv": (
            "0524c6ef0cf0bd4d0e09a76a9425dc1d7553b3f2eec59c193116efa06fb600b6"
        ),
        "chip_dataset.csv": "fe0164815e4d881587dc2379a83e5bf1ef61428082753b337c56aaa078766744",
        "bert_CLS_subphrase_test.csv": (
            "52f058093aa5d359e9f3ef7fb3b966379c8c0075d4dc6a959e92914b643e96ce"
        ),
    },
)

BLIMP = _on_github(
    "BLiMP",
    "blimp",
    "alexwarstadt/blimp/3e56b06fcabca9b30822fc66435fca6b1aa40bb1/data/",
    "CAP_BLIMP_DIR",
    {
        "anaphor_gender_agreement.jsonl": (
            "fd7d6e47196fa1310a251d3aa88ae9a62bb64d3cec35fc02617229d5799767e1"
        ),
        "determiner_noun_agreement_with_adj_2.jsonl": (
            "8d2828d7dfbfc3f7191024514060fedb033ea2e232304f63448c33051a85d2b3"
        ),
        "distractor_agreement_relational_noun.jsonl": (
            "37c1553f4c6594b162256edce0f6b40bad1898b311c8aaa69605b526b6494a34"
        ),
        "regular_plural_subject_verb_agreement_1.jsonl": (
            "1a18d94062c8e792c0a200a3b00dff0e051a92bb084c05e9b5e5c73bee32a620"
        ),
    },
)

# The score of a phrase is fitted on CHIP and on the next five. SemEval's file is under the GPL and
# the others state no licence, so none is redistributed.
NCTTI = _on_github(
    "NCTTI",
    "nctti",
    "marcospln/nctti/98126bd4b848df91aedacd8dfcd0f44e71aaa210/data/",
    "CAP_NCTTI_DIR",
    {
        "data_en.tsv": "06affd91590386de11a0bd865d369815cbd6f7dbff68e3bb886338719b928d29",
        "sentids_en.csv": "d1332dc924e28a54197ddde2de292328fb5800c5476ec83de606b8390782e3f0",
    },
)

SEMEVAL = _on_github(
    "SemEval-2022 Task 2",
    "semeval",
    "H-TayyarMadabushi/SemEval_2022_Task2-idiomaticity/"
    "872625c8f9c5d656b7866ff063a2ab0238ac4c80/SubTaskA/Data/",
    "CAP_SEMEVAL_DIR",
    {"train_zero_shot.csv": "4bfe249d769760fb4df417f293df28add40ae3c8bfc085e1d8d16284598875d1"},
)

EPIE = _on_github(
    "EPIE",
    "epie",
    "prateeksaxena2809/EPIE_Corpus/cb6007e088d8abd8b3a8cf33b2deed188436f078/Formal_Idioms_Corpus/",
    "CAP_EPIE_DIR",
    {
        "Formal_Idioms_Candidates.txt": (
            "8ad68e5216ffdaca00ae12ead9bf7020afafad157253882d1fd018931991af0c"
        ),
        "Formal_Idioms_Labels.txt": (
            "a9c315c98301ec7c1efc5031891eb09f6316f5a6d3f5dc228062dc0b76b8afb3"
        ),
        "Formal_Idioms_Tags.txt": (
            "fb51e7ad96da88744039c9340ce80378bd81b49855c03302ef6bac6bbf6a23b3"
        ),
        "Formal_Idioms_Words.txt": (
            "23677be596990b24f07f53006482317db921ac6c70e06a419b99154f6bccfda2"
        ),
    },
)

_REDDY_COPY = "uhh-lt/poincare/ebb2f08693f53d10d1d534db6e0ba180bbf8465e/Dataset_raw/"

REDDY_2011 = _on_github(
    "Reddy's ratings of words",
    "reddy-2011",
    f"{_REDDY_COPY}Reddy/ijcnlp_compositionality_data/",
    "CAP_REDDY_DIR",
    {
        "MeanAndDeviations.clean.txt": (
            "7554f410a4898bd5c49ea42a3514751d234d37a7968da4c1af17c9bed055a516"
        )
    },
)

REDDY_2016 = _on_github(
    "Ramisch's additions to Reddy's ratings",
    "reddy-2016",
    f"{_REDDY_COPY}Reddy++/comp-datasets-release/annotations/",
    "CAP_REDDY_DIR",
    {"en.filtered.csv": "dc5b5d7e03e8cd9d4cc6c421068562e87a3c514b98364d46e153e1d63542b51e"},
)

SPACY_MODEL = Resource(
    title="spaCy's English parser",
    folder="en_core_web_sm-3.8.0",
    marker="config.cfg",
    url="https://github.com/explosion/spacy-models/releases/download/"
    "en_core_web_sm-3.8.0/en_core_web_sm-3.8.0-py3-none-any.whl",
    sha256="1932429db727d4bff3deed6b34cfc05df17794f4a52eeb26cf8928f7c1a0fb85",
    conda_package="spacy-model-en_core_web_sm=3.8.0",
    conda_size="12 MB",
    installed=_spacy_packages,
)
