"""The progress bar of every long job."""

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.status import Status


def progress_bar() -> Progress:
    """A bar on standard error, which leaves standard output to the results."""
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True, markup=False, highlight=False),
        redirect_stdout=False,
    )


def working(description: str) -> Status:
    """A spinner, for a job that cannot count its steps."""
    return Console(stderr=True, markup=False, highlight=False).status(description)
