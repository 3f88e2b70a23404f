"""A released import path. The code is in `keygait.files.samples`."""

from keygait.files.samples import read_samples

__all__ = ["read_samples"]
