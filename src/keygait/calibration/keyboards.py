"""A person's template on one kind of device: one pool of samples, or one for each keyboard."""

import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from keygait.keystrokes.sample import Device
from keygait.scoring.comparison import unit
from keygait.scoring.stored import Extent, Points, Pooled, check_format

_FORMAT = 1
_HEADER = struct.Struct("<BBH")
_SIZE = struct.Struct("<I")
_FEWEST_SAMPLES = 3
_ROUNDS = 5


@dataclass(frozen=True, eq=False)
class Keyboards:
    """`point` stands for all the samples in a quick search, before anyone is scored in full."""

    groups: tuple[Pooled, ...]
    point: Points

    @property
    def extent(self) -> Extent:
        first, *others = (group.extent for group in self.groups)
        return Extent.total([first, *others]) if others else first

    @property
    def keystrokes(self) -> int:
        return sum(group.keystrokes for group in self.groups)

    @property
    def count(self) -> int:
        return sum(group.count for group in self.groups)

    @property
    def device(self) -> Device:
        return self.groups[0].device

    def to_bytes(self) -> bytes:
        header = _HEADER.pack(_FORMAT, len(self.groups), len(self.point))
        groups = (group.to_bytes() for group in self.groups)
        sized = (_SIZE.pack(len(group)) + group for group in groups)
        return b"".join([header, self.point.astype("<f4").tobytes(), *sized])

    @classmethod
    def from_bytes(cls, stored: bytes, load: Callable[[bytes], Pooled]) -> Self:
        check_format(stored, _FORMAT, "template")
        _, count, dimensions = _HEADER.unpack_from(stored)
        point = np.frombuffer(stored, "<f4", dimensions, _HEADER.size)
        groups, end = [], _HEADER.size + point.nbytes
        for _ in range(count):
            (size,) = _SIZE.unpack_from(stored, end)
            end += _SIZE.size + size
            groups.append(load(stored[end - size : end]))
        return cls(tuple(groups), point)


def stored_points(stored: Sequence[bytes], dimensions: int) -> Points:
    """The `point` of many stored templates, without opening the rest of them."""
    part = slice(_HEADER.size, _HEADER.size + 4 * dimensions)
    return np.frombuffer(b"".join([each[part] for each in stored]), "<f4").reshape(-1, dimensions)


def second_keyboard(points: Points, apart: float) -> NDArray[np.bool_] | None:
    """Which samples form a second group, if the unit `points` fall into two.

    Two groups count if the mean cosine between them is under `apart` times that within them.
    """
    if len(points) < 2 * _FEWEST_SAMPLES:
        return None
    centred = points - points.mean(0)
    direction = centred[np.argmax((centred * centred).sum(1))]
    for _ in range(_ROUNDS):
        direction = unit(centred.T @ (centred @ direction))
    along = centred @ direction
    second: NDArray[np.bool_] = along > 0
    for _ in range(_ROUNDS):
        if min(second.sum(), (~second).sum()) < _FEWEST_SAMPLES:
            return None
        sides = points[~second], points[second]
        chosen, second = second, along > (along[second].mean() + along[~second].mean()) / 2
    between = sides[0].mean(0) @ sides[1].mean(0)
    within = [(np.square(side.sum(0)).sum() / len(side) - 1) / (len(side) - 1) for side in sides]
    return chosen if between < apart * np.sqrt(max(0, within[0] * within[1])) else None
