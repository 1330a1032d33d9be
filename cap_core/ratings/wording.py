"""Sort the texts that raters saw into sets that are worded alike but for their phrase.

No language is assumed. A text's phrase is one of its paragraphs, or something that it quotes or
emphasises. Of its other sentences, those that also come with other phrases are the question's
wording, and the rest are the phrase's context. Every way to read the texts so is returned.
"""

import html
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from cap_core.tables.cells import folded, is_number

BLANK = "___"
PARAGRAPH = "\u2029"
"""A reader puts this where its tool joins two texts, such as a matrix's question and its row."""

_MOST_PIECES, _LONGEST_TEXT = 12, 5000
_MOST_ALTERNATIVES = 4
_TAG = re.compile(r"</?([a-zA-Z]\w*)[^<>]*>")
_INLINE_TAG = re.compile(r"</?(?:b|i|u|em|strong|span|mark|font|q)\b[^<>]*>", re.IGNORECASE)
_EMPHASISED = re.compile(r"<(?:b|i|u|em|strong|span|mark|font|q)\b[^<>]*>([^<>]+)</", re.IGNORECASE)
_QUOTED = re.compile(
    r'["“”«»„「『]\s?([^"“”«»„「」『』]+?)\s?["“”«»」』]'
    r"|(?<!\w)['‘]([^‘]{1,300}?)['’](?!\w)"
    r"|\[([^][]+)\]\Z"
)
_SENTENCE_END = re.compile(r"(?<=[.!?…؟])\s+|(?<=[。！？])\s*")
_PUNCTUATED = re.compile(r"[.!?…؟。！？:：](\s|\Z)")
_ASKING = tuple("?؟？:：")


class Stimulus(NamedTuple):
    phrase: str
    sentence: str = ""


@dataclass(frozen=True)
class Alike:
    """Texts that differ only in their phrase and its context."""

    wording: str
    """With a blank for the phrase. It is only a blank if the texts share no words."""
    items: dict[str, Stimulus]
    """By text."""
    doubt: str = ""


class _Reading(NamedTuple):
    """One way to take a phrase out of a text."""

    phrase: str
    place: tuple[int, bool]
    """The number of its paragraph, and whether it is all of that."""
    sentences: list[str]
    """All of the text, with a blank for the phrase."""


def sort_by_wording(texts: Iterable[str]) -> list[Alike]:
    """Each text is in at least one of the sets. The largest plain ones come first."""
    distinct = list(dict.fromkeys(texts))
    found = _without_coarser(_sharing_a_frame(distinct))
    covered: set[str] = set()
    covering, alternatives = [], []
    for alike in sorted(found, key=lambda alike: (bool(alike.doubt), -len(alike.items))):
        if covered.issuperset(alike.items):
            alternatives.append(alike)
        else:
            covering.append(alike)
            covered.update(alike.items)
    rest = _sort_unframed([text for text in distinct if text not in covered])
    return [*covering, *rest, *alternatives[:_MOST_ALTERNATIVES]]


def around_phrases(shown: Collection[tuple[str, str]]) -> dict[tuple[str, str], tuple[str, str]]:
    """For each text and its known phrase, the wording that it shares, and its own sentence."""
    sentences, phrases_of = {}, defaultdict(set)
    for text, phrase in shown:
        blanked = (paragraph.replace(phrase, BLANK) for paragraph in _paragraphs(text))
        sentences[text, phrase] = [part for each in blanked for part in _sentences(each)]
        for sentence in sentences[text, phrase]:
            phrases_of[sentence].add(phrase)
    is_alone = len({phrase for _, phrase in shown}) == 1
    found = {}
    for (text, phrase), parts in sentences.items():
        shared = [part for part in parts if is_alone or len(phrases_of[part]) > 1]
        own = " ".join(part for part in parts if part not in shared)
        context = own.replace(BLANK, phrase) if BLANK in own else ""
        found[text, phrase] = " ".join(shared), context
    return found


def plain(markup: str) -> str:
    """The text without its HTML, on one line."""
    return " ".join(_paragraphs(markup))


def _paragraphs(markup: str) -> list[str]:
    breaks = " " if _TAG.search(markup) else PARAGRAPH  # in HTML, a line break is only a space
    text = _TAG.sub(PARAGRAPH, _INLINE_TAG.sub("", markup)).replace("\n", breaks)
    paragraphs = (" ".join(html.unescape(part).split()) for part in text.split(PARAGRAPH))
    return [paragraph for paragraph in paragraphs if paragraph]


def _sentences(paragraph: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(paragraph) if sentence]


def _marked(text: str, paragraph: str) -> list[tuple[int, int]]:
    """Where the paragraph has something that the text quotes or emphasises."""
    spans = [quoted.span(quoted.lastindex or 0) for quoted in _QUOTED.finditer(paragraph)]
    for words in map(plain, _EMPHASISED.findall(text)):
        is_quoted = any(paragraph[start:end] == words for start, end in spans)
        if words and words in paragraph and not is_quoted:
            spans.append((paragraph.index(words), paragraph.index(words) + len(words)))
    return spans


def _readings(text: str) -> Iterator[_Reading]:
    paragraphs = _paragraphs(text)
    if len(text) > _LONGEST_TEXT or len(paragraphs) > _MOST_PIECES:
        return
    for at, paragraph in enumerate(paragraphs):
        whole = [(0, len(paragraph))] if len(paragraphs) > 1 else []
        for start, end in dict.fromkeys([*whole, *_marked(text, paragraph)[:_MOST_PIECES]]):
            blanked = paragraphs.copy()
            blanked[at] = paragraph[:start] + BLANK + paragraph[end:]
            sentences = [sentence for each in blanked for sentence in _sentences(each)]
            yield _Reading(paragraph[start:end], (at, blanked[at] == BLANK), sentences)


def _sharing_a_frame(texts: list[str]) -> list[Alike]:
    readings = [(text, reading) for text in texts for reading in _readings(text)]
    with_phrase, with_sentence = defaultdict(set), defaultdict(set)
    for text, reading in readings:
        with_phrase[reading.phrase].add(text)
        for sentence in reading.sentences:
            with_sentence[sentence].add(text)

    frames = defaultdict[tuple[str, tuple[int, bool]], dict[str, Stimulus]](dict)
    ambiguous = set()
    for text, (phrase, place, sentences) in readings:
        own = [s for s in sentences if s != BLANK and with_sentence[s] <= with_phrase[phrase]]
        shared = (BLANK if s in own else s for s in sentences if s not in own or BLANK in s)
        frame = " ".join(shared), place
        item = Stimulus(phrase, " ".join(own).replace(BLANK, phrase))
        is_stem = len(with_phrase[phrase]) > 1 and folded(phrase) not in folded(item.sentence)
        if frame[0] == BLANK and item.sentence and is_stem:
            continue  # what these texts share is their question, and no phrase
        if frames[frame].setdefault(text, item).phrase != phrase:
            ambiguous.add(frame)
    several = "Some texts mark more than one thing. The first is read as the phrase."
    return [
        Alike(frame[0], items, several if frame in ambiguous else _doubt(items.values()))
        for frame, items in frames.items()
        if len({item.phrase for item in items.values()}) > 1
    ]


def _doubt(items: Collection[Stimulus]) -> str:
    if any(item.phrase.endswith(_ASKING) or is_number(item.phrase) for item in items):
        return "Some of these are questions or numbers, and perhaps no phrases."
    contexts = [item for item in items if item.sentence]
    if any(folded(phrase) not in folded(sentence) for phrase, sentence in contexts):
        return "Some of the sentences do not hold their phrase as it is written."
    if 0 < len(contexts) < len(items):
        return "Only some of these have a sentence."
    if any(item.sentence.endswith(_ASKING) for item in contexts):
        return "Some of the sentences are questions, and perhaps no contexts."
    return ""


def _without_coarser(found: list[Alike]) -> list[Alike]:
    """Drop a set whose phrases are just paragraphs around the phrases of another set."""
    holding = defaultdict(list)
    for alike in found:
        for text in alike.items:
            holding[text].append(alike)

    def is_within(fine: Alike, coarse: Alike) -> bool:
        return all(
            text in fine.items and folded(fine.items[text].phrase) in folded(item.phrase)
            for text, item in coarse.items.items()
        )

    kept, dropped = [], set()
    for alike in reversed(found):  # of two that are the same, the first stays
        others = (other for other in holding[next(iter(alike.items))] if other is not alike)
        if any(id(other) not in dropped and is_within(other, alike) for other in others):
            dropped.add(id(alike))
        else:
            kept.append(alike)
    return kept[::-1]


def _sort_unframed(texts: list[str]) -> list[Alike]:
    """Texts in which no quotes or paragraphs set a phrase apart from wording that others have."""
    found = []
    bare = defaultdict[tuple[str, ...], dict[str, Stimulus]](dict)
    punctuated = {}
    for text in texts:
        line = plain(text) or text
        marked = _marked(text, line) if len(text) <= _LONGEST_TEXT else []
        if len(marked) == 1:
            [(start, end)] = marked
            items = {text: Stimulus(line[start:end])}
            found.append(Alike(line[:start] + BLANK + line[end:], items, "No other is worded so."))
        elif _PUNCTUATED.search(line):
            punctuated[text] = line
        else:
            bare[tuple(_TAG.findall(text))][text] = Stimulus(line)
    found += [Alike(BLANK, items, _doubt(items.values())) for items in bare.values()]
    found += _with_common_ends(punctuated)
    if punctuated:
        whole = {text: Stimulus(line) for text, line in punctuated.items()}
        found.append(Alike(BLANK, whole, "These are whole sentences, and perhaps no phrases."))
    return found


def _with_common_ends(lines: Mapping[str, str]) -> list[Alike]:
    """Questions that begin or end with the same words, as “How literal is red tape?” may."""
    words = {text: re.findall(r"\s*(?:[\w'’-]+|\S)", f" {line}") for text, line in lines.items()}
    by_end = defaultdict(list)
    for text, own in words.items():
        by_end["start", *own[:2]].append(text)
        by_end["end", *own[-3:]].append(text)
    found = []
    for texts in dict.fromkeys(tuple(texts) for texts in by_end.values() if len(texts) > 1):
        before = _common_start([words[text] for text in texts])
        rests = {text: words[text][len(before) :] for text in texts}
        after = _common_start([rest[::-1] for rest in rests.values()])[::-1]
        phrases = {t: "".join(rest[: len(rest) - len(after)]).strip() for t, rest in rests.items()}
        if all(phrases.values()):
            wording = f"{''.join(before)} {BLANK}{''.join(after)}".strip()
            doubt = "Nothing marks where a phrase begins and ends, so check them."
            found.append(
                Alike(wording, {t: Stimulus(phrase) for t, phrase in phrases.items()}, doubt)
            )
    return found


def _common_start(lists: list[list[str]]) -> list[str]:
    alike = takewhile(lambda words: len(set(words)) == 1, zip(*lists, strict=False))
    return [words[0] for words in alike]
