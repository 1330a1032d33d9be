"""The live page's inputs. Each is kept in the URL, and so are spans edited by hand."""

from collections.abc import Iterable, Sequence
from typing import Any

import streamlit as st

from cap_core.base.settings import DEFAULT_MODEL, DEFAULT_PROBED_MODEL
from cap_core.results.examples import PromptExample
from cap_core.spec.pooling import PROTOCOLS, SpanOptions, layer_at
from cap_core.spec.recipe import PromptSettings
from cap_core.text.segment import LEVELS
from cap_core.text.tokens import Span, Tokens, spans_from_ends

from .. import labels
from ..runtime.access import is_owner, listed_models
from .choice import kept, one_listed
from .markup import notice
from .variant_form import VARIANTS, option_inputs

_ENDS = ("ends", "ends2")
"""Where spans end, in the tokens of the first or the second model: whichever was edited last."""
_OPENING = {"kind": labels.FREE, "level": "word"}
"""The view that an empty address opens: the first free example, which pools no position 0. What an
address leaves out otherwise means what it does in released links."""
_SUGGESTED = (
    *(DEFAULT_MODEL, "EleutherAI/pythia-160m", "HuggingFaceTB/SmolLM2-135M-Instruct"),
    *("openai-community/gpt2-medium", DEFAULT_PROBED_MODEL),
)


def open_on_example() -> None:
    if not st.query_params and "kind" not in st.session_state:
        st.query_params.update(_OPENING)


def keep_from_opening() -> None:
    """A view with nothing but defaults still needs an address, or a reload would replace it."""
    if not st.query_params:
        st.query_params["kind"] = st.session_state["kind"]


def is_edited() -> bool:
    return any(key in st.query_params for key in _ENDS)


def forget_edits() -> None:
    for key in _ENDS:
        st.query_params.pop(key, None)


def keep_edits(ends: Iterable[int], side: int = 0) -> None:
    st.query_params.pop(_ENDS[1 - side], None)
    st.query_params[_ENDS[side]] = "-".join(map(str, sorted(ends)))


def edited_spans(tokens: Tokens, side: int = 0) -> tuple[Span, ...] | None:
    """The spans in the URL, if there are any and they fit this prompt."""
    allowed = {str(cut): cut for cut in tokens.cuts()}
    given = set(st.query_params.get(_ENDS[side], "").split("-"))
    if not given <= allowed.keys() or str(len(tokens)) not in given:
        return None
    return spans_from_ends(sorted({allowed[end] for end in given} | tokens.mask_edges()))


def prompt_form(examples: Sequence[PromptExample]) -> tuple[str, str | None]:
    """What the person typed, and its task, which is None for a free prompt."""
    first_of_kind = {e.settings.task or labels.FREE: e.settings for e in reversed(examples)}
    first = examples[0].settings

    def change_kind() -> None:
        _new_prompt()
        typed = st.session_state.get("text", first.text)
        is_example = any(typed == example.settings.text for example in examples)
        if is_example and st.session_state["kind"] in first_of_kind:
            _use(first_of_kind[st.session_state["kind"]])

    kinds = labels.PROMPT_KINDS
    kind = one_listed(
        "Type", kinds, "kind", first.task, kinds.__getitem__, on_change=change_kind, width=150
    )
    bound: dict[str, Any] = {"bind": "query-params", "on_change": _new_prompt}
    if kind == labels.FREE:
        default = first_of_kind[kind].text
        return st.text_area("Your prompt", default, 68, key="prompt", **bound), None
    label = "Your definition" if kind == "idm" else "Your word"
    return st.text_input(label, first.text, key="text", **bound), kind


def answers_form() -> tuple[str, str]:
    """The expected answer and the wrong one of its pair. Either may be empty."""
    bound: dict[str, Any] = {"bind": "query-params", "width": 150}
    return (
        st.text_input("Expected answer", key="answer", placeholder="The model’s own", **bound),
        st.text_input("Wrong answer", key="foil", placeholder="For a pair", **bound),
    )


def example_form(examples: Sequence[PromptExample]) -> None:
    by_title = {example.settings.title: example.settings for example in examples}
    st.menu_button(
        "Examples",
        list(by_title),
        key="live_example",
        on_click=lambda: _use(by_title[st.session_state["live_example"]]),
    )


def pooling_form() -> tuple[str, str]:
    """The level and the protocol."""
    opening, name_level = labels.LIVE_OPENS_ON, labels.LEVELS.__getitem__
    name_protocol = labels.PROTOCOLS.__getitem__
    return (
        one_listed(
            "Pool", LEVELS, "level", opening["level"], name_level, on_change=forget_edits, width=150
        ),
        one_listed("By", PROTOCOLS, "protocol", opening["protocol"], name_protocol, width=130),
    )


def layer_form(n_layers: int, key: str = "layer", label: str = "At layer") -> int:
    if n_layers == 1:
        return 0
    opening = min(labels.LIVE_OPENS_ON["layer"], n_layers - 1)
    if key != "layer":  # no released link depends on it, so it can open at the same relative depth
        opening = layer_at(0.25, n_layers)
    return int(st.slider(label, 0, n_layers - 1, opening, **kept(key, range(n_layers), opening)))


def options_form() -> tuple[list[str], dict[str, Any]]:
    """One model or two, and the values of the declared options."""
    owner, listed = is_owner(), listed_models()
    offered = list(dict.fromkeys([*listed, *(_SUGGESTED if owner else ())]))
    alike: dict[str, Any] = {"accept_new_options": owner, "bind": "query-params"}
    second = st.query_params.get("versus")
    with st.container(width="content"):  # always there, so that the widgets after it stay put
        if offered[1:]:
            second = st.selectbox(
                "Compare with",
                offered,
                None,
                key="versus",
                placeholder="A second model",
                on_change=_new_second_model,
                width=230,
                **alike,
            )
    with st.container(horizontal=True, width="content"):
        with st.popover("Options", type="tertiary"):
            hint = "Type any Hugging Face name or local folder." if owner else None
            first = st.selectbox(
                "Model", offered, key="model", help=hint, on_change=forget_edits, **alike
            )
            chosen = option_inputs([*SpanOptions.options(), "parse"], forget_edits)
        with st.popover("Variants", type="tertiary"):
            chosen |= option_inputs(VARIANTS, forget_edits)
    names = [str(name) for name in (first, second) if name]
    if not owner and set(names) - set(listed):  # never rely on the browser to enforce this
        notice("That model is not offered here.")
        names = [name for name in names if name in listed]
    return names or listed[:1], chosen


def add_start_token(spans: Sequence[Span], side: int) -> None:
    """Edited spans stay on their words, one token further on."""
    st.session_state["start"] = "on"
    if is_edited():
        keep_edits([1, *(end + 1 for _, end in spans)], side)


def _use(example: PromptSettings) -> None:
    _new_prompt()
    st.session_state["kind"] = example.task or labels.FREE
    st.session_state["text" if example.task else "prompt"] = example.text


def _new_second_model() -> None:
    st.query_params.pop(_ENDS[1], None)


def _new_prompt() -> None:
    forget_edits()
    for key in ("answer", "foil", "parse"):
        st.session_state[key] = ""
