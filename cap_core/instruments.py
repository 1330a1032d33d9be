"""The public functions ``merges``, ``meaning`` and ``heads``, whose results draw themselves.

They join the instruments of cap_core/inside to the drawings of cap_core/figures, which lies above
it and may not import torch.
"""

from html import escape
from typing import Any

import plotly.graph_objects as go

from cap_core.base.notices import warn
from cap_core.figures import inside as charts
from cap_core.figures import inside_text as texts
from cap_core.inside import results
from cap_core.inside.heads import find_heads
from cap_core.inside.meaning import read_meanings
from cap_core.inside.merges import find_merges
from cap_core.inside.options import HeadsOptions, MeaningOptions, check_text
from cap_core.inside.spans import GivenSpan, characters_of
from cap_core.inside.tree import Node, phrases
from cap_core.models.language_model import LanguageModel
from cap_core.models.loading import load_model


class _Drawn(results.Result):
    """A notebook shows the chart, or the text where it cannot run Plotly."""

    def figure(self) -> go.Figure:
        raise NotImplementedError

    def _repr_mimebundle_(self, **choices: Any) -> Any:
        return self.figure()._repr_mimebundle_(**choices)

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{escape(note)}</p>" for note in self.notes)
        body = f"<pre>{escape(str(self))}</pre>{notes}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'  # so that $ stays text


class MergesResult(_Drawn, results.Merges):
    def phrases(self) -> list[Node]:
        return phrases(self)

    def figure(self) -> go.Figure:
        return charts.merges_figure(self, standalone=True)

    def __str__(self) -> str:
        return texts.merges_text(self)


class MeaningResult(_Drawn, results.Meaning):
    def figure(self) -> go.Figure:
        return charts.meaning_figure(self, standalone=True)

    def __str__(self) -> str:
        return texts.meaning_text(self)


class HeadsResult(_Drawn, results.Heads):
    def figure(self) -> go.Figure:
        return charts.heads_figure(self, standalone=True)

    def __str__(self) -> str:
        return texts.heads_text(self)


def merges(model: LanguageModel | Any, text: str) -> MergesResult:
    """Find the layer from which each token of a text is no longer needed, which makes a tree.

    The result draws itself in a notebook, prints as text, and has ``figure()``. Its ``tokens``
    leave out the start token, and its ``layers`` give the merge layer of each but the last.
    ``phrases()`` lists the words that become one, each with ``text``, ``characters`` and ``layer``.

    Args:
        model: A decoder from ``load_model``; or anything that it takes, loaded for this call.
    """
    check_text(text)
    return MergesResult(**dict(find_merges(load_model(model), text)))


def meaning(
    model: LanguageModel | Any, prompt: str, span: GivenSpan, **options: Any
) -> MeaningResult:
    """Read what a span's vector means at each layer.

    The result draws itself in a notebook, prints as text, and has ``figure()``. Each of its
    ``layers`` has ``layer``; ``text``, which is None where there is no reading; ``readable``, which
    is false where even plain words cannot be read; ``written``, which is what the model wrote in
    any case; and ``log_probabilities``, by candidate.
    ``candidates`` may be a list, and ``protocol`` a function, as in ``cap``.

    Args:
        model: A decoder from ``load_model``; or anything that it takes, loaded for this call.
        span: Words of the prompt, or a ``(start, end)`` range of its characters.
    """
    own_protocol = options.pop("protocol") if callable(options.get("protocol")) else None
    chosen = MeaningOptions.checked(**options)
    characters_of(prompt, span)  # a bad span is refused before a model is loaded
    [found] = read_meanings(load_model(model), prompt, [span], chosen, own_protocol=own_protocol)
    for note in found.notes:
        warn(note)
    return MeaningResult(**dict(found))


def heads(model: LanguageModel | Any, prompt: str, span: GivenSpan, **options: Any) -> HeadsResult:
    """Find which heads and MLPs carry a span into its last token.

    The result draws itself in a notebook, prints as text, and has ``figure()``. Each of its
    ``heads`` has ``layer``, ``head`` and ``change``, the change in the answer's log-probability
    when it alone is cut. Its ``mlps`` have ``layer`` and ``change``. It also has
    ``uncut_log_probability`` and ``all_cut_change``.

    Args:
        model: A decoder from ``load_model``; or anything that it takes, loaded for this call.
        span: Words of the prompt, or a ``(start, end)`` range of its characters.
    """
    chosen = HeadsOptions.checked(**options)
    characters_of(prompt, span)
    found = find_heads(load_model(model), prompt, span, chosen)
    for note in found.notes:
        warn(note)
    return HeadsResult(**dict(found))


MeaningOptions.add_keywords(meaning)
HeadsOptions.add_keywords(heads)
