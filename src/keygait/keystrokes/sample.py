"""One stretch of typing, validated and in a canonical form."""

import json
from bisect import bisect
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from keygait.errors import InvalidSampleError as InvalidSampleError
from keygait.keystrokes.edits import MAX_TIME, NOT_TYPED, Edit, parse_edits
from keygait.keystrokes.injected import injected
from keygait.keystrokes.sittings import DEVICES as DEVICES
from keygait.keystrokes.sittings import Device as Device
from keygait.keystrokes.sittings import Sitting, Start, parse_starts, split

Unit = Literal["s", "ms", "us", "100ns", "ns"]
Column = Sequence[float | None] | NDArray[Any]

FIELDS = ("press_ms", "release_ms", "keys", "device", "fixed_text", "pastes", "edits", "sittings")
MAX_KEYSTROKES = 50_000
MAX_LABELS = 16
MAX_LABEL_LENGTH = 64
_NUMBER = (int, float, np.integer, np.floating)


class Paste(NamedTuple):
    """Text that arrived without being typed: when, on the presses' clock, and how much."""

    at_ms: float
    characters: int


class Sample:
    """Keystrokes in milliseconds from any origin, in any order.

    `release_ms` and `keys` are optional, whole or per entry. A release before its press counts
    as unknown. Keys are browser `keyCode`s; 0 and 229 mean unknown. Keys that an input method
    injects are not keystrokes, and are left out.

    `fixed_text` labels a text that the person types the same way each time: one label for the
    whole sample, or one for each keystroke, with `None` for free typing.

    A document may have `edits`, one for each change to its text, and then needs no keystrokes.
    `pastes` holds a pair `(at_ms, characters)` for each time that text arrived without being
    typed, and follows from the edits unless it is given. `sittings` holds the `at_ms` and `device`
    of each sitting's start.

    The read-only arrays `press`, `release` and `codes` hold the keystrokes in press order, timed
    from the first press, with NaN for an unknown release and 0 for a key given as `None`.

    >>> sample = Sample(press_ms=[1140, 1000], release_ms=[None, 1080], keys=[73, 72])
    >>> sample.press_ms, sample.release_ms
    ([0.0, 140.0], [80.0, None])
    """

    __slots__ = ("codes", "device", "edits", "fixed_text", "pastes", "press", "release", "sittings")

    press: NDArray[np.float64]
    release: NDArray[np.float64]
    codes: NDArray[np.uint8]
    device: Device
    fixed_text: str | tuple[str | None, ...] | None
    pastes: tuple[Paste, ...]
    edits: tuple[Edit, ...]
    sittings: tuple[Start, ...]

    def __init__(
        self,
        press_ms: Column | None = None,
        release_ms: Column | None = None,
        keys: Column | None = None,
        device: Device = "physical",
        fixed_text: str | Sequence[str | None] | None = None,
        pastes: Sequence[Sequence[float] | Mapping[str, float]] | None = None,
        edits: Sequence[Edit | Mapping[str, Any]] | None = None,
        sittings: Sequence[Start | Mapping[str, Any]] | None = None,
        **unknown: object,
    ) -> None:
        _refuse_unknown_fields(unknown)
        if not isinstance(device, str) or device not in DEVICES:
            raise InvalidSampleError("device must be 'physical' or 'touch'")
        changes = [] if edits is None else parse_edits(edits)
        if press_ms is None and not changes:
            raise InvalidSampleError("press_ms is required")
        press = _numbers("press_ms", () if press_ms is None else press_ms)
        if not len(press) and not changes:
            raise InvalidSampleError("press_ms is empty: a sample needs at least one keystroke")
        if np.isnan(press).any():
            raise InvalidSampleError("press_ms must have a time for every keystroke")
        release = _optional_numbers("release_ms", release_ms, len(press))
        codes = _key_codes(_optional_numbers("keys", keys, len(press)))

        # Rounding to microseconds removes the float error that a distant origin leaves.
        origin = float(press.min()) if len(press) else changes[0].at_ms
        press, release = (press - origin).round(3), (release - origin).round(3)
        release[release < press] = np.nan
        # Ties are broken by content, so the order of the rows never changes a score.
        order = np.lexsort((codes, release, press))
        order = order[~injected(press[order], release[order], codes[order])]
        self.press, self.release, self.codes = press[order], release[order], codes[order]
        self.device = device
        self.fixed_text = _labels(fixed_text, len(press), order)
        self.edits = tuple(edit._replace(at_ms=round(edit.at_ms - origin, 3)) for edit in changes)
        self.pastes = not_typed(self.edits) if pastes is None else _pastes(pastes, origin)
        starts = () if sittings is None else parse_starts(sittings)
        self.sittings = tuple(Start(round(at - origin, 3), kind) for at, kind in starts)
        for array in (self.press, self.release, self.codes):
            array.flags.writeable = False

    @classmethod
    def from_arrays(
        cls,
        press: NDArray[Any],
        release: NDArray[Any],
        codes: NDArray[Any],
        device: Device = "physical",
        fixed_text: str | Sequence[str | None] | None = None,
        pastes: Sequence[Sequence[float]] | None = None,
        edits: Sequence[Edit] | None = None,
        sittings: Sequence[Start] | None = None,
    ) -> Self:
        """Build a sample from arrays in which NaN marks an unknown release."""
        release = np.where(np.isnan(release), np.float64(-MAX_TIME), release)
        return cls(press, release, codes, device, fixed_text, pastes, edits, sittings)

    @classmethod
    def from_dict(cls, fields: object) -> Self:
        """Build a sample from its parsed JSON form."""
        if not isinstance(fields, Mapping):
            raise InvalidSampleError(f"a sample is an object with the fields {', '.join(FIELDS)}")
        _refuse_unknown_fields(fields)
        return cls(**fields)

    @classmethod
    def from_json(cls, text: str | bytes) -> Self:
        """Build a sample from its JSON form."""
        return cls.from_dict(parse_json(text))

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, as plain lists. Fields that would add nothing are left out."""
        fields = {field: getattr(self, field) for field in FIELDS[:4]}
        if labels := self.fixed_text:
            fields["fixed_text"] = labels if isinstance(labels, str) else list(labels)
        if self.pastes != not_typed(self.edits):
            fields["pastes"] = [list(paste) for paste in self.pastes]
        if self.edits:
            fields["edits"] = [edit.to_dict() for edit in self.edits]
        if self.sittings:
            fields["sittings"] = [start._asdict() for start in self.sittings]
        return fields

    def to_json(self) -> str:
        """The JSON form, as text."""
        return json.dumps(self.to_dict())

    @property
    def press_ms(self) -> list[float]:
        return [float(time) for time in self.press]

    @property
    def release_ms(self) -> list[float | None]:
        return [None if np.isnan(time) else float(time) for time in self.release]

    @property
    def keys(self) -> list[int | None]:
        return [int(code) or None for code in self.codes]

    @property
    def holds(self) -> NDArray[np.float64]:
        """How long each key was down, NaN where unknown."""
        return self.release - self.press

    def parts(self) -> dict[str | None, Self]:
        """The keystrokes under each label, and the free typing under `None`, in typing order."""
        if not isinstance(self.fixed_text, tuple):
            return {self.fixed_text: self}
        labels = np.array(self.fixed_text, object)
        return {
            label: self._part(labels == label, label) for label in dict.fromkeys(self.fixed_text)
        }

    def by_sitting(self) -> list[Sitting]:
        """The sittings in order. A silence of half an hour starts one too."""
        # Given text is there before the writer is.
        times = [edit.at_ms for edit in self.edits if edit.origin != "given"]
        return split(self.press, times, self.sittings, self.device) if times or len(self) else []

    def __len__(self) -> int:
        return len(self.press)

    def __getitem__(self, keystrokes: slice) -> Self:
        """A run of the keystrokes, as a sample of its own, without edits or sittings.

        A paste goes with the keystroke before it, or with the first if it came before them all.
        """
        if not isinstance(keystrokes, slice):
            raise TypeError("a Sample takes slices, such as sample[:50]")
        labels, pastes = self.fixed_text, None
        start, stop, step = keystrokes.indices(len(self))
        if start < stop and step == 1 and not self.pastes and not isinstance(labels, tuple):
            return self._part(keystrokes, labels)
        if self.pastes:
            first = self.press[start] if 0 < start < len(self) else -np.inf
            end = self.press[stop] if stop < len(self) else np.inf
            pastes = self.pastes[bisect(self.pastes, (first,)) : bisect(self.pastes, (end,))]
        labels = labels[keystrokes] if isinstance(labels, tuple) else labels
        columns = self.press[keystrokes], self.release[keystrokes], self.codes[keystrokes]
        return self.from_arrays(*columns, self.device, labels, pastes)

    def _part(self, keystrokes: slice | NDArray[np.bool_], label: str | None) -> Self:
        """These are valid and in order already, and checking them again would be slow."""
        part, press = object.__new__(type(self)), self.press[keystrokes]
        part.press = (press - press[0]).round(3)
        part.release = (self.release[keystrokes] - press[0]).round(3)
        part.codes, part.device = self.codes[keystrokes], self.device
        part.fixed_text, part.pastes, part.edits, part.sittings = label, (), (), ()
        for array in (part.press, part.release, part.codes):
            array.flags.writeable = False
        return part

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sample) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(self.press.tobytes())

    def __repr__(self) -> str:
        # Key codes are typed text, and a repr ends up in logs.
        return f"<Sample of {len(self)} keystrokes, {self.device}>"


def parse_json(text: str | bytes) -> Any:
    """Parse JSON that may hold key codes: an error gives the place and never quotes the text."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InvalidSampleError(f"not valid JSON: {error.msg} at {place}") from None
    except RecursionError:
        raise InvalidSampleError("not a sample: the JSON is nested too deeply") from None
    except (TypeError, ValueError):
        raise InvalidSampleError("not valid JSON: expected UTF-8 text with short numbers") from None


def _refuse_unknown_fields(fields: Mapping[Any, object]) -> None:
    for field in fields:
        if field not in FIELDS:
            raise InvalidSampleError(
                f"unknown field {str(field)[:40]!r}: a sample has {', '.join(FIELDS)}"
            )


def _numbers(field: str, values: object) -> NDArray[np.float64]:
    """Finite numbers as floats, with NaN in place of `None`."""
    if hasattr(values, "__array__"):
        array = np.asarray(values)
        values = array if array.ndim == 1 else None
    if not isinstance(values, list | tuple | range | np.ndarray):
        raise InvalidSampleError(f"{field} must be a list of numbers")
    if len(values) > MAX_KEYSTROKES:
        raise InvalidSampleError(f"{field} has more than {MAX_KEYSTROKES:,} keystrokes")
    missing = 0
    if not (isinstance(values, np.ndarray) and values.dtype.kind in "iuf"):
        kinds = set(map(type, values)) - {type(None)}
        if bool in kinds or not all(issubclass(kind, _NUMBER) for kind in kinds):
            raise InvalidSampleError(f"{field} must hold numbers only")
        missing = list(values).count(None)
    try:
        numbers = np.array(values, dtype=np.float64)
    except OverflowError:
        raise InvalidSampleError(f"{field} holds a number that is too large") from None
    if np.count_nonzero(np.abs(numbers) <= MAX_TIME) + missing < len(numbers):
        raise InvalidSampleError(f"{field} holds NaN, an infinity or a number that is too large")
    return numbers


def _optional_numbers(field: str, values: object, count: int) -> NDArray[np.float64]:
    if values is None:
        return np.full(count, np.nan)
    numbers = _numbers(field, values)
    if len(numbers) != count:
        raise InvalidSampleError(f"{field} has {len(numbers)} entries but press_ms has {count}")
    return numbers


def _key_codes(keys: NDArray[np.float64]) -> NDArray[np.uint8]:
    keys[np.isnan(keys)] = 0
    codes = keys.clip(0, 255).astype(np.uint8)
    if (codes != keys).any():
        raise InvalidSampleError("keys must be browser keyCodes: whole numbers that fit in a byte")
    return codes


def _labels(
    given: object, count: int, order: NDArray[np.intp]
) -> str | tuple[str | None, ...] | None:
    """One label where all keystrokes share it, or else one for each in press order."""
    if given is None:
        return None
    labels = [given] if isinstance(given, str) else given
    if not isinstance(labels, list | tuple | np.ndarray) or not all(map(_is_label, labels)):
        raise InvalidSampleError(
            f"fixed_text must be a label of 1 to {MAX_LABEL_LENGTH} printable characters, such as "
            "'password', or a list with a label or null for each keystroke"
        )
    if not isinstance(given, str) and len(labels) != count:
        raise InvalidSampleError(f"fixed_text has {len(labels)} entries but press_ms has {count}")
    if not len(labels):
        return None
    if len(distinct := set(labels)) == 1:
        return labels[0] and str(labels[0])
    if len(distinct - {None}) > MAX_LABELS:
        raise InvalidSampleError(f"fixed_text has more than {MAX_LABELS} different labels")
    return tuple(labels[place] and str(labels[place]) for place in order)


def _is_label(label: object) -> bool:
    if isinstance(label, str):
        return 0 < len(label) <= MAX_LABEL_LENGTH and label.isprintable()
    return label is None


def not_typed(edits: Sequence[Edit]) -> tuple[Paste, ...]:
    """The pastes that edits hold, whether or not their text still stands."""
    arrivals = (edit for edit in edits if edit.origin in NOT_TYPED and edit.inserted)
    return tuple(sorted(Paste(edit.at_ms, edit.inserted) for edit in arrivals))


def _pastes(given: object, origin: float) -> tuple[Paste, ...]:
    problem = InvalidSampleError(
        "pastes must be a list of pairs [at_ms, characters], each with a whole number of "
        "characters, 1 or more"
    )
    if not isinstance(given, list | tuple):
        raise problem
    if len(given) > MAX_KEYSTROKES:
        raise InvalidSampleError(f"pastes has more than {MAX_KEYSTROKES:,} entries")
    try:
        pairs = [Paste(**each) if isinstance(each, Mapping) else Paste(*each) for each in given]
    except TypeError:
        raise problem from None
    times = _numbers("pastes", [pair.at_ms for pair in pairs])
    sizes = _numbers("pastes", [pair.characters for pair in pairs])
    if np.isnan(times).any() or not ((sizes >= 1) & (sizes % 1 == 0)).all():
        raise problem
    return tuple(sorted(map(Paste, (times - origin).round(3).tolist(), map(int, sizes))))
