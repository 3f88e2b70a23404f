"""The keystrokes of a document that show who is typing."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from keygait.keystrokes.features import usable_holds
from keygait.keystrokes.keycodes import ALT, BACKSPACE, CANONICAL, CONTROL, META, SHIFT
from keygait.keystrokes.sample import MAX_KEYSTROKES, Sample
from keygait.scoring.keys import Alphabet, is_text

Recording = Literal["full", "no_keys", "no_holds", "presses_only"]
Mask = NDArray[np.bool_]

# Whether each kind of recording has key codes, and whether it has holds.
RECORDINGS: dict[Recording, tuple[bool, bool]] = {
    "full": (True, True),
    "no_keys": (False, True),
    "no_holds": (True, False),
    "presses_only": (False, False),
}
_TAB, _ENTER, _SPACE, _DELETE, _NAVIGATION = 9, 13, 32, 46, range(33, 41)
_EDITING = [BACKSPACE, _TAB, _DELETE, CONTROL, ALT, META, *_NAVIGATION]
AUTO_REPEAT_MS = 55
_SAME_KEY_RUN = 4
_RECENT = 30
# In a language of short syllables, half of the pairs of keys may be recent ones.
_RECURRING = 0.7
_LONGEST_WORD = 50
_FEWEST_BREAKS, _MOST_BREAKS = 0.08, 0.35
# A run this long that is mostly without keys or holds could pass for another typist.
_POORER_RUN = 100
_BETWEEN_MS = 1000


def recording_with(keys: bool, holds: bool) -> Recording:
    return next(name for name, has in RECORDINGS.items() if has == (keys, holds))


def poorest(recordings: Iterable[Recording]) -> Recording:
    """The kind that has only what all of these have."""
    keys, holds = map(all, zip(*(RECORDINGS[each] for each in recordings), strict=True))
    return recording_with(keys, holds)


@dataclass(frozen=True)
class Writing:
    """Some of a document's keystrokes, with their `places` in it. Each keeps its own gap."""

    document: Sample
    places: NDArray[np.intp]
    recording: Recording = "full"

    @classmethod
    def of(
        cls, document: Sample, alphabet: Alphabet | None = None, left_out: Mask | None = None
    ) -> Self:
        """Leave out editing keys, auto-repeat and filler, whose rhythm is not that of writing.

        If part of the rest lacks key codes or holds, all of it does without them. So it does if
        its keys are not text in the `alphabet` that the network reads, as when they are masked.
        """
        codes = CANONICAL[document.codes]
        repeated = (codes[1:] == codes[:-1]) & (np.diff(document.press) < AUTO_REPEAT_MS)
        skipped = np.isin(codes, _EDITING) | np.r_[False, repeated]
        places = np.flatnonzero(~skipped if left_out is None else ~(skipped | left_out))
        prose = places[~_filler(codes[places])]
        # Masked letters look like filler throughout, but unlike filler they come in words.
        masked = len(prose) < _RECENT < len(places) and _has_words(codes[places])
        if not masked and is_text(codes[prose], alphabet or "any"):
            places, keyed = prose, _throughout(codes[prose] > 0)
        else:
            keyed = False
        held = usable_holds(document.holds, codes) | (codes == SHIFT)
        recording = recording_with(keyed, _throughout(held[places]))
        return cls(document, places, recording)

    @classmethod
    def joined(cls, samples: Sequence[Sample], alphabet: Alphabet | None) -> Self:
        """Samples end to end, as far as one sample can hold them."""
        gaps = np.concatenate([np.diff(each.press, prepend=-_BETWEEN_MS) for each in samples])
        press = gaps[:MAX_KEYSTROKES].cumsum()
        holds = np.concatenate([each.holds for each in samples])[:MAX_KEYSTROKES]
        codes = np.concatenate([each.codes for each in samples])[:MAX_KEYSTROKES]
        return cls.of(Sample.from_arrays(press, press + holds, codes, samples[0].device), alphabet)

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, chosen: slice | Mask) -> Self:
        return replace(self, places=self.places[chosen])

    def sample(self) -> Sample:
        document, places = self.document, self.places
        press = np.cumsum(document.press[places] - document.press[np.maximum(places - 1, 0)])
        has_keys, has_holds = RECORDINGS[self.recording]
        holds = document.release[places] - document.press[places] if has_holds else np.nan
        codes = document.codes[places] * has_keys
        return Sample.from_arrays(press, press + holds, codes, document.device)


def _filler(codes: NDArray[np.uint8]) -> Mask:
    """One key tapped over and over, a few keys in a loop, or keys mashed with no word breaks.

    People do this to pad an essay or to pass the time, and it is unlike their own writing.
    """
    filler = np.zeros(len(codes), bool)
    if len(codes) <= _RECENT:
        return filler
    known = codes > 0
    for start, end in runs((codes[1:] == codes[:-1]) & known[1:], _SAME_KEY_RUN - 1):
        filler[start : end + 1] = True
    pairs, recurs = np.roll(codes, 1).astype(np.int32) << 8 | codes, np.zeros(len(codes), bool)
    for back in range(1, _RECENT + 1):
        recurs[back:] |= (pairs[back:] == pairs[:-back]) & known[back:]
    filler |= np.convolve(recurs, np.ones(_RECENT), "same") > _RECURRING * _RECENT
    breaks = np.isin(codes, [_SPACE, _ENTER]) | ~known
    # Some languages put no spaces between words.
    if breaks.mean() > _FEWEST_BREAKS:
        for start, end in runs(~breaks, _LONGEST_WORD):
            filler[start:end] = True
    return filler


def _has_words(codes: NDArray[np.uint8]) -> bool:
    return _FEWEST_BREAKS < float((codes == _SPACE).mean()) < _MOST_BREAKS


def _throughout(present: Mask) -> bool:
    run = min(_POORER_RUN, len(present))
    totals = np.r_[0, np.cumsum(present)]
    return not run or bool((totals[run:] - totals[:-run]).min() >= run / 3)


def runs(marked: Mask, shortest: int = 1) -> list[tuple[int, int]]:
    """The start and end of each unbroken run of marks."""
    edges = np.flatnonzero(np.diff(marked, prepend=False, append=False)).reshape(-1, 2)
    return [(start, end) for start, end in edges.tolist() if end - start >= shortest]
