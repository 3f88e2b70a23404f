"""Tell whether a person is who they claim to be from how they type any text."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Sample

if TYPE_CHECKING:
    from keygait import metrics
    from keygait.model.model import Model, load_model
    from keygait.review.reviewing import review, review_class
    from keygait.verifier import Decision, Result, Verifier

__all__ = [
    "Decision",
    "KeygaitError",
    "Model",
    "Result",
    "Sample",
    "Verifier",
    "load_model",
    "metrics",
    "review",
    "review_class",
]

# Imported on first use, so that a program pays only for the parts that it calls.
_HOMES = {
    "Decision": "keygait.verifier",
    "Model": "keygait.model.model",
    "Result": "keygait.verifier",
    "Verifier": "keygait.verifier",
    "load_model": "keygait.model.model",
    "review_class": "keygait.review",
}


def __getattr__(name: str) -> Any:
    if name in ("metrics", "review"):
        return import_module(f"keygait.{name}")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'keygait' has no attribute {name!r}")
