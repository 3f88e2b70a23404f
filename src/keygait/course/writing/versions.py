"""The texts that a student's runs lead to."""

from keygait.course.records import Change, Point, Run, Save, Work
from keygait.course.store import Records

_MOST_SHOWN = 50

# The runs that lead to a point, oldest first, each with its saves up to where the next begins.
History = list[tuple[Run, list[Save]]]


def history(db: Records, point: Point | None) -> History:
    steps: History = []
    while point:
        run = db.get(Run, point.run)
        saves = [save for save in db.all(Save, run=run.id) if save.start < point.count]
        steps.append((run, saves))
        point = run.base
    return steps[::-1]


def text_at(db: Records, point: Point | None) -> str:
    text = bytearray()
    for _, saves in history(db, point):
        for save in saves:
            for entry in save.entries:
                if isinstance(entry, tuple):
                    apply(text, entry)
    return as_text(text)


def current(db: Records, work: Work) -> Point | None:
    """The text that was handed in, or else the latest."""
    if work.hand_in:
        return work.hand_in.point
    return db.get(Run, work.head).end if work.head else None


def with_texts(db: Records, runs: list[Run]) -> list[tuple[Run, str]]:
    return [(run, text_at(db, run.end)) for run in runs[:_MOST_SHOWN]]


def versions(db: Records, work: Work) -> list[Run]:
    """The runs whose last words no other run carries on from, the latest first."""
    runs = {run.id: run for run in db.all(Run, student=work.student, assignment=work.assignment)}
    carried: dict[str, int] = {}
    for run in runs.values():
        base = run.base if run.changed else None
        while base:
            is_known = base.run in carried
            carried[base.run] = max(carried.get(base.run, 0), base.count)
            base = None if is_known else runs[base.run].base
    ends = [run for run in runs.values() if run.changed > carried.get(run.id, 0)]
    return sorted(ends, key=lambda run: run.saved_at or 0, reverse=True)


def other_versions(db: Records, work: Work, point: Point | None) -> list[Run]:
    """The versions with words that the text at `point` does not build on."""
    included = {}
    while point:
        included[point.run] = point.count
        point = db.get(Run, point.run).base
    return [run for run in versions(db, work) if run.changed > included.get(run.id, 0)]


def apply(text: bytearray, change: Change) -> None:
    position, deleted, inserted = change
    text[2 * position : 2 * (position + deleted)] = units(inserted)


def units(text: str) -> bytes:
    return text.encode("utf-16-le")


def as_text(text: bytearray) -> str:
    return text.decode("utf-16-le", "replace")
