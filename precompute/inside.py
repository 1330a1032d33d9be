"""The commands ``merges``, ``meaning`` and ``heads``."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cap_core.inside.options import DEFAULT_MODEL, HeadsOptions, MeaningOptions, check_text
from cap_core.inside.results import Result
from cap_core.inside.spans import characters_of

from . import options
from .terminal import print_json, show_progress

if TYPE_CHECKING:
    from cap_core.models.language_model import LanguageModel

Text = Annotated[str, Argument(help="Used as typed, after the model's start token.")]
Span = Annotated[
    str, Option(help="Words of the prompt, or a range of its characters, such as 11:28.")
]


def merges(
    text: Text,
    model: options.Model = DEFAULT_MODEL,
    device: options.Device = "auto",
    dtype: options.Dtype = "float32",
    as_json: options.Json = False,
) -> None:
    """Draw the tree of a text: the layer from which each token is no longer needed."""
    check_text(text)
    with _working(model, device, dtype, "Hiding each token") as loaded:
        from cap_core import instruments

        result = instruments.merges(loaded, text)
    _print(result, as_json)


@options.with_settings
def meaning(
    prompt: Text,
    span: Span,
    settings: MeaningOptions,
    model: options.Model = DEFAULT_MODEL,
    device: options.Device = "auto",
    dtype: options.Dtype = "float32",
    as_json: options.Json = False,
) -> None:
    """Read what a span's vector means at each layer."""
    characters_of(prompt, span)
    with _working(model, device, dtype, "Reading each layer") as loaded:
        from cap_core import instruments

        result = instruments.meaning(loaded, prompt, span, **dict(settings))
    _print(result, as_json)


@options.with_settings
def heads(
    prompt: Text,
    span: Span,
    settings: HeadsOptions,
    model: options.Model = DEFAULT_MODEL,
    device: options.Device = "auto",
    dtype: options.Dtype = "float32",
    as_json: options.Json = False,
) -> None:
    """Find which heads and MLPs carry a span into its last token."""
    characters_of(prompt, span)
    with _working(model, device, dtype, "Cutting each head") as loaded:
        from cap_core import instruments

        result = instruments.heads(loaded, prompt, span, **dict(settings))
    _print(result, as_json)


@contextmanager
def _working(model: str, device: str, dtype: str, what: str) -> Iterator["LanguageModel"]:
    """Load a model, and show what is being done with it. Only now is torch imported."""
    with show_progress() as progress:
        from cap_core.models.loading import load_named

        loaded = load_named(model, device, dtype, progress)
        progress(what, 0, None)
        yield loaded


def _print(result: Result, as_json: bool) -> None:
    if as_json:
        print_json(result.as_json())
    else:
        print(result)
