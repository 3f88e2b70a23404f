"""The sittings in which a document was written."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from keygait.errors import InvalidSampleError
from keygait.keystrokes.edits import checked_time

Device = Literal["physical", "touch"]
DEVICES: tuple[Device, ...] = get_args(Device)

MAX_SITTINGS = 1000
LONGEST_BREAK_MS = 30 * 60_000


class Start(NamedTuple):
    """When a recorder began a sitting, and on which kind of device."""

    at_ms: float
    device: Device = "physical"


class Sitting(NamedTuple):
    """The keystrokes `document[start:end]`, and the times of its first and last key or edit."""

    start: int
    end: int
    start_ms: float
    end_ms: float
    device: Device


def parse_starts(given: object) -> list[Start]:
    problem = InvalidSampleError(
        f"sittings must be a list of at most {MAX_SITTINGS:,} objects, each with at_ms and a "
        "device of 'physical' or 'touch'"
    )
    if not isinstance(given, list | tuple) or len(given) > MAX_SITTINGS:
        raise problem
    try:
        starts = [Start(**each) if isinstance(each, Mapping) else Start(*each) for each in given]
        starts = [Start(checked_time(at_ms), device) for at_ms, device in starts]
    except (TypeError, ValueError):
        raise problem from None
    if not all(isinstance(start.device, str) and start.device in DEVICES for start in starts):
        raise problem
    return sorted(starts)


def split(
    press: NDArray[np.float64], edit_times: Sequence[float], starts: Sequence[Start], device: Device
) -> list[Sitting]:
    """Cut at each start and at each long silence. `device` holds until the first start."""
    times = np.sort(np.concatenate([press, edit_times]))
    begun = np.searchsorted([start.at_ms for start in starts], times, "right")
    cuts = np.flatnonzero((np.diff(begun) > 0) | (np.diff(times) >= LONGEST_BREAK_MS)) + 1
    devices = [device, *(start.device for start in starts)]
    return [
        Sitting(
            int(np.searchsorted(press, own[0], "left")),
            int(np.searchsorted(press, own[-1], "right")),
            float(own[0]),
            float(own[-1]),
            devices[begun[first]],
        )
        for first, own in zip([0, *cuts], np.split(times, cuts), strict=True)
    ]
