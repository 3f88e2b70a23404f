"""The `keygait` command. Its modules import heavy packages only inside the command that runs."""

import atexit
import gc
import sys
from typing import Annotated

import typer

from keygait.cli import (
    audit,
    compare,
    course,
    decisions,
    demo,
    evaluate,
    metrics,
    models,
    paper,
    people,
    prepare,
    review,
    review_class,
    serve,
    simulate,
    store,
    submit,
    train,
)
from keygait.cli.output import tolerate_any_text
from keygait.errors import KeygaitError

ERROR_EXIT = 2
_EXTRAS = {
    "serve": ("fastapi", "prometheus_client", "starlette", "uvicorn"),
    "course": ("httpx", "joserfc"),
    "postgres": ("psycopg",),
    "research": ("kaldi_native_fbank", "matplotlib", "polars", "scipy", "sklearn", "soundfile"),
    "train": ("onnx", "safetensors", "torch"),
}

# Typer's own tracebacks print local variables, which here hold key codes.
app = typer.Typer(
    help="Tell whether a person is who they claim to be from how they type.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
_PANELS = {
    "For teachers": (course, review_class, review, demo),
    "For application developers": (serve, simulate, decisions),
    "For operators": (people, store, audit, models),
    "For researchers": (prepare, compare, train, evaluate, metrics, paper, submit),
}
for panel, modules in _PANELS.items():
    for module in modules:
        for entry in (*module.commands.registered_commands, *module.commands.registered_groups):
            entry.rich_help_panel = panel
        app.add_typer(module.commands)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"keygait {version('keygait')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, help="Print the version and exit."),
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run the command line, turning every error that a user can fix into one line."""
    # Collections during imports and at exit would take a fifth of `keygait verify`'s time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    tolerate_any_text()
    try:
        app(prog_name="keygait")
    except KeygaitError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        for extra, packages in _EXTRAS.items():
            if package in packages:
                extra = "course" if extra == "serve" and sys.argv[1:2] == ["course"] else extra
                _fail(
                    f"this needs keygait[{extra}]. "
                    f'In a clone of keygait, run: pip install ".[{extra}]"'
                )
        raise


def _fail(message: str) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(ERROR_EXIT)
