"""The options that describe a user's file, for every command that reads one."""

import inspect
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import typer

from keygait.cli.output import printable
from keygait.errors import KeygaitError
from keygait.keystrokes.sample import Device, Sample, Unit

if TYPE_CHECKING:
    from keygait.files.samples import Reading

PANEL = "Reading files"


def _option(*flags: str, **settings: Any) -> Any:
    return typer.Option(*flags, rich_help_panel=PANEL, **settings)


ColumnNames = Annotated[
    str | None,
    _option(
        "--columns",
        metavar="MEANING=COLUMN,...",
        help="What the columns mean, by name or by position from 1: press=timepress,key=2.",
    ),
]
Encoding = Annotated[
    str | None,
    _option("--encoding", metavar="NAME", help="Such as cp1252 or utf-16. Default: UTF-8."),
]
Header = Annotated[
    bool | None,
    _option("--header/--no-header", help="Whether the first row names the columns."),
]
DecimalMark = Annotated[
    Literal[".", ","] | None,
    _option("--decimal", help="The decimal mark, where the numbers do not settle it."),
]
Down = Annotated[
    str | None,
    _option("--down", metavar="VALUE,...", help="The event types that mean a key goes down."),
]
Up = Annotated[
    str | None,
    _option("--up", metavar="VALUE,...", help="The event types that mean a key comes up."),
]


@dataclass(frozen=True)
class SampleReader:
    """Reads files of samples as the command's options say."""

    columns: ColumnNames = None
    encoding: Encoding = None
    header: Header = None
    decimal: DecimalMark = None
    unit: Annotated[Unit, _option(help="For times whose column names no unit.")] = "ms"
    down: Down = None
    up: Up = None
    device: Annotated[
        Device | None, _option(help="For files that do not say. Default: physical.")
    ] = None
    subject: Annotated[
        str | None, _option(metavar="ID", help="The person to take from a log of many.")
    ] = None
    session: Annotated[
        str | None, _option(metavar="ID,...", help="The sessions to take from a log of many.")
    ] = None

    def __call__(self, path: Path) -> list[Sample]:
        from keygait.files.samples import read_samples

        with self.warning(f"{path}: "):
            return read_samples(path, **asdict(self))

    @contextmanager
    def warning(self, about: str = "") -> Iterator[None]:
        """Print each doubt about a file once."""
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as doubts:
            yield
        for doubt in dict.fromkeys(str(each.message) for each in doubts):
            print(printable(f"warning: {about}{doubt}"), file=sys.stderr)

    def reading(self) -> "Reading":
        """The same options, for files that hold many people."""
        from keygait.files.layout import Layout
        from keygait.files.samples import Reading

        text = self.columns, self.encoding, self.header, self.decimal
        layout = Layout(*text, self.unit, self.down, self.up)
        return Reading(layout, self.device, self.subject, self.session, many_people=True)

    def for_known(self, subject: str | None, session: str | None, columns: str | None) -> Self:
        """The reader of known typing, which may have rows and columns of its own."""
        own = self.columns if columns is None else columns or None
        return replace(self, subject=subject or self.subject, session=session, columns=own)

    def one(self, path: Path) -> Sample:
        if len(samples := self(path)) > 1:
            raise KeygaitError(
                f"{path} holds {len(samples)} samples: give a file of one, or --session"
            )
        return samples[0]


def reads_samples(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of a `SampleReader` in place of its parameter `read`."""
    options = inspect.signature(SampleReader).parameters

    @wraps(command)
    def run(**arguments: Any) -> None:
        read = SampleReader(**{name: arguments.pop(name) for name in options})
        command(read=read, **arguments)

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "read"]
    parameters = [*own, *(each.replace(kind=each.KEYWORD_ONLY) for each in options.values())]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run
