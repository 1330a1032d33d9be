"""Live: type a prompt, and watch it being segmented, pooled and answered."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cap_core.base.errors import CapError
from cap_core.pooling.options import CapSettings
from cap_core.pooling.site_depths import site_note
from cap_core.pooling.spans import Segmented
from cap_core.pooling.start_token import START_ADDED, holds_position_0
from cap_core.text.language_warnings import warn_of_spans, warn_of_unknown
from cap_core.text.tokens import Span

from ...data import sweeps
from ...runtime import loaders
from ...widgets import state
from ...widgets.choice import one_of
from ...widgets.markup import notice, tag
from ...widgets.model_loading import watch_model
from ...widgets.waiting import watch_parser
from . import form, own_spans
from .all_layers import Answered, protocol_chart, span_map
from .answering import LivePrompt
from .chips import chips
from .parse_drawing import tree
from .predictions import caveats, prediction

_STYLE = Path(__file__).with_name("live.css")
_VIEWS = {"map": "Map", "protocols": "Protocols", "parse": "Parse"}
_LEAD = "See what a model says next when the shaded tokens are merged into one vector."
_START_KEPT = "A start token stays first, as it was when you made these spans."
_NO_ROOM = (
    "These two models do not fit in memory together. Choose a smaller one under “Compare with”, "
    "or start the app with a higher CAP_MODEL_MEMORY."
)
_METHOD = """
**Pooling.** The vectors entering the chosen layer are pooled span by span, and the remaining layers
run on the shorter sequence. *Max*, *mean* and *sum* combine a span’s vectors coordinate by
coordinate. *Last token* and *first token* are controls that keep one vector and discard the rest.
*Random* spans have the sizes of the words or phrases, in a shuffled order. The answer is read at
the last token, which stays out of its phrase unless you join it under *Options*. A masked model,
such as BERT, is read at the `[MASK]` in the prompt, and fills it with one token.

**The start token.** Most models keep an outsized vector at position 0, which swamps any span that
holds it. If one of your spans would, a start token goes first, for everything on the page. For the
paper’s rule, set *Start-of-text token* under *Variants* to *The model’s own*.

**Words.** The large word is what the model writes when it takes its likeliest token at every step,
until the word ends. A lone letter goes on if it is likelier to go on than to end. The words below
it begin with the next likeliest first tokens. A word’s probability is the product of its tokens’,
so the large word is not always the most probable one.

**The verdict.** An answer survives if each of its tokens is still the likeliest, and it has the
rank of its worst token. If those tokens now begin a longer word, as *watch* begins *watchdog*, the
verdict is that the word changes. With a wrong answer beside it, an answer survives if it is the
likelier of the two. One prompt is an anecdote, and the examples were picked after seeing their
results.

**The map.** Each cell is a run in which only that word, phrase or span of yours is pooled, at that
layer. Press a cell to open its run. A word of one token has nothing to pool, and so has no row.

**Keys.** On the tokens and on the map, arrow keys move and Enter picks. In a free prompt,
Shift+Enter breaks the line.
"""


def show() -> None:
    st.html(_STYLE)
    st.title("Live pooling")
    st.html(tag("p", _LEAD, cls="lead"))
    examples = list(sweeps.examples().values())
    with st.container(horizontal=True, vertical_alignment="bottom", key="live-prompt"):
        typed, task = form.prompt_form(examples)
        expected, foil = form.answers_form()
        form.example_form(examples)
    with st.container(horizontal=True, vertical_alignment="bottom", key="live-pooling"):
        level, protocol = form.pooling_form()
        sliders = st.container(horizontal=True, key="live-layers")
        names, chosen = form.options_form()
    body, status = st.container(key="live-body"), st.container()
    with st.expander("Method"):
        st.markdown(_METHOD)

    with body.container():
        if not loaders.fit_together(names):
            notice(_NO_ROOM, "error")
            names = names[:1]
    models = {name: loaders.language_model(name).result for name in names}
    with _explained(body):
        settings = CapSettings.checked(task=task, level=level, **chosen)
        has_parser = bool(loaders.PARSER.result)
        prompts = [
            LivePrompt(typed, expected, foil, settings, side, name, models[name], has_parser)
            for side, name in enumerate(names)
        ]
        _show_models(_with_start_token_if_needed(prompts), protocol, sliders)
    # Loading starts last, so that a stored example is on screen before it takes the processor.
    with status:
        for side, name in enumerate(models):
            if models[name] is None:
                watch_model(name, f"model-{side}")
        watch_parser(loaders.PARSER)


@contextmanager
def _explained(place: DeltaGenerator) -> Iterator[None]:
    """An error stays in this place, and the rest of the page is still drawn."""
    with place:
        try:
            yield
        except CapError as error:
            notice(str(error), "error")


def _with_start_token_if_needed(prompts: Sequence[LivePrompt]) -> Sequence[LivePrompt]:
    """If either model would pool position 0, both get a start token, so that they compare."""
    if prompts[0].settings.start_token != "auto":
        return prompts
    found: dict[int, Segmented] = {}
    for prompt in prompts:
        with suppress(CapError):  # it is shown where the prompt is drawn
            if segmented := prompt.segmented():
                found[prompt.side] = segmented
    chosen = [_chosen_spans(prompts[side], found) or () for side in found]
    if not (any(map(holds_position_0, chosen)) or own_spans.follow_start_token()):
        return prompts
    bare = [side for side, segmented in found.items() if not segmented.tokens.start_tokens]
    return [p.after_start_token() if p.side in bare and p.can_start else p for p in prompts]


def _chosen_spans(prompt: LivePrompt, found: dict[int, Segmented]) -> tuple[Span, ...] | None:
    """Those made by hand, or else the level's. None while these wait for the parser."""
    tokens = {side: segmented.tokens for side, segmented in found.items()}
    by_hand = own_spans.spans_in(tokens, prompt.side)
    return by_hand or found[prompt.side].spans.get(prompt.settings.level)


def _show_models(prompts: Sequence[LivePrompt], protocol: str, sliders: DeltaGenerator) -> None:
    """Each model's answer at the chosen layer is drawn before any of the other layers is run."""
    tops = st.columns(len(prompts), border=True)
    if len(prompts) > 1:
        below = st.container(key="live-details")
        answers, tabs, details = list(tops), below.container(), list(below.columns(2))
    else:
        left, right = st.container(key="live-results").columns([5, 6], gap="large")
        answers, tabs, details = [left], right.container(), [right]
    with tabs:
        view = one_of("View", _VIEWS, "view", label_visibility="collapsed")

    found: dict[int, Segmented] = {}
    for prompt in prompts:
        with _explained(tops[prompt.side].container()):
            _introduce(prompt)
            if segmented := prompt.segmented():
                found[prompt.side] = segmented
    runs = []
    layers: dict[int, tuple[str, int]] = {}
    for side, segmented in found.items():
        prompt = prompts[side]
        if prompt.n_layers not in layers:  # models of one depth share a slider
            name, label = ("layer2", "Second model’s layer") if side else ("layer", "At layer")
            with sliders:
                layers[prompt.n_layers] = name, form.layer_form(prompt.n_layers, name, label)
        with tops[side]:
            spans = _show_spans(prompt, found)
        with _explained(answers[side].container()):
            layer_name, layer = layers[prompt.n_layers]
            question = spans and prompt.question(segmented.tokens, spans, layer, protocol)
            if question and (reply := prompt.reply(question)):
                runs.append(Answered(prompt, segmented, question, reply, layer_name))
                _show_answer(runs[-1])
    for run in runs:
        with _explained(details[run.prompt.side].container()):
            if len(prompts) > 1:
                st.html(tag("b", run.prompt.model_label, cls="model-name"))
            _show_view(run, view)


def _introduce(prompt: LivePrompt) -> None:
    picked = tag("small", "picked example", title="It was picked after seeing its result.")
    name = tag("b", prompt.model_label)
    st.html(tag("div", name, picked if prompt.example else "", cls="model-name"))
    if prompt.item.prompt.endswith(" "):
        notice("The prompt ends with a space. Most models expect that to begin the next word.")
    if prompt.model:
        warn_of_unknown([prompt.item.prompt], prompt.model.tokenizer.unknown_in, prompt.model_name)


def _show_spans(prompt: LivePrompt, found: dict[int, Segmented]) -> tuple[Span, ...] | None:
    side, settings, tokens = prompt.side, prompt.settings, found[prompt.side].tokens
    if not (spans := _chosen_spans(prompt, found)):
        return None
    by_hand = own_spans.exist()
    keep = partial(own_spans.keep, tokens=tokens, side=side, start_added=prompt.start_added)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chips(tokens, spans, by_hand, keep, state.key(f"chips{side}"))
        if by_hand:
            st.button("Undo my edits", state.key(f"undo{side}"), on_click=own_spans.forget)
    with st.container():
        if prompt.start_added:
            is_needed = not by_hand or any(start == 1 and end > 2 for start, end in spans)
            st.html(tag("small", START_ADDED if is_needed else _START_KEPT, role="status"))
        if not by_hand:
            parser = settings.parser if settings.needs_parser else ""
            warn_of_spans([tokens.text], [settings.level], parser)
    return spans


def _show_answer(run: Answered) -> None:
    warnings = caveats(run.found.tokens, run.question.spans, run.reply.answer)
    st.html(prediction(run.question, run.reply, warnings))
    if note := site_note(run.prompt.settings.site):
        notice(note)


def _show_view(run: Answered, view: str) -> None:
    settings, (tokens, parse, *_) = run.prompt.settings, run.found
    if view == "map":
        span_map(run)
    elif view == "protocols":
        protocol_chart(run)
    elif parse:
        at_depth = (settings.level, settings.phrase_rule) == ("phrase", "depth")
        marked = settings.depth if at_depth and not own_spans.exist() else None
        st.html(tree(tokens.text, parse, marked))
