"""See how language models compose meaning.

    import cap_core
    model = cap_core.load_model("openai-community/gpt2")
    cap_core.cap(model, "The Eiffel Tower stands in the city of", layer=3).pooled[0]

The names in ``__all__`` are the public interface. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cap_core.base.errors import CapError
    from cap_core.composition.run import probe
    from cap_core.figures.export.writing import export
    from cap_core.figures.results import figure
    from cap_core.instruments import heads, meaning, merges
    from cap_core.literalness.idiom_table import idioms
    from cap_core.literalness.score_table import score
    from cap_core.models.loading import load_model
    from cap_core.pooling.analysis.control_report import controls
    from cap_core.pooling.one_prompt.run import cap
    from cap_core.pooling.sweep.run import sweep
    from cap_core.reports.report import read_result, report

__all__ = [
    "CapError",
    "cap",
    "controls",
    "export",
    "figure",
    "heads",
    "idioms",
    "load_model",
    "meaning",
    "merges",
    "probe",
    "read_result",
    "report",
    "score",
    "sweep",
]

# Imported on first use, so that reading a result does not load torch.
_MODULES = {
    "CapError": "base.errors",
    "cap": "pooling.one_prompt.run",
    "controls": "pooling.analysis.control_report",
    "export": "figures.export.writing",
    "figure": "figures.results",
    "heads": "instruments",
    "idioms": "literalness.idiom_table",
    "load_model": "models.loading",
    "meaning": "instruments",
    "merges": "instruments",
    "probe": "composition.run",
    "read_result": "reports.report",
    "report": "reports.report",
    "score": "literalness.score_table",
    "sweep": "pooling.sweep.run",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
