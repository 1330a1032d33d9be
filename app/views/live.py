"""Live: type a prompt, and watch it being segmented, pooled and answered."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from cap_core.base.errors import CapError
from cap_core.base.names import file_name
from cap_core.pooling.spans import Segmented, carried
from cap_core.spec.pooling import CapSettings
from cap_core.text.doubts import warn_of_spans
from cap_core.text.tokens import Span

from ..data import sweeps
from ..parts import live_form
from ..parts.chips import chips
from ..parts.choice import one_of
from ..parts.live_map import Answered, protocol_chart, span_map
from ..parts.live_prompt import LivePrompt
from ..parts.markup import notice, tag
from ..parts.predictions import caveats, prediction
from ..parts.tree import tree
from ..parts.waiting import watch, watch_parser
from ..runtime import loaders
from ..runtime.access import listed_models

_STYLE = Path(__file__).parents[1] / "static" / "live.css"
_VIEWS = {"map": "Map", "protocols": "Protocols", "parse": "Parse"}
_LEAD = "See what a model says next when the shaded tokens are merged into one vector."
_METHOD = """
**Pooling.** The vectors entering the chosen layer are pooled span by span, and the remaining layers
run on the shorter sequence. *Max*, *mean* and *sum* combine a span’s vectors coordinate by
coordinate. *Last token* and *first token* are controls that keep one vector and discard the rest.
*Random* spans have the sizes of the words or phrases, in a shuffled order. The answer is read at
the last token, which stays out of its phrase unless you join it under *Options*. A masked model,
such as BERT, is read at the `[MASK]` in the prompt, and fills it with one token.

**Words.** The large word is what the model writes when it takes its likeliest token at every step,
until the word ends. A lone letter goes on if it is likelier to go on than to end. The words below
it begin with the next likeliest first tokens. A word’s probability is the product of its tokens’,
so the large word is not always the most probable one.

**The verdict.** An answer survives if each of its tokens is still the likeliest, and it has the
rank of its worst token. If those tokens now begin a longer word, as *watch* begins *watchdog*, the
verdict is that the word changes. With a wrong answer beside it, an answer survives if it is the
likelier of the two. One prompt is an anecdote, and the examples were picked after seeing their
results.

**The map.** Each cell is a run in which only that word or phrase is pooled, at that layer. Press a
cell to open its run. A word of one token has nothing to pool, and so has no row.

**Keys.** On the tokens and on the map, arrow keys move and Enter picks. In a free prompt,
Shift+Enter breaks the line.
"""


def show() -> None:
    st.html(_STYLE)
    st.title("Live pooling")
    st.html(tag("p", _LEAD, cls="lead"))
    live_form.open_on_example()
    examples = list(sweeps.examples().values())
    with st.container(horizontal=True, vertical_alignment="bottom", key="live-prompt"):
        typed, task = live_form.prompt_form(examples)
        expected, foil = live_form.answers_form()
        live_form.example_form(examples)
    with st.container(horizontal=True, vertical_alignment="bottom", key="live-pooling"):
        level, protocol = live_form.pooling_form()
        sliders = st.container(horizontal=True, key="live-layers")
        names, chosen = live_form.options_form()
    body, status = st.container(), st.container()
    with st.expander("Method"):
        st.markdown(_METHOD)

    with body.container():
        if not loaders.fit_together(names):
            notice(
                "These two models do not fit in memory together. Raise CAP_MODEL_MEMORY.", "error"
            )
            names = names[:1]
    models = {name: loaders.language_model(name).result for name in names}
    with _explained(body):
        settings = CapSettings.checked(task=task, level=level, **chosen)
        has_parser = bool(loaders.PARSER.result)
        prompts = [
            LivePrompt(typed, expected, foil, settings, side, name, models[name], has_parser)
            for side, name in enumerate(names)
        ]
        _show_models(prompts, protocol, sliders)
    live_form.keep_from_opening()
    # Loading starts last, so that a stored example is on screen before it takes the processor.
    with status:
        for side, name in enumerate(models):
            if models[name] is None:
                _load(name, side)
        watch_parser(loaders.PARSER)


@contextmanager
def _explained(place: DeltaGenerator) -> Iterator[None]:
    """An error stays in this place, and the rest of the page is still drawn."""
    with place:
        try:
            yield
        except CapError as error:
            notice(str(error), "error")


def _load(name: str, side: int) -> None:
    from cap_core.models.files import locate_model

    model = loaders.language_model(name)
    if model.result is not None:  # it arrived while the page was being drawn
        st.rerun()
    # A link can name any model, so downloading an unlisted one takes a click.
    agreed = model.running or model.finished or name in listed_models()
    if agreed or locate_model(name) or _asked_to_download(name, side):
        watch(model, f"model-{side}")


def _asked_to_download(name: str, side: int) -> bool:
    notice(f"The model {name} is not on this computer yet.")
    return st.button("Download it", key=f"download-model-{side}")


def _show_models(prompts: Sequence[LivePrompt], protocol: str, sliders: DeltaGenerator) -> None:
    """Each model's answer at the chosen layer is drawn before any of the other layers is run."""
    tops = st.columns(len(prompts), border=True)
    if prompts[1:]:
        answers, tabs, details = list(tops), st.container(), list(st.columns(2))
    else:
        left, right = st.columns([5, 6], gap="large")
        answers, tabs, details = [left], right.container(), [right]
    with tabs:
        view = one_of("View", _VIEWS, "view", label_visibility="collapsed")

    found: dict[int, Segmented] = {}
    for prompt in prompts:
        with _explained(tops[prompt.side].container()):
            _introduce(prompt)
            if segmented := prompt.segmented():
                found[prompt.side] = segmented
    runs, layers = [], dict[int, tuple[str, int]]()
    for side, segmented in found.items():
        prompt, name = prompts[side], "layer2" if layers else "layer"
        if prompt.n_layers not in layers:  # models of one depth share a slider
            with sliders:
                label = "Second model’s layer" if layers else "At layer"
                layers[prompt.n_layers] = name, live_form.layer_form(prompt.n_layers, name, label)
        with tops[side]:
            spans = _show_spans(prompt, found)
        with _explained(answers[side].container()):
            key, layer = layers[prompt.n_layers]
            question = spans and prompt.question(segmented.tokens, spans, layer, protocol)
            if question and (reply := prompt.reply(question)):
                runs.append(Answered(prompt, segmented, question, reply, key))
                _show_answer(runs[-1])
    for run in runs:
        with _explained(details[run.prompt.side].container()):
            if prompts[1:]:
                st.html(tag("b", file_name(run.prompt.model_name), cls="model-name"))
            _show_view(run, view)


def _introduce(prompt: LivePrompt) -> None:
    picked = tag("small", "picked example", title="It was picked after seeing its result.")
    name = tag("b", file_name(prompt.model_name))
    st.html(tag("div", name, picked if prompt.example else "", cls="model-name"))
    if prompt.item.prompt.endswith(" "):
        notice("The prompt ends with a space. Most models expect that to begin the next word.")


def _edited_spans(side: int, found: dict[int, Segmented]) -> tuple[Span, ...] | None:
    """Spans that were edited in one model's tokens pool the same text in the other's."""
    for source, (tokens, *_) in found.items():
        if spans := live_form.edited_spans(tokens, source):
            return carried(spans, tokens, found[side].tokens)
    return None


def _show_spans(prompt: LivePrompt, found: dict[int, Segmented]) -> tuple[Span, ...] | None:
    side, settings, (tokens, _, by_level, _) = prompt.side, prompt.settings, found[prompt.side]
    edited = _edited_spans(side, found)
    if not (spans := edited or by_level.get(settings.level)):
        return None
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chips(tokens, spans, bool(edited), partial(live_form.keep_edits, side=side), f"chips{side}")
        if edited:
            st.button("Undo my edits", f"undo{side}", on_click=live_form.forget_edits)
    if not edited:
        warn_of_spans([tokens.text], by_level, settings.parser if settings.needs_parser else "")
    return spans


def _show_answer(run: Answered) -> None:
    tokens, spans, model = run.found.tokens, run.question.spans, run.prompt.model
    st.html(prediction(run.question, run.reply, caveats(tokens, spans, run.reply.answer)))
    can_start = not tokens.start_tokens and (model is None or len(model.tokenizer.start) == 1)
    if spans[0] != (0, 1) and can_start:
        add = partial(live_form.add_start_token, spans, run.prompt.side)
        st.button("Add a start token", run.name("add-start"), on_click=add)


def _show_view(run: Answered, view: str) -> None:
    settings, (tokens, parse, *_) = run.prompt.settings, run.found
    if view == "map":
        span_map(run, live_form.keep_edits)
    elif view == "protocols":
        protocol_chart(run)
    elif parse:
        at_depth = (settings.level, settings.phrase_rule) == ("phrase", "depth")
        marked = settings.depth if at_depth and not live_form.is_edited() else None
        st.html(tree(tokens.text, parse, marked))
