"""Recognise typing that was seen before, from keyed hashes of its rhythm.

A fingerprint hashes a run of gaps between presses, in whole milliseconds. So it ignores the
origin of time, the order of rows, key codes, releases and the device. A few runs of each sample
are kept and every run of a new one is looked up, which also finds copies that were cut or joined.

A little noise changes every hash, so the first and last gaps of recent samples also leave an
echo: each gap's remainder modulo a few milliseconds, and one checksum of the quotients. Gaps that
are all close to the original's round to the same quotients.

A short password has so few gaps that a practised typist repeats them by chance, above all on a
coarse clock. So for an entry of under 15 keystrokes, the holds count as well.
"""

import hashlib
import struct
from collections.abc import Collection, Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from keygait.keystrokes.quality import Fault
from keygait.keystrokes.sample import Sample
from keygait.verifier.store import fingerprints
from keygait.verifier.store.record import Record

REPLAY = Fault("replay", "this typing was seen before under this name: it may be a replay")

# Long enough that nobody repeats a run by chance, even with a password on a 16.67 ms clock.
_RUN = 12
_STRIDE = 6
# A distant origin can move a time by a microsecond, so gaps are also rounded a shade either way.
_ROUNDINGS_US = np.array([[500], [497], [503]])
_GAP = np.dtype("<i8")
_ECHO_VALUES = 14
_TOLERANCE = 6
_MODULUS = 2 * _TOLERANCE + 1
# The unit of a short entry's echo, with holds and without. Set with benchmarks/replays.py.
_SHORT_UNIT_US, _HOLDLESS_UNIT_US = 1000, 350
_ECHO = np.dtype(
    [("remainders", "u1", (2, _ECHO_VALUES)), ("checksums", "<u4", 2), ("gaps", "<u4")]
)
_ECHOES_KEPT = 100
# A clock whose ticks are this many milliseconds apart leaves few values for a gap to take.
_COARSE_TICKS_MS = 1 / np.linspace(1 / 50, 1 / 4.5, 4000)


class Fingerprints:
    """A sample's fingerprints under one person's `key`.

    `kept` are those to remember and `sought` those to look up. `identities` hash the whole
    sample: the first is the one to store, and a copy has it among its own.
    """

    def __init__(self, sample: Sample, key: bytes) -> None:
        self._keyed = hashlib.blake2b(key=key, digest_size=8)
        self._weights = np.frombuffer(hashlib.shake_256(key).digest(4 * _ECHO_VALUES), "<u4")
        presses = (sample.press * 1000).round()
        gaps = np.minimum(presses[1:] - presses[:-1], 1e15).astype(_GAP)
        roundings = _roundings(gaps)
        self._rounded = np.frombuffer(roundings[0], _GAP)
        self._gaps, self._run = len(gaps), min(_RUN, len(gaps))
        self._runs = [self._hash_runs(each) for each in roundings]
        self.kept = [*self._runs[0][::_STRIDE], self._runs[0][-1]]
        self._short_values: NDArray[np.int64] | None = None
        if len(gaps) >= _ECHO_VALUES:
            self.identities = self._hash([b"whole" + each for each in roundings])
            self._ends = np.array([self._rounded[:_ECHO_VALUES], self._rounded[-_ECHO_VALUES:]])
        else:
            self._describe_short(gaps, np.fmax(sample.holds * 1000, 0).clip(0, 1e15))
        self.kept = list(dict.fromkeys(self.kept))
        self.sought = list({*self.identities, *(mark for runs in self._runs for mark in runs)})

    def join_echoes(self, echoes: bytes) -> bytes:
        """The latest echoes, with this sample's as the last."""
        remainders = self._ends % _MODULUS
        own = (
            remainders.astype("u1").tobytes() + self._checksums(remainders).astype("<u4").tobytes()
        )
        return (echoes + own + self._gaps.to_bytes(4, "little"))[-_ECHOES_KEPT * _ECHO.itemsize :]

    def echoed(self, echoes: bytes) -> bool:
        """Whether the sample starts or ends like one of these that is over half its length."""
        earlier = np.frombuffer(echoes, _ECHO)
        alike = self._checksums(earlier["remainders"]) == earlier["checksums"]
        return bool(alike.any() and (alike.any(1) & (earlier["gaps"] > self._gaps / 2)).any())

    def covered_by(self, seen: Collection[int]) -> bool:
        """Whether the fingerprints in `seen` cover more than half of the sample."""
        if not seen or self.covered(seen).mean() <= 0.5:
            return False
        if self._short_values is None or any(each in seen for each in self.identities):
            return True
        # The gaps were seen before, but with other holds.
        return not _on_coarse_clock(self._short_values / 1000)

    def covered(self, seen: Collection[int]) -> NDArray[np.bool_]:
        """For each gap, whether it lies in a run that is in `seen`."""
        covered = np.zeros(self._gaps, bool)
        for runs in self._runs:
            for start, mark in enumerate(runs):
                if mark in seen:
                    covered[start : start + self._run] = True
        return covered

    def blurred(self, seen: Collection[int], echoes: bytes) -> NDArray[np.bool_]:
        """For each gap of a document, whether it lies in a noisy copy of a sample in `seen`.

        Where an echo fits, it gives back the original's gaps, whose fingerprint can be looked up.
        """
        covered = np.zeros(self._gaps, bool)
        runs = sliding_window_view(self._rounded + _TOLERANCE, _ECHO_VALUES)
        for echo in np.frombuffer(echoes, _ECHO):
            for is_end, remainders in enumerate(echo["remainders"]):
                quotients = (runs - remainders) // _MODULUS
                fits = quotients.astype(np.uint32) @ self._weights == echo["checksums"][is_end]
                for start in np.flatnonzero(fits).tolist():
                    original = (quotients[start] * _MODULUS + remainders).astype(_GAP)
                    if any(mark in seen for mark in self._hash_runs(original.tobytes())):
                        first = start + is_end * (_ECHO_VALUES - int(echo["gaps"]))
                        covered[max(0, first) : first + int(echo["gaps"])] = True
        return covered

    def _describe_short(self, gaps: NDArray[np.int64], holds_us: NDArray[np.float64]) -> None:
        holds = holds_us.round().astype(_GAP)
        values = np.concatenate([gaps, holds])
        self.identities = self._hash([b"short" + each for each in _roundings(values)])
        self.kept.append(self.identities[0])
        has_holds = np.count_nonzero(holds) > len(holds) / 2
        self._short_values = values if has_holds else None
        half, unit = _ECHO_VALUES // 2, _SHORT_UNIT_US if has_holds else _HOLDLESS_UNIT_US
        # With so few values, a second chance from the far end would double the false replays.
        start = np.resize(np.concatenate([gaps[:half], holds[:half]]), _ECHO_VALUES) // unit
        self._ends = np.array([start, start])

    def _checksums(self, remainders: NDArray[np.integer]) -> NDArray[np.uint32]:
        quotients = (self._ends + _TOLERANCE - remainders) // _MODULUS
        checksums: NDArray[np.uint32] = quotients.astype(np.uint32) @ self._weights
        return checksums

    def _hash_runs(self, gaps: bytes) -> list[int]:
        size = self._run * _GAP.itemsize
        starts = range(0, len(gaps) - size + 1, _GAP.itemsize)
        return self._hash([gaps[start : start + size] for start in starts])

    def _hash(self, contents: list[bytes]) -> list[int]:
        copy, digests = self._keyed.copy, []
        for content in contents:
            keyed = copy()
            keyed.update(content)
            digests.append(keyed.digest())
        return list(struct.unpack(f">{len(digests)}q", b"".join(digests)))


class ReplayCheck:
    """Some typing against what is remembered of a person's. It is `found` if any part of it is."""

    def __init__(self, record: Record, parts: Sequence[Fingerprints]) -> None:
        self._record, self._parts = record, parts
        sought = list({mark for part in parts for mark in part.sought})
        self.seen, self._echoes = fingerprints.find(record, sought)
        self.found = any(part.covered_by(self.seen) or part.echoed(self._echoes) for part in parts)

    def remember(self) -> None:
        _remember(self._record, self._parts, self._echoes, enrolled=False)


def remember_enrolled(record: Record, parts: Sequence[Fingerprints]) -> None:
    _, echoes = fingerprints.find(record, parts[0].identities)
    _remember(record, parts, echoes, enrolled=True)


def _remember(
    record: Record, parts: Sequence[Fingerprints], echoes: bytes, *, enrolled: bool
) -> None:
    marks = list({mark for part in parts for mark in part.kept})
    fingerprints.add(record, marks, enrolled=enrolled)
    for part in parts:
        echoes = part.join_echoes(echoes)
    fingerprints.save_echoes(record, echoes)


def _roundings(microseconds: NDArray[np.int64]) -> list[bytes]:
    rounded = ((microseconds + _ROUNDINGS_US) // 1000).astype(_GAP, copy=False)
    return list(dict.fromkeys([each.tobytes() for each in rounded]))


def _on_coarse_clock(milliseconds: NDArray[np.float64]) -> bool:
    """Whether some slow tick has every value within about a millisecond of a multiple."""
    ticks = _COARSE_TICKS_MS[:, None]
    errors = np.abs(milliseconds - (milliseconds / ticks).round() * ticks)
    return bool((errors <= np.minimum(1.2, ticks / 8)).all(1).any())
