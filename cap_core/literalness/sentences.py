"""Cut text into sentences, with the library sentencex.

The library knows abbreviations and quotation marks, and reads on across a line break. This module
adds what the layout says: paragraphs, headings, and unpunctuated sentences on lines of their own.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from sentencex import get_sentence_boundaries

from cap_core.base.errors import CapError
from cap_core.base.progress import Progress, silent
from cap_core.base.text_stream import open_text
from cap_core.text.tokens import Span

LONGEST_SENTENCE = 1000
"""In characters. A longer one is cut at a space."""
_WIDEST_WRAPPED = 200
_BLOCK = 100_000
_PARAGRAPH_END = re.compile(r"\n[^\S\n]*\n|[\f\u2029]|(?<=\S)\t")
_OPENING_QUOTE = re.compile(r'"(?<![^\s(\[]")(?=\S)')
_ENCLOSING = re.compile(r"[\"'“”‘’„«»()\[\]]")
_PIECE = re.compile(rf"(?s).{{1,{LONGEST_SENTENCE}}}(?!\S)|.{{{LONGEST_SENTENCE}}}")


def sentence_spans(text: str, language: str = "en") -> list[Span]:
    """The characters of each sentence, in order, without the white space around it."""
    # Each replacement keeps the length, and so every character's place.
    text = text.replace("\r\n", " \n").replace("\r", "\n").replace("\xa0", " ")
    # Reading may start anywhere in a file, so a straight quotation mark must show which end it is.
    text = _OPENING_QUOTE.sub("“", text).replace('"', "”")
    language = language.partition("-")[0].lower()
    cuts = [0, *(found.end() for found in _PARAGRAPH_END.finditer(text)), len(text)]
    spans = []
    for start, end in pairwise(cuts):
        for piece in _sentences(text[start:end], language):
            if sentence := piece.strip():
                first = start + len(piece) - len(piece.lstrip())
                spans.append((first, first + len(sentence)))
            start += len(piece)
    return spans


def read_sentences(
    path: Path, language: str = "en", progress: Progress = silent
) -> Iterator[tuple[int, str]]:
    """Each sentence of a file of any size, after the number of characters that come before it."""
    with open_text(path) as stream:
        if stream.is_json:
            raise CapError(f"{path} is JSON, not plain text. Save its text as a .txt file.")
        size, offset, text = path.stat().st_size, 0, ""
        while block := stream.text.read(_BLOCK):
            text += block
            # Sentences near the end may go on in the next block, so they wait for it.
            done = len(text)
            for start, end in sentence_spans(text, language):
                if end > len(text) - 2 * LONGEST_SENTENCE:
                    done = start
                    break
                yield offset + start, text[start:end]
                share = (offset + end) / (offset + len(text))
                progress("Reading the text", int(share * stream.n_bytes_read()), size)
            offset, text = offset + done, text[done:]
        for start, end in sentence_spans(text, language):
            yield offset + start, text[start:end]
        progress("Reading the text", size, size)


def _sentences(paragraph: str, language: str) -> Iterator[str]:
    """Pieces that add up to the paragraph."""
    for sentence in _split(paragraph, paragraph, language):
        # The library keeps a quotation whole, however many sentences it has.
        is_long = len(sentence) > LONGEST_SENTENCE
        parts = _split(sentence, _ENCLOSING.sub(" ", sentence), language) if is_long else [sentence]
        for part in parts:
            for line in _unwrapped(part):
                yield from _PIECE.findall(line) if len(line) > LONGEST_SENTENCE else [line]


def _split(text: str, read_as: str, language: str) -> list[str]:
    starts = [found["start_index"] for found in get_sentence_boundaries(language, read_as)]
    return [text[start:end] for start, end in pairwise([0, *starts[1:], len(text)])]


def _unwrapped(sentence: str) -> list[str]:
    """Cuts it at those line breaks that cannot have come from wrapping."""
    lines = sentence.splitlines(keepends=True)
    if len(lines) == 1:
        return lines
    if sentence.rstrip()[-1:].isalnum() or len(sentence) > LONGEST_SENTENCE:
        return lines  # nothing but the line's end says where a sentence ends
    pieces = lines[:1]
    for line, following in pairwise(lines):
        is_heading = following.lstrip()[:1].isupper() and 2 * len(line) < len(following)
        # In lower case, the library takes the last word of "so did i." for an initial.
        is_closed = sentence.islower() and line.rstrip().endswith(".")
        if is_heading or is_closed or len(line) > _WIDEST_WRAPPED:
            pieces.append(following)
        else:
            pieces[-1] += following
    return pieces
