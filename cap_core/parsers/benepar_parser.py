"""The Berkeley Neural Parser, which the pooling paper used. Needs the ``benepar`` extra."""

import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from importlib import metadata
from pathlib import Path

from benepar import InputSentence
from benepar.integrations.downloader import locate_model
from benepar.ptb_unescape import guess_space_after, ptb_unescape
from nltk import Tree

from cap_core.base.errors import CapError
from cap_core.models.benepar_loading import load_chart_parser
from cap_core.models.files import digest_of
from cap_core.text.brackets import BRACKETS
from cap_core.text.tree import Constituent, Parse, Parser, branch, leaves

_WEIGHTS = "benepar_model.bin"
_BATCH_TOKENS = 500
_ESCAPES = {bracket: name for name, bracket in BRACKETS.items()}

_Spans = list[tuple[int, int]]


def find_model(name: str) -> Path:
    """A model's folder, from its path or from its name on NLTK's search path."""
    try:
        folder = Path(locate_model(str(Path(name).expanduser()))).resolve()
    except (LookupError, AttributeError, RuntimeError):  # missing, still zipped, or ~nobody
        raise CapError(
            f"The benepar model {name!r} is neither a folder nor unpacked on NLTK's path. Get the "
            "published one with: python -c \"import benepar; benepar.download('benepar_en3')\""
        ) from None
    if not (folder / _WEIGHTS).is_file():
        raise CapError(f"{folder} has no {_WEIGHTS}. Give the folder of an exported benepar model.")
    return folder


class BeneparParser:
    """The Berkeley Neural Parser.

    benepar finds no words or sentences in raw text, so it takes those of ``splitter``.
    """

    def __init__(self, folder: Path, splitter: Parser) -> None:
        self._model = load_chart_parser(folder, folder / _WEIGHTS)
        self._splitter = splitter
        self._lock = threading.Lock()
        files = sorted(folder.iterdir(), key=lambda path: path.name)  # Windows' paths ignore case
        digest = digest_of(file for file in files if file.is_file() and file.name[0] != ".")
        self.name = f"benepar-{metadata.version('benepar')}-{digest[:16]}/{splitter.name}"

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        split = self._splitter.parse(texts)
        sentences = []
        for text, parse in zip(texts, split, strict=True):
            for tree in parse:
                spans = [(node.start, node.end) for node in leaves(tree)]
                spaces = [text[end : end + 1].isspace() for _, end in spans]
                sentences.append((spans, _input([text[a:b] for a, b in spans], spaces)))
        trees = self._trees(sentences)
        return [tuple(next(trees) for _ in parse) for parse in split]

    def parse_words(self, texts: Sequence[str]) -> list[Parse]:
        sentences = []
        for text in filter(str.strip, texts):
            spans = [word.span() for word in re.finditer(r"\S+", text)]
            words = [text[a:b] for a, b in spans]
            # benepar is trained on a treebank's words with their natural spacing put back.
            spaces = guess_space_after([_ESCAPES.get(word, word) for word in words])
            sentences.append((spans, _input(words, spaces)))
        trees = self._trees(sentences)
        return [(next(trees),) if text.strip() else () for text in texts]

    def _trees(self, sentences: list[tuple[_Spans, InputSentence]]) -> Iterator[Constituent]:
        inputs = [sentence for _, sentence in sentences]
        with self._lock, warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=".*torch_struct.*arg_constraints")
            for sentence in inputs:
                self._check(sentence)
            try:
                trees = self._model.parse(inputs, subbatch_max_tokens=_BATCH_TOKENS)
            except ValueError as error:
                raise CapError(f"benepar cannot parse a sentence. {error}. Shorten it.") from None
        for (spans, _), top in zip(sentences, trees, strict=True):
            yield _constituent(top[0] if len(top) == 1 else top, iter(spans))

    def _check(self, sentence: InputSentence) -> None:
        """Check one sentence on its own, so that an error can say which sentence it is about."""
        problem = f"benepar cannot parse {' '.join(sentence.words)[:60]!r}"
        try:
            self._model.encode(sentence)
        except ValueError as error:
            raise CapError(f"{problem}. {error}. Shorten it.") from None
        except (AssertionError, StopIteration):
            raise CapError(
                f"{problem}: its tokenizer drops a whole word. Remove any invisible characters."
            ) from None


def _input(words: list[str], spaces: list[bool]) -> InputSentence:
    return InputSentence(words=ptb_unescape(words), space_after=spaces, escaped_words=words)


def _constituent(tree: Tree, spans: Iterator[tuple[int, int]]) -> Constituent:
    if isinstance(tree[0], str):
        return Constituent(tree.label(), *next(spans))
    return branch(tree.label(), [_constituent(child, spans) for child in tree])
