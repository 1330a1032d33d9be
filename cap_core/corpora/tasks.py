"""The CAP paper's three tasks, built from WordNet."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from cap_core.corpora.items import Item
from cap_core.corpora.wordnet import Synset
from cap_core.text.prompts import MASK, Kind, Template

WordNet = Mapping[str, Synset]

_PARENTHESES = re.compile(r"\([^()]*\)")
_EXAMPLES = re.compile(r'[;:]\s*".*|"[^"]*"?')
_PUNCTUATION = re.compile(r"[^\w\s]|_")


def definition(synset: Synset) -> str:
    """The gloss without its examples, parenthesised parts, punctuation and extra spaces.

    Punctuation is deleted, not spaced out, so a hyphenated word stays one word. The few
    definitions that are wholly in parentheses keep those words.
    """
    bare, found = synset.gloss, 1
    while found:
        bare, found = _PARENTHESES.subn(" ", bare)
    return _plain(bare) or _plain(synset.gloss)


def _plain(gloss: str) -> str:
    return " ".join(_PUNCTUATION.sub("", _EXAMPLES.sub("", gloss)).split())


@dataclass(frozen=True)
class Task:
    title: str
    ending: str
    """Follows the definition or word. Its opening quote is what makes the model name a word."""
    subject: Callable[[Synset], str]
    targets: Callable[[Synset, WordNet], list[str]]

    def template(self, kind: Kind = "causal") -> Template:
        """The paper's, or else ours: a blank for a masked model, and a question for T5."""
        stem = self.ending.removesuffix(' "')
        question = f"{stem.removesuffix(' a')} what?"
        endings = {"causal": self.ending, "masked": f"{stem} {MASK}.", "encoder-decoder": question}
        return Template(after=endings[kind])


TASKS = {
    "idm": Task(
        "Definitions",
        ' is called a "',
        subject=definition,
        targets=lambda synset, _: [synset.lemmas[0]],
    ),
    "sp": Task(
        "Synonyms",
        ' is a synonym of "',
        subject=lambda synset: synset.word,
        targets=lambda synset, _: [x.replace("_", " ") for x in synset.lemmas if x != synset.word],
    ),
    "hp": Task(
        "Hypernyms",
        ' is a type of "',
        subject=lambda synset: synset.word,
        targets=lambda synset, wordnet: [wordnet[other].word for other in synset.hypernyms],
    ),
}


def task_items(task: Task, wordnet: WordNet) -> Iterator[Item]:
    template = task.template()
    for synset in wordnet.values():
        subject = task.subject(synset).strip()
        seen: Counter[str] = Counter()
        for target in task.targets(synset, wordnet):
            seen[target] += 1  # two hypernyms of one synset can have the same word
            repeat = f"#{seen[target]}" if seen[target] > 1 else ""
            yield Item(
                key=f"{synset.id}:{target}{repeat}",
                subject=subject,
                target=target,
                template=template,
                synset=synset.id,
                word=synset.word,
            )
