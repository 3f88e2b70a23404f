"""Open the editor, save and hand in. A save costs the same however long the text is."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, Literal

from pydantic import ValidationError

from keygait.course.records import (
    Assignment,
    Change,
    Delivery,
    HandIn,
    Piece,
    Point,
    Run,
    Save,
    Student,
    Work,
)
from keygait.course.store import NotFoundError, Records
from keygait.course.writing.versions import text_at, units, versions
from keygait.errors import KeygaitError

MAX_LENGTH = 200_000
# A supervised piece with fewer keystrokes says too little of how its writer types.
ENOUGH_KEYSTROKES = 600
_MAX_RUNS = 5000
_MAX_SIZE = 32 * 2**20
# What was typed just before a supervised assignment closed may still be on its way.
_GRACE_SECONDS = 30


class OutOfStepError(KeygaitError):
    """The page builds on entries that the store lacks, as it does after a restore."""

    code = "out_of_step"


def open_run(
    db: Records, assignment: Assignment, student: Student, start: str | None = None
) -> tuple[Work, Run]:
    """A new run on top of the latest text. Naming another run as `start` makes that the latest."""
    db.put_if_new(Work(assignment=assignment.id, student=student.id))
    work = db.get(Work, assignment.id, student.id, lock=True)
    if work.hand_in:
        raise KeygaitError("you have handed this in. Your teacher can reopen it for you")
    if not assignment.is_open:
        raise KeygaitError("this assignment is closed until your teacher opens it")
    if not student.informed_at:
        raise KeygaitError("please read what is recorded before you start")
    if work.runs >= _MAX_RUNS:
        raise KeygaitError(f"an editor can be opened {_MAX_RUNS:,} times at most")
    base = own_run(db, work, start) if (start := start or work.head) else None
    run = Run(
        assignment=assignment.id,
        student=student.id,
        base=base.end if base else None,
        opened_at=db.now,
        recorded=student.is_recorded,
        changes_seen=work.changes,
        **(base.model_dump(include={"length", "keystrokes", "edits", "cuts"}) if base else {}),
    )
    if base and base.id != work.head:
        _lead_with(work, base)
        work.changes = run.changes_seen = work.changes + 1
    work.runs += 1
    return db.put(work), db.put(run)


def _lead_with(work: Work, run: Run) -> None:
    work.head, work.saved_at = run.id, run.saved_at
    work.length, work.keystrokes = run.length, run.keystrokes


def own_run(db: Records, work: Work, run_id: str) -> Run:
    run = db.get(Run, run_id)
    if (run.assignment, run.student) != (work.assignment, work.student):
        raise NotFoundError
    return run


def save(db: Records, assignment: Assignment, student: Student, sent: Delivery) -> tuple[Work, Run]:
    """Append the entries that are new, so that sending some again does no harm.

    Words are kept whenever they come: after a deadline, a closing or a hand-in too.
    """
    work = db.get(Work, assignment.id, student.id, lock=True)
    run = own_run(db, work, sent.run)
    if sent.start > run.count:
        raise OutOfStepError("the server lacks some of what this page saved earlier")
    recorded = run.recorded and student.is_recorded
    new = [_entry(entry, recorded) for entry in sent.entries[run.count - sent.start :]]
    if not new:
        return work, run
    closed_at = assignment.closed_at if assignment.supervised else None
    saved = Save(
        run=run.id,
        start=run.count,
        arrived_at=db.now,
        sent_ms=sent.sent_ms,
        entries=new,
        recorded=recorded,
        after_closing=closed_at is not None and db.now > closed_at + _GRACE_SECONDS,
    )
    _advance(run, saved)
    if recorded and sent.cuts is not None:
        run.cuts = sent.cuts
    if run.changed > saved.start:
        # What a closed page left behind must not displace what was written since.
        if sent.sent_ms is not None or run.changes_seen == work.changes:
            work.head = run.id
        work.changes, run.changes_seen = work.changes + 1, run.changes_seen + 1
    if work.head == run.id:
        _lead_with(work, run)
    work.size += len(saved.model_dump_json())
    if work.size > _MAX_SIZE:
        raise KeygaitError("this draft has had more changes than can be stored")
    db.put(saved)
    return db.put(work), db.put(run)


def _entry(entry: Change | dict[str, Any], recorded: bool) -> Change | Piece | None:
    """A recording that is unwanted or malformed is dropped, and does not hold up the words."""
    if not isinstance(entry, dict):
        return entry
    with suppress(ValidationError):
        piece = Piece.model_validate(entry)
        if recorded and len(piece.press_ms) == len(piece.release_ms) == len(piece.keys):
            return piece
    return None


def _advance(run: Run, saved: Save) -> None:
    for entry in saved.entries:
        run.count += 1
        if isinstance(entry, Piece):
            run.keystrokes += 0 if saved.after_closing else len(entry.press_ms)
            run.edits += len(entry.edits)
        elif entry:
            position, deleted, inserted = entry
            if position + deleted > run.length:
                raise OutOfStepError("a change does not fit the saved text")
            run.length += len(units(inserted)) // 2 - deleted
            if run.length > MAX_LENGTH:
                raise KeygaitError(f"a text can have {MAX_LENGTH:,} characters at most")
            run.changed, run.saved_at = run.count, saved.arrived_at


def standing(db: Records, work: Work, run: Run) -> Literal["current", "behind", "parted"]:
    """Whether the student has since written elsewhere, and if so whether on top of this run."""
    if run.changes_seen == work.changes:
        return "current"
    return "parted" if run.id in {each.id for each in versions(db, work)} else "behind"


def hand_in(
    db: Records,
    work: Work,
    point: Point | None,
    hooks: Sequence[Callable[[Records, Work], None]],
    *,
    collected: bool = False,
) -> HandIn:
    """Fix the text at `point` as the one that counts. The caller holds the work's lock."""
    if work.hand_in:
        if work.hand_in.point == point:
            return work.hand_in
        raise KeygaitError("this has been handed in already")
    if point and own_run(db, work, point.run).count < point.count:
        raise NotFoundError
    text = text_at(db, point)
    if not point or not text.strip():
        raise KeygaitError("there is nothing to hand in yet")
    signed = db.store.digest(b"receipt", point.run.encode(), str(db.now).encode(), text.encode())
    receipt = signed[:6].hex("-", 2).upper()
    words = len(text.split())
    work.hand_in = HandIn(point=point, at=db.now, words=words, receipt=receipt, collected=collected)
    db.put(work)
    for hook in hooks:
        hook(db, work)
    return work.hand_in
