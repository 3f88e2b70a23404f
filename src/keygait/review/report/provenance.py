"""Work out where each character of a document's final text came from."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from keygait.keystrokes.edits import COPIES, NOT_TYPED, ORIGINS, OUTSIDE, Origin, trace
from keygait.keystrokes.sample import Sample
from keygait.review.detect.attribution import Stretch
from keygait.review.report.findings import Moment, Passage, Pasted, Provenance
from keygait.review.report.process import coarse_step


def provenance(document: Sample, stretches: Sequence[Stretch]) -> Provenance:
    edits = document.edits
    if not edits or (writers := trace(edits)) is None:
        pastes = [_pasted(document, *paste) for paste in document.pastes]
        return Provenance(None, None, bool(edits), pastes, [], [])
    # A copy is the first writer of its text only if its source was not found.
    origins: list[Origin] = ["unknown" if e.origin in COPIES else e.origin for e in edits]
    standing = np.bincount(writers, minlength=len(edits))
    kinds = np.array([ORIGINS.index(origin) for origin in origins])
    totals = zip(ORIGINS, np.bincount(kinds, standing).tolist(), strict=False)
    counts = {origin: int(total) for origin, total in totals if total}
    pastes = [
        _pasted(document, edit.at_ms, count, origin)
        for edit, origin, count in zip(edits, origins, standing.tolist(), strict=True)
        if count and origin in NOT_TYPED
    ]
    times = np.array([edit.at_ms for edit in edits])
    moments = _moments(kinds)
    starts = [stretch.start_ms for stretch in stretches]
    typists = np.maximum(np.searchsorted(starts, times, "right") - 1, 0 if starts else -1)
    typists[kinds != ORIGINS.index("typed")] = -1
    written = np.array([0 if edit.origin in COPIES else edit.inserted for edit in edits])
    deleted = np.maximum(written - standing, 0).cumsum()
    ends = np.flatnonzero(np.diff(moments, append=-1))
    return Provenance(
        pasted_share=share(counts, OUTSIDE),
        origins=counts,
        edits_missing=False,
        pastes=pastes,
        passages=_passages(np.column_stack([kinds, moments, typists])[writers]),
        growth=[Moment(float(times[end]), int(deleted[end])) for end in ends],
    )


def share(counts: dict[Origin, int], origins: Sequence[Origin]) -> float:
    """These origins' share of the text that was not given."""
    own = sum(counts.values()) - counts.get("given", 0)
    return sum(counts.get(origin, 0) for origin in origins) / own if own else 0.0


def untyped_share(found: Provenance, keystrokes: int) -> float:
    """Without edits this is an estimate, which takes each keystroke for one character."""
    if found.origins is not None:
        return share(found.origins, NOT_TYPED)
    arrived = sum(paste.characters for paste in found.pastes)
    return arrived / max(arrived + keystrokes, 1)


def _pasted(document: Sample, at_ms: float, characters: int, origin: Origin = "pasted") -> Pasted:
    return Pasted(at_ms, int(np.searchsorted(document.press, at_ms, "right")), characters, origin)


def _moments(kinds: NDArray[np.intp]) -> NDArray[np.intp]:
    """Number the edits in coarse steps. The text that was given at the start is a step itself."""
    given = np.logical_and.accumulate(kinds == ORIGINS.index("given"))
    steps = (np.arange(len(kinds)) - given.sum()) // coarse_step(len(kinds))
    return np.where(given, 0, steps + given.any())


def _passages(units: NDArray[np.intp]) -> list[Passage]:
    """Runs of equal rows [origin, moment, stretch]."""
    starts = np.flatnonzero(np.diff(units, axis=0, prepend=-2).any(axis=1))
    ends = np.append(starts[1:], len(units))
    return [
        Passage(start, end, ORIGINS[kind], moment, None if stretch < 0 else stretch)
        for start, end, (kind, moment, stretch) in zip(
            starts.tolist(), ends.tolist(), units[starts].tolist(), strict=False
        )
    ]
