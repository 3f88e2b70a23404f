"""Read a `.npy` file of pickled arrays and plain containers, and run nothing that it names.

NumPy's own classes are never given to the pickle either: their constructors trust their
arguments. Stand-ins collect an array's parts, and `numbers` builds it once they are checked.
"""

import pickle
import re
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from keygait.errors import KeygaitError


class _Type:
    order = "="

    def __init__(self, code: str, *flags: object) -> None:
        self.code = code

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.order = state[1]

    def plain(self) -> np.dtype[Any]:
        if not re.fullmatch(r"[<>=|]([iuf][1248]|U\d{1,4})", name := self.order + self.code):
            raise KeygaitError("an array holds something other than numbers")
        return np.dtype(name)


class _Array:
    __slots__ = ("content", "is_fortran", "kind", "shape")

    def __init__(self, *ignored: object) -> None:
        pass

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _, self.shape, self.kind, self.is_fortran, self.content = state


def _scalar(kind: _Type, content: bytes) -> Any:
    return np.frombuffer(content, kind.plain()).item() if content else ""


_ALLOWED: dict[str, Any] = {
    "numpy.dtype": _Type,
    "numpy.ndarray": _Array,
    **{f"numpy.{core}.multiarray._reconstruct": _Array for core in ("core", "_core")},
    **{f"numpy.{core}.multiarray.scalar": _scalar for core in ("core", "_core")},
    "collections.OrderedDict": OrderedDict,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (full := f"{module}.{name}") not in _ALLOWED:
            raise KeygaitError(
                f"it holds {full[:80]!r}, and only arrays and plain containers are unpickled"
            )
        # A new function each time, since a pickle can set attributes on what it is given.
        return lambda *arguments: _ALLOWED[full](*arguments)


def read_pickled_dict(path: Path) -> dict[Any, Any]:
    """What `np.save` wrote of a dict. Pass each array in it to `numbers`."""
    with path.open("rb") as file:
        try:
            is_first = npy.read_magic(file) == (1, 0)
            (npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0)(file)
            [found] = _Unpickler(file).load().content
        except KeygaitError:
            raise
        # A damaged pickle can raise almost anything.
        except Exception:
            found = None
    if not isinstance(found, dict):
        raise KeygaitError("expected a dict saved with np.save, and the file is none or is damaged")
    return found


def numbers(value: Any, most_rows: int) -> NDArray[np.float64]:
    """A pickled array, or list of rows, as a table [row, column]."""
    try:
        if not isinstance(value, _Array):
            cells = [[float(cell) for cell in row[:8]] for row in value[: most_rows + 1]]
            table = np.array(cells, np.float64)
        elif isinstance(value.content, list):
            table = np.array([float(cell) for cell in value.content]).reshape(value.shape)
        else:
            flat = np.frombuffer(value.content, value.kind.plain())
            table = flat.reshape(value.shape, order="F" if value.is_fortran else "C")
        if table.size and (table.ndim != 2 or len(table) > most_rows):
            raise ValueError
        return table.astype(np.float64)
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
        raise KeygaitError(f"expected a table of numbers, of {most_rows:,} rows at most") from None
