"""Make the reviews that teachers have asked for. Any replica may, and one at a time does."""

import logging
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from keygait.course import people, reviews
from keygait.course.records import (
    Assignment,
    Evidence,
    Finding,
    HandIn,
    Likeness,
    Review,
    Student,
    Work,
)
from keygait.course.store import CourseStore, NotFoundError
from keygait.course.writing import checks, versions
from keygait.course.writing.recording import Written, rebuild
from keygait.keystrokes.sample import Sample
from keygait.model.model import Model
from keygait.review import review_class
from keygait.review.report.class_report import ClassReport
from keygait.storage.errors import StoreError

# A claim is renewed as the work goes on. If it runs out, its process is taken to have died.
_CLAIM_SECONDS = 120
_MOST_ATTEMPTS = 3
_NOT_REVIEWED = {
    "assistive": "Not reviewed, as the student uses dictation or assistive tools",
    "opted_out": "Not reviewed, as the student opted out of recording",
}


@dataclass
class _Essay:
    student: Student
    assignment: Assignment
    hand_in: HandIn
    written: Written

    @property
    def sample(self) -> Sample | None:
        return self.written.sample if self.student.is_recorded else None


def review_next(store: CourseStore, model: Model | None = None) -> bool:
    """Make one waiting review, and say whether there was any."""
    if (review := _claim(store)) is None:
        return False
    try:
        # The course may be erased meanwhile.
        with suppress(NotFoundError):
            _make(store, review, model)
    except StoreError:
        raise
    except Exception as error:
        # The message could quote an essay, so the log gets only the place.
        place = "".join(traceback.format_tb(error.__traceback__))
        logging.getLogger("keygait").error("A review failed: %s\n%s", type(error).__name__, place)
        with store.records(write=True) as db:
            if db.find(Review, review.id, lock=True) == review:
                db.put(review.model_copy(update={"state": "failed"}))
    return True


def _claim(store: CourseStore) -> Review | None:
    with store.records(write=False) as db:
        waiting = [each for each in db.all(Review, state="waiting") if each.claimed_until < db.now]
    for review in sorted(waiting, key=lambda review: review.asked_at):
        with store.records(write=True) as db:
            if db.find(Review, review.id, lock=True) == review:
                review.attempts, review.claimed_until = review.attempts + 1, db.now + _CLAIM_SECONDS
                review.state = "failed" if review.attempts > _MOST_ATTEMPTS else "waiting"
                if db.put(review).state == "waiting":
                    return review
    return None


def _make(store: CourseStore, review: Review, model: Model | None) -> None:
    def advance(progress: float) -> None:
        if store.now() > review.claimed_until - _CLAIM_SECONDS + 2:
            with store.records(write=True) as db:
                if db.get(Review, review.id, lock=True) != review:
                    raise NotFoundError
                review.progress, review.claimed_until = progress, db.now + _CLAIM_SECONDS
                db.put(review)

    inputs, essays, known = _gather(store, review, lambda done: advance(0.3 * done))
    documents = defaultdict(list)
    for essay in essays:
        if essay.sample is not None:
            documents[essay.student.id].append(essay)
    term = ClassReport({}, [])
    if documents:
        # The review gets ids and no names, so no report can name another student.
        term = review_class(
            {
                name: [e.sample for e in own if e.sample is not None]
                for name, own in documents.items()
            },
            known={name: own for name, own in known.items() if name in documents},
            model=model,
            paste_limit=review.pasted_share,
            progress=lambda done, total: advance(0.3 + 0.6 * done / total),
        )
    made = []
    for pair in _findings(review, essays, documents, term):
        made.append(pair)
        advance(0.95)
    # A review is stored whole or not at all.
    with store.records(write=True) as db:
        if db.get(Review, review.id, lock=True) != review:
            return
        for finding, evidence in made:
            if db.find(Student, finding.student, lock=True):
                db.put(finding)
                db.put(evidence)
        db.put(review.model_copy(update={"state": "done", "inputs": inputs}))


def _gather(
    store: CourseStore, review: Review, advance: Callable[[float], None]
) -> tuple[str, list[_Essay], dict[str, list[Sample]]]:
    """The course's essays and supervised typing, as they all stood at one moment."""
    with store.records(write=False) as db:
        course = db.get(Assignment, review.assignment).course
        inputs = reviews.inputs(db, course)
        students = {each.id: each for each in db.all(Student, course=course)}
        pieces = [
            (students[work.student], assignment, work.hand_in, versions.current(db, work))
            for assignment in people.assignments_of(db, course)
            for work in db.all(Work, assignment=assignment.id)
            if work.hand_in or assignment.supervised
        ]
    essays, known = [], defaultdict(list)
    for done, (student, assignment, hand_in, point) in enumerate(pieces):
        advance(done / len(pieces))
        # Saves never change, so each text can be read in a short transaction of its own.
        with suppress(NotFoundError), store.records(write=False) as db:
            written = rebuild(db, point, supervised=assignment.supervised)
            if hand_in and not assignment.supervised:
                essays.append(_Essay(student, assignment, hand_in, written))
            elif student.is_recorded and written.sample and not written.checks.ahead_ms:
                known[student.id].append(written.sample)
    return inputs, essays, known


def _findings(
    review: Review, essays: list[_Essay], documents: dict[str, list[_Essay]], term: ClassReport
) -> Iterator[tuple[Finding, Evidence]]:
    date = datetime.fromtimestamp(review.asked_at, UTC).date()
    rows = {
        row.name: (rank, row)
        for rank, row in enumerate(term.rows())
        if documents[row.name][row.place].assignment.id == review.assignment
    }
    for essay in (each for each in essays if each.assignment.id == review.assignment):
        student, title, text = essay.student, essay.assignment.title, essay.written.text
        finding = Finding(
            review=review.id,
            student=student.id,
            hand_in=essay.hand_in,
            rank=len(essays),
            notes=checks.doubts(essay.written) if student.is_recorded else [],
            facts=checks.facts(essay.written) if student.is_recorded else [],
        )
        finding.look, page = bool(finding.notes), None
        if student.id in rows:
            finding.rank, row = rows[student.id]
            if row.deserves_a_look or not finding.look:
                finding.notes = row.findings + finding.notes
            finding.look |= row.deserves_a_look
            finding.pasted_share = row.report.pasted_share
            finding.likenesses = _likenesses(term, documents, (row.name, row.place))
            page = row.report.to_html(title, text=text, date=date)
        elif not student.is_recorded:
            finding.notes = [_NOT_REVIEWED[student.arrangement]]
        yield finding, Evidence(review=review.id, student=student.id, page=page, text=text)


def _likenesses(
    term: ClassReport, documents: dict[str, list[_Essay]], document: tuple[str, int]
) -> list[Likeness]:
    found: list[tuple[str, str | None]] = []
    for link in (link for link in term.links if document in link.documents):
        found += [(name, documents[name][place].assignment.id) for name, place in link.documents]
        found += [(name, None) for name in link.known]
    others = (each for each in dict.fromkeys(found) if each[0] != document[0])
    return [Likeness(student=student, assignment=assignment) for student, assignment in others]
