"""Live: type a prompt, and watch it being segmented, pooled and answered."""

import streamlit as st

from cap_core.base.errors import CapError
from cap_core.pooling.outcomes import Trace
from cap_core.pooling.spans import Segmented
from cap_core.spec.pooling import PROTOCOLS, CapSettings
from cap_core.text.doubts import warn_of_spans
from cap_core.text.tokens import Span

from .. import labels
from ..data import sweeps
from ..figures.answer import answer_figure
from ..parts import live_form
from ..parts.chart import chart
from ..parts.chips import chips
from ..parts.choice import kept, one_of
from ..parts.live_prompt import LivePrompt
from ..parts.markup import notice, tag
from ..parts.predictions import side_by_side, verdict
from ..parts.tree import tree
from ..parts.waiting import watch, watch_parser
from ..runtime import loaders
from ..runtime.access import listed_models

_METHOD = """
The model runs once without pooling. Then, for each layer, the vectors entering that layer are
pooled span by span, and the remaining layers run on the shorter sequence.

**Max**, **mean** and **sum** combine a span’s vectors coordinate by coordinate. **Last token** and
**first token** are controls that keep one vector and discard the rest. **Random** spans have the
sizes of the words or phrases, in a shuffled order. The answer is read at the last token, which
stays out of its phrase unless you join it under *Options*. Under *Variants* you can pool inside a
block instead, and change how the prompt is worded. A masked model, such as BERT, is read at the
`[MASK]` in the prompt. An answer of several tokens has the rank of its worst token.
"""


def show() -> None:
    st.title("Live pooling")
    st.write(
        "Type a prompt, choose how its tokens are pooled, and see whether the answer survives."
    )
    examples = list(sweeps.examples().values())
    first_row = st.container(horizontal=True, vertical_alignment="bottom")
    with first_row:
        typed, task = live_form.prompt_form(examples)
    with st.container(horizontal=True, gap="medium"):
        live_form.example_form(examples, typed, task)
        level = live_form.level_form()
    with first_row.container(horizontal=True, width="content"):
        name, target, chosen = live_form.options_form()

    body, status = st.container(), st.container()

    model = loaders.language_model(name)
    was_loaded = model.result is not None
    with body:
        try:
            settings = CapSettings.checked(task=task, level=level, **chosen)
            prompt = LivePrompt(typed, settings, name, model.result, bool(loaders.PARSER.result))
            _show_prompt(prompt, target)
        except CapError as error:
            notice(str(error), "error")
    with st.expander("Method"):
        st.markdown(_METHOD)
    # Loading starts last, so that a stored example is on screen before it takes the processor.
    with status:
        _load(name, was_loaded)


def _load(name: str, was_loaded: bool) -> None:
    from cap_core.models.files import locate_model

    model = loaders.language_model(name)
    if not was_loaded:
        if model.result is not None:  # it arrived while the page was being drawn
            st.rerun()
        # A link can name any model, so downloading an unlisted one takes a click.
        agreed = model.running or model.finished or name in listed_models()
        if agreed or locate_model(name) or _asked_to_download(name):
            watch(model, "model")
    watch_parser(loaders.PARSER)


def _asked_to_download(name: str) -> bool:
    notice(f"The model {name} is not on this computer yet.")
    return st.button("Download it")


def _show_prompt(prompt: LivePrompt, target: str) -> None:
    if (found := prompt.segmented()) is None:
        return
    text = found.tokens.text
    with st.container():
        if text.endswith(" "):
            notice("The prompt ends with a space. Most models expect that to begin the next word.")
    spans = _show_spans(found, prompt.settings)
    if spans and (trace := prompt.trace(found.tokens, spans, target)):
        about = f"{prompt.model_name}, {labels.count(len(spans), 'span')}: {text}"
        _show_trace(trace, about, prompt.command(trace, target))


def _show_spans(found: Segmented, settings: CapSettings) -> tuple[Span, ...] | None:
    tokens, parse, by_level, _ = found
    edited = live_form.edited_spans(tokens)
    if not (spans := edited or by_level.get(settings.level)):
        return None
    if not edited:
        warn_of_spans([tokens.text], by_level, settings.parser if settings.needs_parser else "")
    with st.container(border=True):
        left, right = st.columns(2, gap="medium")
        with left.container(horizontal=True, vertical_alignment="center"):
            count = tag(
                "b",
                f"{labels.count(len(tokens), 'token')} → {labels.count(len(spans), 'span')}",
                cls="count",
            )
            st.html(
                tag("span", count, tag("small", "Press a gap between tokens to merge or split."))
            )
            if edited:
                st.button("Undo my edits", on_click=live_form.forget_edits, type="tertiary")
        with left:
            chips(tokens, spans, live_form.keep_edits)
        if parse:
            at_depth = (settings.level, settings.phrase_rule) == ("phrase", "depth") and not edited
            marked = settings.depth if at_depth else None
            right.html(tree(tokens.text, parse, marked))
    return spans


def _show_trace(trace: Trace, about: str, command: str) -> None:
    last = len(trace.pooled["mean"]) - 1
    left, right = st.columns([5, 6], gap="large")
    layer = 0
    if last:
        opening = min(labels.LIVE_OPENS_ON["layer"], last)
        bound = kept("layer", range(last + 1), opening)
        layer = right.slider("Pool at layer", 0, last, opening, **bound)
    with left:
        protocols = {name: labels.PROTOCOLS[name] for name in PROTOCOLS}
        protocol = one_of("Pool by", protocols, "protocol", labels.LIVE_OPENS_ON["protocol"])
    if protocol not in trace.pooled:  # the model, which is loading, will work it out
        return
    left, right = st.columns([5, 6], gap="large")
    left.html(verdict(trace, layer, protocol))
    left.html(side_by_side(trace, layer, protocol))
    with right:
        chart(
            answer_figure(trace, layer, protocol),
            trace.table,
            name="answer",
            alt="The answer’s probability for pooling at each layer, by each protocol",
            about=about,
            commands=[command],
            on_click=lambda protocol, layer: st.session_state.update(
                protocol=protocol, layer=layer
            ),
        )
