"""The model's words without and with pooling, what that amounts to, and reasons to doubt it."""

from collections.abc import Sequence

from cap_core.engine.reads import Score
from cap_core.figures import labels
from cap_core.figures.answer import chance
from cap_core.figures.style import NEUTRAL, PROTOCOL_COLOURS
from cap_core.pooling.live.questions import LiveQuestion, Reply, Word
from cap_core.text.span_warnings import COPYING, LAST_TOKEN, POSITION_0, Case, pitfalls_of
from cap_core.text.tokens import Span, Tokens

from ...widgets.markup import Html, tag, token

_ROWS = 4
_CAVEATS = {
    POSITION_0: "holds position 0, whose outsized vector alone can break an answer.",
    LAST_TOKEN: "holds the last token. The answer is read there, so it may break at any layer.",
    COPYING: "contains the answer, so this may test copying, not meaning.",
}


def prediction(question: LiveQuestion, reply: Reply, warnings: Sequence[str]) -> Html:
    notices = [tag("div", text, cls="notice warning", role="status") for text in warnings]
    return tag(
        "div",
        tag("p", _verdict(question, reply), cls="verdict", role="status"),
        _side_by_side(question, reply),
        tag("div", notices, cls="caveats") if notices else "",
    )


def caveats(tokens: Tokens, spans: Sequence[Span], answer: str) -> list[str]:
    """The artefacts that may explain what pooling these spans does."""
    is_word = any(map(str.isalnum, answer))
    found = pitfalls_of(Case(tokens, spans, answer if is_word else ""))
    return [f"“{shortened(text)}” {_CAVEATS[pitfall]}" for pitfall, text in found.items()]


def shortened(text: str, most: int = 36) -> str:
    text, half = " ".join(text.split()) or "white space", most // 2 - 1
    return text if len(text) <= most else f"{text[:half].rstrip()}…{text[-half:].lstrip()}"


def _verdict(question: LiveQuestion, reply: Reply) -> list[str]:
    before, after, answer = reply.unpooled, reply.pooled, token(reply.answer.removeprefix(" "))
    said = reply.pooled_words[0]
    if len(question.spans) == len(question.ids):
        return [tag("b", "Nothing to pool. "), "Drag over some words, or press a cell of the map."]
    survives, breaks = tag("b", "The answer survives. "), tag("b", "The answer breaks. ")
    if question.foil:
        foil = token(reply.foil.removeprefix(" "))
        if not before.correct:
            pooled = ", but not once pooled." if after.correct else ", pooled or not."
            return [tag("b", "Not the model’s answer. "), "It prefers ", foil, pooled]
        if after.correct:
            return [survives, answer, " still beats ", foil, "."]
        return [breaks, foil, " overtakes ", answer, "."]
    if question.target and not before.correct:
        ranks = f" has token rank {before.rank:,} unpooled, and {after.rank:,} pooled."
        return [tag("b", "Not the model’s answer. "), answer, ranks]
    if not (after.correct or said.ids == reply.target):
        return [
            breaks,
            answer,
            f" falls to token rank {after.rank:,}." if before.correct else " is lost.",
        ]
    if after.longer:
        longer = token(after.longer.removeprefix(" "))
        if after.longer == before.longer:
            return [tag("b", "Not a whole word. "), answer, " begins ", longer, ", pooled or not."]
        tokens = "tokens survive" if len(reply.target) > 1 else "token survives"
        return [
            tag("b", "The word changes. "),
            answer,
            " becomes ",
            longer,
            f", though its {tokens}.",
        ]
    return [survives]


def _side_by_side(question: LiveQuestion, reply: Reply) -> Html:
    before = _rows(question, reply, reply.unpooled_words, reply.unpooled)
    after = _rows(question, reply, reply.pooled_words, reply.pooled)
    scale = max(word.probability for word in (*before, *after)) or 1

    def column(title: str, words: Sequence[Word], colour: str, cls: str) -> Html:
        texts = [word.text for word in words]
        rows = (
            tag(
                "li",
                token(_spelled(word, texts)),
                tag("data", chance(word.probability), value=f"{word.probability:.6g}"),
                tag("span", cls="bar", style=f"--share:{word.probability / scale:.1%};{colour}"),
                cls="answer" if word.ids == reply.target else "",
            )
            for word in words
        )
        return tag("div", tag("div", title, cls="heading"), tag("ol", rows), cls=cls)

    title = f"{labels.PROTOCOLS[question.protocol]} at layer {question.layer}"
    return tag(
        "div",
        column("Unpooled", before, f"color:{NEUTRAL}", "before"),
        column(title, after, f"color:{PROTOCOL_COLOURS[question.protocol]}", "after"),
        cls="predictions",
    )


def _rows(question: LiveQuestion, reply: Reply, words: Sequence[Word], score: Score) -> list[Word]:
    """The word that the model writes, and then others, among which are always the answers."""
    followed = [Word(reply.target, reply.answer, score.probability, True)]
    if score.foil_probability is not None:
        followed.append(Word(question.foil, reply.foil, score.foil_probability, True))
    own, *others = words
    rest = {word.ids: word for word in (*followed, *([] if question.foil else others))}
    rest.pop(own.ids, None)
    return [own, *sorted(list(rest.values())[: _ROWS - 1], key=lambda word: -word.probability)]


def _spelled(word: Word, among: Sequence[str]) -> str:
    """A word's leading space is shown only where it tells two apart."""
    bare = word.text.removeprefix(" ")
    text = bare if bare and bare not in among else word.text
    return text if word.whole else f"{text}…"
