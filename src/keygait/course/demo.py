"""A simulated class that shows each kind of finding. It writes through the app's own functions."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

import numpy as np

from keygait.course import people, reviews
from keygait.course.records import Assignment, Change, Delivery, Student, Teacher, Work
from keygait.course.reviewer import review_next
from keygait.course.sign_in import DAY
from keygait.course.store import CourseStore, Records
from keygait.course.writing import saving
from keygait.keystrokes.sample import Sample
from keygait.keystrokes.simulated import SENTENCES, type_text
from keygait.review.report.findings import PASTE_LIMIT

Entries = list[Change | dict[str, Any]]

_STUDENTS = 24
_HELPER, _GHOST, _OTHER, _NEIGHBOUR = 44, 56, 71, 83


def prose(seed: int, length: int) -> str:
    """Whole sentences, of about `length` characters."""
    chosen = np.random.default_rng(seed).integers(len(SENTENCES), size=max(1, length // 68))
    return "".join(f"{SENTENCES[index].capitalize()} " for index in chosen)


class Page:
    """Makes the entries that an editor would send, for text added at the end."""

    def __init__(self, length: int = 0) -> None:
        self.length, self.now_ms = length, 0.0

    def type(self, text: str, typing: Sample) -> Entries:
        times = (typing.press + self.now_ms + 900).tolist()
        changes: Entries = [(self.length + at, 0, letter) for at, letter in enumerate(text)]
        edits = [self._edit(time, 1, "typed") for time in times]
        releases = (typing.release + self.now_ms + 900).tolist()
        self.now_ms = releases[-1]
        return [*changes, _piece(edits, times, releases, typing.keys)]

    def paste(self, text: str) -> Entries:
        self.now_ms += 40_000
        change = self.length, 0, text
        return [change, _piece([self._edit(self.now_ms, len(text), "pasted")], [], [], [])]

    def _edit(self, at_ms: float, inserted: int, origin: str) -> dict[str, Any]:
        position, self.length = self.length, self.length + inserted
        return dict(at_ms=at_ms, position=position, deleted=0, inserted=inserted, origin=origin)  # noqa: C408


def _piece(edits: object, presses: object, releases: object, keys: object) -> dict[str, Any]:
    columns = {"press_ms": presses, "release_ms": releases, "keys": keys}
    return columns | {"device": "physical", "edits": edits}


@contextmanager
def simulated_class() -> Iterator[tuple[CourseStore, Teacher, Student]]:
    """A store in memory, with its teacher and one of its students."""
    with closing(CourseStore("sqlite://")) as store:
        with store.records(write=True) as db:
            teacher, student = _fill(db)
        review_next(store)
        yield store, teacher, student


def _fill(db: Records) -> tuple[Teacher, Student]:
    today = time.time() // 3600 * 3600
    teacher = people.add_teacher(db, "Demo teacher")
    course = people.add_course(db, "Writing about places (simulated)", teacher)

    def assign(title: str, prompt: str, days_ago: int, **more: Any) -> Assignment:
        set_at = today - days_ago * DAY
        return db.put(
            Assignment(course=course.id, title=title, prompt=prompt, set_at=set_at, **more)
        )

    warm_up = assign("In class: your way here", "How did you get here?", 9, supervised=True)
    essay = assign("A place you know well", "Describe it to a stranger.", 8, due_at=today - DAY)
    assign("A place you have left", "What stays with you, and why?", 1, due_at=today + 7 * DAY)
    students = []
    for number in range(1, _STUDENTS + 1):
        student = Student(course=course.id, name=f"student-{number:02}", signed_in=True)
        student.arrangement = (
            "assistive" if number == 6 else "opted_out" if number == 13 else "none"
        )
        students.append(db.put(student))
        # The student whom the demo signs in has yet to read what is recorded.
        informed = student.model_copy(update={"informed_at": today})
        db.now = today - 9 * DAY
        story = [(7, 600), (_NEIGHBOUR, 600)] if number == 7 else [(number, 900)]
        _write(db, warm_up.model_copy(update={"closed_at": None}), informed, story)
        db.now = today - 2 * DAY + 1700 * number
        _write(db, essay, informed, _story(number), is_offline=number == 9)
    db.now = time.time()
    reviews.ask(db, essay, teacher, PASTE_LIMIT)
    return teacher, students[0]


def _story(number: int) -> list[tuple[int | str, int]]:
    """Who or what made each part of a student's essay, and its length."""
    stories: dict[int, list[tuple[int | str, int]]] = {
        2: [(2, 800), ("paste", 140), (2, 700)],
        3: [(3, 350), ("paste", 1300), (3, 200)],
        5: [(_OTHER, 1700)],
        8: [(8, 700), (_HELPER, 600), (8, 500)],
        10: [(_GHOST, 1600)],
        11: [("script", 1500)],
        12: [(12, 900), ("replay", 272), (12, 300)],
        14: [(_GHOST, 1800)],
        15: [(15, 900), ("unrecorded", 400), (15, 500)],
    }
    return stories.get(number, [(number, 1400 + 137 * number % 600)])


def _write(
    db: Records,
    assignment: Assignment,
    student: Student,
    story: Sequence[tuple[int | str, int]],
    is_offline: bool = False,
) -> None:
    _, run = saving.open_run(db, assignment, student)
    page, seed = Page(), 1000 * int(student.name[-2:]) + 100 * assignment.supervised
    for source, length in story:
        for _ in range(max(1, length // 272) if isinstance(source, int) else 1):
            seed += 1
            entries = _passage(page, source, seed, 272 if isinstance(source, int) else length)
            db.now = run.opened_at + max(page.now_ms / 1000, 3600 * is_offline)
            sent_ms = 1000 * (db.now - run.opened_at)
            sent = Delivery(run=run.id, start=run.count, entries=entries, sent_ms=sent_ms)
            _, run = saving.save(db, assignment, student, sent)
    saving.hand_in(db, db.get(Work, assignment.id, student.id), run.end, [])


def _passage(page: Page, source: int | str, seed: int, length: int) -> Entries:
    if source == "replay":
        # The first passage of the same student's supervised piece, with its very timing.
        source, seed = seed // 1000, seed // 1000 * 1000 + 101
    text = prose(seed, length)
    if isinstance(source, int):
        return page.type(text, type_text(source, seed, text))
    if source == "script":
        press = 80.0 * np.arange(len(text))
        return page.type(text, Sample(press, press + 30, type_text(0, seed, text).codes))
    return page.paste(text) if source == "paste" else page.paste(text)[:1]
