"""Simulated typists: `typing(person, sample, keystrokes=60, device="physical")` is a `Sample`."""

from examples.make_typists import document, typing

__all__ = ["document", "typing"]
