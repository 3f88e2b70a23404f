"""Reviews as records: dated versions that never change, and the remarks that follow them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from keygait.course import people
from keygait.course.records import (
    Assignment,
    Course,
    Finding,
    Remark,
    Review,
    Student,
    Teacher,
    Work,
)
from keygait.course.store import Records
from keygait.errors import KeygaitError

_MAX_REMARKS = 50


class Row(NamedTuple):
    """A line of the class list. `looked_before` is None if no earlier version had the essay."""

    student: Student
    finding: Finding
    likenesses: list[str]
    remarks: list[Remark]
    looked_before: bool | None

    @property
    def notes(self) -> list[str]:
        return self.finding.notes + self.likenesses


def versions(db: Records, assignment: str) -> list[Review]:
    return sorted(db.all(Review, assignment=assignment), key=lambda review: review.number)


def versions_before(db: Records, review: Review) -> list[Review]:
    return versions(db, review.assignment)[: review.number - 1]


def ask(db: Records, assignment: Assignment, teacher: Teacher, pasted_share: float) -> Review:
    """Queue a new version, unless one is waiting already."""
    db.get(Assignment, assignment.id, lock=True)
    if assignment.supervised:
        raise KeygaitError("supervised writing is what the other essays are compared with")
    if not any(work.hand_in for work in db.all(Work, assignment=assignment.id)):
        raise KeygaitError("nobody has handed this in yet")
    db.delete(Review, assignment=assignment.id, state="failed")
    earlier = versions(db, assignment.id)
    if earlier and earlier[-1].state == "waiting":
        return earlier[-1]
    return db.put(
        Review(
            assignment=assignment.id,
            number=len(earlier) + 1,
            asked_at=db.now,
            asked_by=teacher.name,
            pasted_share=pasted_share,
        )
    )


def inputs(db: Records, course: str) -> str:
    """A hash that changes when a new review would have other writing to go on."""
    recorded = {each.id for each in db.all(Student, course=course) if each.is_recorded}
    parts = [
        (
            work.student,
            work.student in recorded,
            work.hand_in.receipt if work.hand_in else work.size,
        )
        for assignment in db.all(Assignment, course=course)
        for work in db.all(Work, assignment=assignment.id)
        if work.hand_in or (assignment.supervised and work.keystrokes)
    ]
    return db.store.digest(repr(parts).encode()).hex()


def class_list(db: Records, course: Course, review: Review) -> list[Row]:
    students = {each.id: each for each in db.all(Student, course=course.id)}
    findings = sorted(db.all(Finding, review=review.id), key=lambda f: (not f.look, f.rank))
    alike, remarks, before = likenesses(db, course, findings), defaultdict(list), {}
    for each in sorted(db.all(Remark, review=review.id), key=lambda each: each.at):
        remarks[each.student].append(each)
    for earlier in versions_before(db, review)[-1:]:
        before = {each.student: each.look for each in db.all(Finding, review=earlier.id)}
    return [
        Row(students[f.student], f, alike[f.student], remarks[f.student], before.get(f.student))
        for f in findings
    ]


def likenesses(db: Records, course: Course, findings: Sequence[Finding]) -> dict[str, list[str]]:
    """Each student's links in words. Names are looked up now, so that an erased one is gone."""
    names = {each.id: each.label for each in db.all(Student, course=course.id)}
    titles: dict[str | None, str] = {None: "supervised writing"}
    titles |= {each.id: f"“{each.title}”" for each in people.assignments_of(db, course.id)}

    def worded(finding: Finding) -> list[str]:
        others = [
            f"{titles[each.assignment]} by {names.get(each.student, 'an erased student')}"
            for each in finding.likenesses
        ]
        return [f"The other work: {', and '.join(others)}"] if others else []

    return {finding.student: worded(finding) for finding in findings}


def remark(
    db: Records,
    review: Review,
    student: Student,
    kind: Literal["shared", "answer", "outcome"],
    by: Teacher | Student,
    text: str = "",
) -> None:
    db.get(Finding, review.id, student.id, lock=True)
    earlier = [r for r in db.all(Remark, review=review.id, student=student.id) if r.kind == kind]
    if len(earlier) >= _MAX_REMARKS:
        raise KeygaitError(f"a report can have {_MAX_REMARKS} notes of each kind at most")
    if all(each.text != text for each in earlier):
        db.put(
            Remark(
                review=review.id, student=student.id, kind=kind, at=db.now, by=by.name, text=text
            )
        )


def shared_with(db: Records, student: Student) -> list[Review]:
    shares = [each for each in db.all(Remark, student=student.id) if each.kind == "shared"]
    return [db.get(Review, each.review) for each in sorted(shares, key=lambda each: each.at)]
