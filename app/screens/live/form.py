"""The inputs of the page Live."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from cap_core.base.settings import DEFAULT_MODEL, DEFAULT_PROBED_MODEL
from cap_core.engine.variants import PROTOCOLS
from cap_core.figures import labels
from cap_core.models.layers import layer_at
from cap_core.pooling.options import SpanOptions
from cap_core.recipes.examples import PromptExample
from cap_core.recipes.recipe import PromptSettings
from cap_core.text.segment import LEVELS

from ...runtime.access import is_owner, listed_models
from ...widgets import choice, state
from ...widgets.markup import notice
from ...widgets.variant_form import VARIANTS, option_inputs
from . import own_spans

_OPENING_DEPTH = 0.25
_SUGGESTED_MODELS = (
    DEFAULT_MODEL,
    "EleutherAI/pythia-160m",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    "openai-community/gpt2-medium",
    DEFAULT_PROBED_MODEL,
)


def prompt_form(examples: Sequence[PromptExample]) -> tuple[str, str | None]:
    """What the person typed, and its task, which is None for a free prompt.

    Until something is typed, each type of prompt shows its first example.
    """
    first_of_kind = {e.settings.task or labels.FREE: e.settings.text for e in reversed(examples)}

    def change_kind() -> None:
        state.update(kind=st.session_state[state.key("kind")])  # even if it is the default
        if any(state.get("text") == example.settings.text for example in examples):
            state.forget("text")

    kinds, default = labels.PROMPT_KINDS, "idm" if state.get("text") else labels.FREE
    kind = choice.one_listed(
        "Type", kinds, "kind", default, kinds.__getitem__, on_change=change_kind, width=150
    )
    example = first_of_kind.get(kind, "")
    if kind == labels.FREE:
        return choice.text("Your prompt", "prompt", example, area=True, height=68), None
    return choice.text("Your definition" if kind == "idm" else "Your word", "text", example), kind


def answers_form() -> tuple[str, str]:
    """The expected answer and the wrong one of its pair. Either may be empty."""
    return (
        choice.text("Expected answer", "answer", placeholder="The model’s own", width=150),
        choice.text("Wrong answer", "foil", placeholder="For a pair", width=150),
    )


def example_form(examples: Sequence[PromptExample]) -> None:
    by_title = {example.settings.title: example.settings for example in examples}
    key = state.key("example")
    st.menu_button(
        "Examples", list(by_title), key=key, on_click=lambda: _use(by_title[st.session_state[key]])
    )


def pooling_form() -> tuple[str, str]:
    """The level and the protocol."""
    level = choice.one_listed(
        "Pool",
        LEVELS,
        "level",
        "word",
        labels.LEVELS.__getitem__,
        on_change=own_spans.forget,
        flag="--level",
        width=150,
    )
    protocol = choice.one_listed(
        "By", PROTOCOLS, "protocol", "mean", labels.PROTOCOLS.__getitem__, width=130
    )
    return level, protocol


def layer_form(n_layers: int, name: str, label: str) -> int:
    return choice.slider(label, range(n_layers), name, layer_at(_OPENING_DEPTH, n_layers))


def options_form() -> tuple[list[str], dict[str, Any]]:
    """One model or two, and the values of the declared options."""
    owner, listed = is_owner(), listed_models()
    offered = list(dict.fromkeys([*listed, *(_SUGGESTED_MODELS if owner else ())]))
    second = None
    with st.container(width="content"):  # always there, so that the widgets after it stay put
        if len(offered) > 1:
            second = choice.one_or_none(
                "Compare with",
                offered,
                "versus",
                placeholder="A second model",
                accept_new_options=owner,
                width=230,
            )
    with st.container(horizontal=True, width="content"):
        with st.popover("Options", type="tertiary"):
            first = choice.one_listed(
                "Model",
                offered,
                "model",
                help="Type any Hugging Face name or local folder." if owner else None,
                accept_new_options=owner,
                flag="--model",
            )
            # These ask for other spans, as "Pool" does.
            chosen = option_inputs([*SpanOptions.options(), "parse"], own_spans.forget)
        with st.popover("Variants", type="tertiary"):
            chosen |= option_inputs(VARIANTS)
    linked = {state.get("model"), state.get("versus")} - {""}
    if not owner and not linked.issubset(listed):
        notice("That model is not offered here.")
    return [name for name in (first, second) if name], chosen


def _use(example: PromptSettings) -> None:
    own_spans.forget()
    state.forget("answer", "foil", "parse")
    if example.task:
        state.update(kind=example.task, text=example.text)
    else:
        state.update(kind=labels.FREE, prompt=example.text)
