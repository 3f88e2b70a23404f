"""Find the runs of keys that people repeat, and join them into entries of a fixed text."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from keygait.errors import KeygaitError
from keygait.keystrokes.features import intervals, usable_holds
from keygait.keystrokes.sample import Sample
from keygait.research.protocols.trials import Population

Times = NDArray[np.float32]

_RUN_LENGTHS = (2, 3, 4, 5)
_RUNS_OF_EACH_LENGTH = 120
_SPACE = 32
# A longer gap is thought about the essay rather than typing.
_PAUSE_MS = 1200
_CANDIDATES_FOR_EACH = 8
_ATTEMPTS = 20


class Repeats:
    """Where each person typed each of the commonest runs of letters, such as "the" or "ing ".

    A run of n keys gives n - 1 positions, each a hold and the gap to the next press. So every gap
    lies between the same two keys each time, as it does in a password.
    """

    def __init__(self, people: Population[Sample]) -> None:
        typed = [[intervals(sample) for sample in own] for own in people.values()]
        sizes = [sum(len(holds) for holds, _, _ in own) for own in typed]
        columns = zip(*(sample for own in typed for sample in own), strict=True)
        holds, gaps, codes = map(np.concatenate, columns)
        gaps = np.roll(gaps, -1)
        self.times = np.stack([np.where(usable_holds(holds, codes), holds, np.nan), gaps], 1)
        owners = np.repeat(np.arange(len(typed)), sizes)
        is_text = ((codes >= ord("A")) & (codes <= ord("Z"))) | (codes == _SPACE)
        fluent = is_text & np.roll(is_text, -1) & (gaps < _PAUSE_MS)

        self._runs: list[bytes] = []
        rows, counts = [], []
        for length in _RUN_LENGTHS:
            starts = np.flatnonzero(np.all([np.roll(fluent, -k) for k in range(length - 1)], 0))
            names = sum(codes[starts + k] << 8 * k for k in range(length))
            runs, frequencies = np.unique(names, return_counts=True)
            for run in runs[np.argsort(-frequencies, kind="stable")[:_RUNS_OF_EACH_LENGTH]]:
                self._runs.append(int(run).to_bytes(length, "little"))
                rows.append(starts[names == run])
                counts.append(np.bincount(owners[rows[-1]], minlength=len(typed)))
        if not rows:
            raise KeygaitError("learning fixed text needs a table of prose with its key codes")
        self._rows, self._counts = np.concatenate(rows), np.array(counts)
        self._firsts = self._counts.cumsum().reshape(self._counts.shape) - self._counts
        pairs = [set(pairwise(run)) for run in self._runs]
        self._overlap = np.array([[bool(one & other) for other in pairs] for one in pairs])
        # Long runs are the most like a practised text. After a space, people stop to think.
        self._appeal = np.array(
            [3.0 ** len(run) * (0.1 if _SPACE in run[:-1] else 1) for run in self._runs]
        )

    def __len__(self) -> int:
        return int(self._counts.shape[1])

    def draw(self, people: int, entries: int, length: int, random: np.random.Generator) -> Times:
        """Times [person, entry, position, 2] of one new text. No keystroke is used twice."""
        for _ in range(_ATTEMPTS):
            if chosen := self._choose(people, entries, length, random):
                runs, typists = chosen
                parts = [self._typings(run, typists, entries, random) for run in runs]
                times: Times = np.concatenate(parts, 2)[:, :, :length]
                times[:, :, -1, 1] = np.nan
                return times
        raise TooFewRepeatsError(
            f"learning fixed text needs {people} people who each type the same {length} pairs of "
            f"letters {entries} times; the table has too little prose"
        )

    def _choose(
        self, people: int, entries: int, length: int, random: np.random.Generator
    ) -> tuple[list[int], NDArray[np.intp]] | None:
        """Runs that fill the length, and people who typed them all often enough."""
        typists = random.permutation(len(self))[: _CANDIDATES_FOR_EACH * people]
        able = self._counts[:, typists] >= entries
        appeal, runs, filled = self._appeal.copy(), [], 0
        while filled < length:
            left = able.sum(1)
            # Early runs may not use up the people whom later ones need.
            needed = people * (len(typists) / people) ** max(0, 0.6 - (filled + 3) / length)
            odds = appeal * left * (left >= needed)
            if not odds.any():
                return None
            run = int(random.choice(len(odds), p=odds / odds.sum()))
            runs.append(run)
            filled += len(self._runs[run]) - 1
            appeal[self._overlap[run]] = 0
            typists, able = typists[able[run]], able[:, able[run]]
        return runs, typists[:people]

    def _typings(
        self, run: int, typists: NDArray[np.intp], entries: int, random: np.random.Generator
    ) -> Times:
        counts = self._counts[run, typists, None]
        lots = random.random((len(typists), counts.max())) + (np.arange(counts.max()) >= counts)
        starts = self._rows[self._firsts[run, typists, None] + lots.argsort(1)[:, :entries]]
        times: Times = self.times[starts[..., None] + np.arange(len(self._runs[run]) - 1)]
        return times


class TooFewRepeatsError(KeygaitError):
    """Too few people repeat enough of the same runs of keys."""
