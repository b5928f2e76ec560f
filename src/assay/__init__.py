"""Assay: a pull-request reviewer that says only what it can back up.

The names in `__all__` are the whole public Python surface.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from assay.errors import AssayError, UsageError
    from assay.findings.finding import Finding
    from assay.findings.review import Review
    from assay.library import review
    from assay.models.handoff import Waiting

__version__ = "0.1.0"
__all__ = ["AssayError", "Finding", "Review", "UsageError", "Waiting", "review"]

# Imported on first use, so that `assay --help` does not pay for the pipeline.
_HOMES = {
    "AssayError": "errors",
    "UsageError": "errors",
    "Finding": "findings.finding",
    "Review": "findings.review",
    "Waiting": "models.handoff",
    "review": "library",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'assay' has no attribute {name!r}")
    return getattr(import_module(f"assay.{_HOMES[name]}"), name)
