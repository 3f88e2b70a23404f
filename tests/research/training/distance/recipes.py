"""The repository's distance recipes, read without their tables."""

from pathlib import Path

from keygait.research.recipe_files import parse_recipe, read_recipe
from keygait.research.training.distance.distance_recipe import DistanceRecipe

ROOT = Path(__file__).parents[4]
NETWORKS = ["transformer", "transformer-released", "typenet", "cnn-rnn"]


def committed(name, *overrides):
    tables = [f"data.{part}={__file__}" for part in ("train", "validation", "shared_keyboard")]
    fields = read_recipe(ROOT / f"recipes/{name}.toml", [*tables, *overrides])
    assert fields.pop("kind") == "distance"
    return parse_recipe(DistanceRecipe, fields)
