"""The one kind of error that input can cause."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class KeygaitError(Exception):
    """Something that the caller can fix. The message says what, and never shows a key code.

    `code` is stable between releases; the message is not.
    """

    code = "invalid_input"


def describe_problems(error: "ValidationError") -> str:
    """Name each field that failed validation and why, leaving out the values."""
    return "; ".join(
        ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
        for problem in error.errors()
    )


class InvalidSampleError(KeygaitError):
    """A sample's fields do not describe keystrokes."""

    code = "invalid_sample"
