"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Device

if TYPE_CHECKING:
    from keygait.storage.location import Location


def to_read(db: str | None) -> "Location":
    """The store, for a command that must change nothing."""
    from keygait.storage.location import read_only

    return read_only(db)


def _or_variable(model: Path | None) -> Path | None:
    from keygait.settings import StoreSettings

    return StoreSettings.read(model=model).model


# An option that is not given is None, so that `keygait.settings` reads its variable.
Database = Annotated[
    str | None,
    typer.Option(
        "--db",
        metavar="URL",
        help="The store: a SQLite file or a PostgreSQL URL. "
        "Default: KEYGAIT_DB, or a file in your data folder.",
    ),
]
Bundle = Annotated[
    Path | None,
    typer.Option(
        "--model",
        metavar="BUNDLE",
        callback=_or_variable,
        help="A bundle's folder, or transformer. Default: KEYGAIT_MODEL, or the bundled model.",
    ),
]
Name = Annotated[str, typer.Argument(help="Any text. An opaque id is best.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
KeyFile = Annotated[
    Path | None,
    typer.Option(
        "--key-file",
        metavar="FILE",
        help="The store's encryption key. Default: KEYGAIT_KEY_FILE or KEYGAIT_ENCRYPTION_KEY, "
        "or a file in your configuration folder, or one beside a SQLite store that you name.",
    ),
]
Fmr = Annotated[
    float | None,
    typer.Option(help="The share of impostors who may match. Default: KEYGAIT_FMR, or 0.01."),
]
Throttle = Annotated[
    bool | None,
    typer.Option(
        help="Slow down, then lock, a name that keeps failing. Default: KEYGAIT_THROTTLE, or on."
    ),
]
Adapt = Annotated[
    bool | None,
    typer.Option(
        help="Let runs of matches update all templates, or none. "
        "Default: KEYGAIT_ADAPT, or only those of fixed texts."
    ),
]
Calibrate = Annotated[
    bool | None,
    typer.Option(
        help="Let the store's people set the thresholds. Default: KEYGAIT_CALIBRATE, or on."
    ),
]
HistoryDays = Annotated[
    float | None,
    typer.Option(
        metavar="DAYS",
        help="Keep each decision this long. Default: KEYGAIT_HISTORY_DAYS, or no history.",
    ),
]
Shadow = Annotated[
    bool | None,
    typer.Option(
        help="Decide and keep history, but never throttle. Default: KEYGAIT_SHADOW, or off."
    ),
]
DeviceKind = Annotated[
    Device | None, typer.Option("--device", help="What was typed on. A table's default: physical.")
]
Where = Annotated[
    list[str] | None,
    typer.Option(metavar="COLUMN=NUMBER", help="Keep only such rows of the table, as in text=0."),
]


def parse_where(conditions: list[str] | None) -> dict[str, int]:
    pairs = [condition.partition("=") for condition in conditions or ()]
    try:
        return {column.strip(): int(value) for column, _, value in pairs}
    except ValueError:
        raise KeygaitError("--where takes COLUMN=NUMBER, as in text=0") from None
