"""Read a recipe: a TOML file that says what to train, on which tables, and for how long."""

import os
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from keygait.errors import KeygaitError, describe_problems


class Section(BaseModel):
    """A table of a recipe. A misspelt field is an error, never a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


Parsed = TypeVar("Parsed", bound=BaseModel)


def expand(written: Path) -> Path:
    path = Path(os.path.expandvars(written)).expanduser()
    if re.search(r"\$\{?KEYGAIT_DATA", str(path)):
        raise ValueError(f"set KEYGAIT_DATA to the folder of corpora, to find {written}")
    return path


def _find_table(written: Path) -> Path:
    path = expand(written)
    if not path.is_file():
        raise ValueError(f"{path} is not a file: `keygait prepare` makes tables")
    return path


TablePath = Annotated[Path, Field(strict=False), AfterValidator(_find_table)]
"""A table that exists. `$KEYGAIT_DATA` and other variables are expanded."""


def read_recipe(path: Path | None, overrides: Sequence[str] = ()) -> dict[str, Any]:
    """A recipe's fields, after overrides such as `schedule.steps=100`."""
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError, RecursionError) as error:
        raise KeygaitError(f"{path} is not a TOML file in UTF-8: {error}") from None
    for override in overrides:
        _override(fields, override)
    return fields


def parse_recipe(kind: type[Parsed], fields: Mapping[str, Any]) -> Parsed:
    """Check fields against a `Section`, naming every one that is unknown, missing or wrong."""
    try:
        return kind.model_validate(dict(fields))
    except ValidationError as error:
        problems = describe_problems(error).replace("Value error, ", "")
        problems = problems.replace("Extra inputs are not permitted", "unknown field")
        raise KeygaitError(f"in the recipe, {problems}") from None


def _override(fields: dict[str, Any], override: str) -> None:
    name, equals, text = override.partition("=")
    if not equals:
        raise KeygaitError(f"expected FIELD=VALUE, such as schedule.steps=100; got {override!r}")
    # As in TOML, quotes let a name hold a dot: systems."mine.py:Class".size=3.
    *tables, last = [part.strip('"') for part in re.findall(r'"[^"]*"|[^.]+', name.strip())] or [""]
    for table in tables:
        fields = fields.setdefault(table, {})
        if not isinstance(fields, dict):
            raise KeygaitError(f"cannot set {name}: {table} is not a table of the recipe")
    try:
        fields[last] = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        # A shell strips the quotes from a word or a path.
        fields[last] = text
