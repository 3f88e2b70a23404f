"""Find a class that a user wrote, named as `file.py:Class` or `module:Class`."""

import importlib
import importlib.util
import re
import sys
from pathlib import Path
from types import ModuleType

from keygait.errors import KeygaitError

OWN_CLASS = re.compile(r"(.+):([A-Za-z_]\w*)")


def import_own(place: str) -> ModuleType:
    """The module in a `.py` file, or with that name."""
    try:
        return (
            _import_file(Path(place)) if place.endswith(".py") else importlib.import_module(place)
        )
    except Exception as error:
        raise KeygaitError(f"cannot import {place}: {type(error).__name__}: {error}") from error


def _import_file(path: Path) -> ModuleType:
    spec = importlib.util.spec_from_file_location(f"keygait_own_{path.stem}", path)
    if spec is None or spec.loader is None:
        raise ImportError("not a Python file")
    # Dataclasses and `inspect` look a class's module up by name.
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
