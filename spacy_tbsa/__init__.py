"""Target-based sentiment analysis for spaCy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .analysis.display import show
    from .analysis.summary import summarize
    from .analysis.topics import assign_topics
    from .extensions import convert_to_json, register_extensions
    from .inference.frames import analyze

__all__ = [
    "analyze",
    "assign_topics",
    "convert_to_json",
    "register_extensions",
    "show",
    "summarize",
]

# spaCy imports this package for every pipeline, so these modules are imported on first use.
_MODULES = {
    "analyze": ".inference.frames",
    "assign_topics": ".analysis.topics",
    "convert_to_json": ".extensions",
    "register_extensions": ".extensions",
    "show": ".analysis.display",
    "summarize": ".analysis.summary",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
