"""spaCy's dependency parses, projected to constituents; and its named entities."""

import re
import threading
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

import spacy
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from cap_core.base.errors import CapError
from cap_core.base.progress import Progress, silent
from cap_core.corpora.fetching import fetch
from cap_core.corpora.resources import SPACY_MODEL
from cap_core.parsers.dependencies import DependencyWord
from cap_core.parsers.projection import RULES_VERSION, project
from cap_core.text.tree import Constituent, Parse, Parser

_NAME = "{lang}_{name}-{version}"
_SENTENCE_ENDS = set(".!?…。！？؟।")
_OVERLONG = re.compile(r"\S{300}")
_CLOSERS = set("\"')]}”’")


class SpacyParser:
    """Parses with a spaCy pipeline.

    A pipeline that has no parser gives only words, each a tree without a label.
    """

    def __init__(self, source: Path | str) -> None:
        self._nlp = spacy.load(source, exclude=["ner", "lemmatizer", "senter"])
        if isinstance(tokenizer := self._nlp.tokenizer, Tokenizer):
            # Splitting marks off takes quadratic time, so a run longer than any word stays whole.
            own = tokenizer.token_match or (lambda text: None)
            tokenizer.token_match = lambda text: _OVERLONG.match(text) or own(text)
        self._lock = threading.Lock()  # a pipeline adds to its vocabulary as it runs
        self.name = f"{_NAME.format_map(self._nlp.meta)}/projection-{RULES_VERSION}"

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        with self._lock:
            return self._project([self._prepare(text) for text in texts])

    def parse_words(self, texts: Sequence[str]) -> list[Parse]:
        with self._lock:
            return self._project([self._prepare_words(text) for text in texts])

    def _project(self, prepared: list[tuple[Doc, list[int]]]) -> list[Parse]:
        docs, english = self._nlp.pipe(doc for doc, _ in prepared), self._nlp.lang == "en"

        def tree(doc: Doc, starts: list[int]) -> Parse:
            placed = [(t, at, at + len(t)) for t, at in zip(doc, starts, strict=True)]
            if not doc.has_annotation("DEP"):
                return tuple(Constituent("", start, end) for _, start, end in placed)
            words = [
                DependencyWord(start, end, (t.tag_ if english else t.pos_) or "X", t.dep_, t.head.i)
                for t, start, end in placed
            ]
            return project(words, english)

        return [tree(doc, starts) for doc, (_, starts) in zip(docs, prepared, strict=True)]

    def _prepare_words(self, text: str) -> tuple[Doc, list[int]]:
        words = list(re.finditer(r"\S+", text))
        starts: list[bool | int | None] = [index == 0 for index in range(len(words))]
        doc = Doc(self._nlp.vocab, words=[word[0] for word in words], sent_starts=starts)
        return doc, [word.start() for word in words]

    def _prepare(self, text: str) -> tuple[Doc, list[int]]:
        """The text's words without its whitespace tokens, and where each word starts.

        A sentence may begin only after closing punctuation. Left to itself, spaCy cuts
        unpunctuated definitions into several sentences, which then have no common root.
        """
        words = [token for token in self._nlp.make_doc(text) if not token.is_space]
        may_start: list[bool | int | None] = []
        ended = False
        for word in words:
            closes = ended and _CLOSERS.issuperset(word.text)
            may_start.append(None if ended and not closes else not may_start)
            ended = closes or _SENTENCE_ENDS.issuperset(word.text)
        doc = Doc(self._nlp.vocab, words=[word.text for word in words], sent_starts=may_start)
        for token, word in zip(doc, words, strict=True):
            token.tag, token.pos = word.tag, word.pos  # Japanese and Korean tag as they tokenise
            token.norm_ = word.norm_  # keeps the reading of contractions such as "wo" in "won't"
        return doc, [word.idx for word in words]


_shared = cache(SpacyParser)


def default_parser(progress: Progress = silent) -> Parser:
    """The shared parser, fetched first if it is missing."""
    return _shared(fetch(SPACY_MODEL, progress).path)


def pipeline_parser(source: str) -> Parser:
    """Load an installed pipeline by its name or folder, or one such as ``blank:zh``."""
    installed = spacy.util.get_installed_models()
    if not (source in installed or source.startswith("blank:") or Path(source).is_dir()):
        raise CapError(
            f"No spaCy pipeline is called {source!r}. Install it with `python -m spacy download "
            f"NAME`, or give its folder. Installed: {', '.join(installed) or 'none'}."
        )
    try:
        return _shared(source)
    except Exception as error:  # each component's loader raises its own kind
        reason = str(error).strip().partition("\n")[0]
        raise CapError(f"spaCy cannot load {source}: {reason} Install it again.") from None


class EntityTagger:
    def __init__(self, folder: Path) -> None:
        # The English model's recogniser has its own encoder, and reads no other component.
        self._nlp = spacy.load(folder, enable=["ner"])
        self.name = _NAME.format_map(self._nlp.meta)

    def __call__(self, sentences: Iterable[list[str]]) -> Iterator[dict[tuple[int, int], str]]:
        docs = (Doc(self._nlp.vocab, words=words) for words in sentences)
        for doc in self._nlp.pipe(docs, batch_size=128):
            yield {(entity.start, entity.end): entity.label_ for entity in doc.ents}
