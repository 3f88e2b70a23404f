"""Plain facts about how the writing went. Tasks move them as much as people do, so none flags."""

from collections.abc import Sequence

import numpy as np

from keygait.keystrokes.sample import Sample
from keygait.keystrokes.sittings import Sitting
from keygait.review.report.findings import Pause, Provenance

SHORTEST_PAUSE_MS = 30_000
_FEWEST_FOR_A_RANGE = 5


def coarse_step(events: int) -> int:
    """Closer points would begin to show the rhythm, and through it the words."""
    return max(20, events // 150)


def pauses(document: Sample) -> list[Pause]:
    gaps = np.diff(document.press).round(3)
    return [
        Pause(float(document.press[last]), last + 1, float(gaps[last]))
        for last in np.flatnonzero(gaps >= SHORTEST_PAUSE_MS).tolist()
    ]


def progress(document: Sample) -> list[tuple[float, int]]:
    last = len(document) - 1
    places = [*range(0, last, coarse_step(len(document))), last] if len(document) else []
    return [(float(document.press[place]), place + 1) for place in places]


def facts(document: Sample, sittings: Sequence[Sitting], text: Provenance) -> dict[str, float]:
    """A fact that the recording cannot show is left out."""
    gaps = [np.diff(document.press[each.start : each.end]) for each in sittings]
    within = np.concatenate([np.zeros(0), *gaps])
    found = {
        "writing_ms": float(sum(each.end_ms - each.start_ms for each in sittings)),
        "sittings": len(sittings),
        "long_pauses": int((within >= SHORTEST_PAUSE_MS).sum()),
    }
    if typing_ms := within[within < SHORTEST_PAUSE_MS].sum():
        found["keystrokes_per_minute"] = float(60_000 * len(document) / typing_ms)
    if text.origins is not None:
        deleted, own = text.growth[-1].deleted, sum(text.origins.values())
        found["deleted_share"] = deleted / max(deleted + own - text.origins.get("given", 0), 1)
    return found


def ranges(everyone: Sequence[dict[str, float]]) -> dict[str, tuple[float, float]]:
    """From the 10th to the 90th percentile of each fact that enough documents show."""
    found = {}
    for name in dict.fromkeys(name for own in everyone for name in own):
        if len(values := [own[name] for own in everyone if name in own]) >= _FEWEST_FOR_A_RANGE:
            low, high = np.percentile(values, [10, 90]).tolist()
            found[name] = low, high
    return found
