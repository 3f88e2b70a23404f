"""Put a run's recording on the server's clock, and check it against when its saves arrived."""

from collections.abc import Sequence
from itertools import accumulate

from keygait.course.records import Piece, Run, Save

# Clocks drift, and requests wait in queues.
SLACK_MS = 60_000


def starts(run: Run, saves: Sequence[Save]) -> tuple[list[float], float]:
    """When the run's clock began as each save sees it, and by how many ms it outran the server's.

    A page's clock stops while its computer sleeps, so the start can seem to move later, but never
    earlier. A slow network also makes it seem later, so each save takes the earliest start that
    it or a later one shows. A start before the editor was opened is impossible.
    """
    opened = run.opened_at * 1000
    bounds = [save.arrived_at * 1000 - max(save.sent_ms or 0, latest_ms(save)) for save in saves]
    earliest = list(accumulate(reversed(bounds), min))[::-1]
    start, found = opened, []
    for save, bound in zip(saves, earliest, strict=True):
        # A small correction would only bend the gap between two keystrokes.
        if save.sent_ms is not None and bound > start + SLACK_MS:
            start = bound
        found.append(start)
    ahead = opened - min(bounds, default=opened)
    return found, ahead if ahead > SLACK_MS else 0


def latest_ms(save: Save) -> float:
    pieces = [entry for entry in save.entries if isinstance(entry, Piece)]
    times = (time for p in pieces for time in (*p.press_ms, *(edit.at_ms for edit in p.edits)))
    return max(times, default=0)
