"""The live page's inputs. Each is kept in the URL, and so are spans edited by hand."""

from collections.abc import Sequence
from typing import Any

import streamlit as st

from cap_core.results.examples import PromptExample
from cap_core.spec.pooling import SpanOptions
from cap_core.spec.recipe import PromptSettings
from cap_core.text.segment import LEVELS
from cap_core.text.tokens import Span, Tokens, spans_from_ends

from .. import labels
from ..runtime.access import is_owner, listed_models
from .choice import examples_row, one_of
from .markup import notice
from .variant_form import VARIANTS, option_inputs

_ENDS = "ends"


def forget_edits() -> None:
    st.query_params.pop(_ENDS, None)


def keep_edits(ends: Sequence[int]) -> None:
    st.query_params[_ENDS] = "-".join(map(str, ends))


def edited_spans(tokens: Tokens) -> tuple[Span, ...] | None:
    """The spans in the URL, if there are any and they fit this prompt."""
    allowed = {str(cut): cut for cut in tokens.cuts()}
    given = set(st.query_params.get(_ENDS, "").split("-"))
    if not given <= allowed.keys() or str(len(tokens)) not in given:
        return None
    return spans_from_ends(sorted({allowed[end] for end in given} | tokens.mask_edges()))


def prompt_form(examples: Sequence[PromptExample]) -> tuple[str, str | None]:
    """What the person typed, and its task, which is None for a free prompt."""
    first_of_kind = {e.settings.task or labels.FREE: e.settings for e in reversed(examples)}
    opening = examples[0].settings

    def change_kind() -> None:
        _new_prompt()
        typed = st.session_state.get("text", opening.text)
        is_example = any(typed == example.settings.text for example in examples)
        if is_example and st.session_state["kind"] in first_of_kind:
            _use(first_of_kind[st.session_state["kind"]])

    kind = one_of(
        "Prompt type",
        labels.PROMPT_KINDS,
        "kind",
        opening.task,
        on_change=change_kind,
        size="large",
    )
    bound: dict[str, Any] = {"bind": "query-params", "on_change": _new_prompt}
    if kind == labels.FREE:
        default = first_of_kind[kind].text
        return st.text_area("Your prompt", default, 68, key="prompt", **bound), None
    label = "Your definition" if kind == "idm" else "Your word"
    return st.text_input(label, opening.text, key="text", **bound), kind


def example_form(examples: Sequence[PromptExample], typed: str, task: str | None) -> None:
    by_title = {example.settings.title: example.settings for example in examples}
    shown = next((e for e in by_title.values() if (e.text, e.task) == (typed, task)), None)
    examples_row(by_title, shown, _use)


def level_form() -> str:
    levels = {level: labels.LEVELS[level] for level in LEVELS}
    return one_of(
        "Group tokens into", levels, "level", labels.LIVE_OPENS_ON["level"], on_change=forget_edits
    )


def options_form() -> tuple[str, str, dict[str, Any]]:
    """The model, the target, and the values of the declared options."""
    with st.popover("Options", icon=":material/tune:", type="tertiary"):
        owner = is_owner()
        model = st.selectbox(
            "Model",
            listed_models(),
            key="model",
            accept_new_options=owner,
            help="Type any Hugging Face name or local folder." if owner else None,
            bind="query-params",
            on_change=forget_edits,
        )
        target = st.text_input(
            "Target", key="answer", placeholder="The model’s own answer", bind="query-params"
        )
        chosen = option_inputs([*SpanOptions.options(), "parse"], forget_edits)
    with st.popover("Variants", icon=":material/science:", type="tertiary"):
        chosen |= option_inputs(VARIANTS, forget_edits)
    if not owner and model not in listed_models():  # never rely on the browser to enforce this
        notice("That model is not offered here, so the default one is used.")
        model = listed_models()[0]
    return str(model), target, chosen


def _use(example: PromptSettings) -> None:
    _new_prompt()
    st.session_state["kind"] = example.task or labels.FREE
    st.session_state["text" if example.task else "prompt"] = example.text


def _new_prompt() -> None:
    forget_edits()
    st.session_state["answer"] = st.session_state["parse"] = ""
