"""See how language models compose meaning.

    import cap_core
    model = cap_core.load_model("openai-community/gpt2")
    cap_core.cap(model, "The Eiffel Tower stands in the city of", layer=3).pooled[0]

The names in ``__all__`` are the public interface. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cap_core.analysis.control_report import controls
    from cap_core.analysis.report import read_result, report
    from cap_core.base.errors import CapError
    from cap_core.jobs.phrase_scores import score
    from cap_core.jobs.probe import probe
    from cap_core.jobs.sweep import sweep
    from cap_core.jobs.text_idioms import idioms
    from cap_core.models.loading import load_model
    from cap_core.pooling.prompt import cap

__all__ = [
    "CapError",
    "cap",
    "controls",
    "idioms",
    "load_model",
    "probe",
    "read_result",
    "report",
    "score",
    "sweep",
]

# Imported on first use, so that reading a result does not load torch.
_MODULES = {
    "CapError": "base.errors",
    "cap": "pooling.prompt",
    "controls": "analysis.control_report",
    "idioms": "jobs.text_idioms",
    "load_model": "models.loading",
    "probe": "jobs.probe",
    "read_result": "analysis.report",
    "report": "analysis.report",
    "score": "jobs.phrase_scores",
    "sweep": "jobs.sweep",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
