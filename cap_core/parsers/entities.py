"""Named entities, tagged by spaCy on a sentence's given words."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import spacy
from spacy.tokens import Doc


class EntityTagger:
    def __init__(self, folder: Path) -> None:
        # The English model's recogniser has its own encoder, and reads no other component.
        self._nlp = spacy.load(folder, enable=["ner"])
        meta = self._nlp.meta
        self.name = f"{meta['lang']}_{meta['name']}-{meta['version']}"

    def __call__(self, sentences: Iterable[list[str]]) -> Iterator[dict[tuple[int, int], str]]:
        docs = (Doc(self._nlp.vocab, words=words) for words in sentences)
        for doc in self._nlp.pipe(docs, batch_size=128):
            yield {(entity.start, entity.end): entity.label_ for entity in doc.ents}
