"""Train whatever a recipe describes."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from keygait.errors import KeygaitError
from keygait.research.recipe_files import read_recipe

# Each of these modules has `train(fields, out)`.
_KINDS = {
    "rhythm": "keygait.research.training.rhythm.train_rhythm",
    "distance": "keygait.research.training.distance.train_distance",
}


def train_recipe(path: Path, out: Path | None = None, overrides: Sequence[str] = ()) -> Path:
    """Train a recipe into the bundle `out`, by default `runs/` and the recipe's name."""
    fields = read_recipe(path, overrides)
    kind = fields.pop("kind", None)
    if not isinstance(kind, str) or kind not in _KINDS:
        raise KeygaitError(f"{path}: kind must be one of {', '.join(map(repr, _KINDS))}")
    out = out or Path("runs") / path.stem
    import_module(_KINDS[kind]).train(fields, out)
    return out
