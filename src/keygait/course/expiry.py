"""Courses are erased when their time is up, but never without notice."""

import sqlalchemy as sa

from keygait.course.records import Course
from keygait.course.sign_in import DAY
from keygait.course.store import CourseStore, Records
from keygait.errors import KeygaitError

NOTICE_DAYS = 30
# A server that was switched off through the notice still shows it for this long.
SHORTEST_NOTICE_DAYS = 14
LONGEST_DAYS = 730


def erased_at(course: Course, now: float) -> float:
    return max(course.ends_at, (course.noticed_at or now) + SHORTEST_NOTICE_DAYS * DAY)


def is_ending(course: Course, now: float) -> bool:
    return course.ends_at < now + NOTICE_DAYS * DAY


def keep_until(db: Records, course: Course, ends_at: float) -> None:
    if abs(ends_at - erased_at(course, db.now)) < 60:
        return
    if not SHORTEST_NOTICE_DAYS <= (ends_at - db.now) / DAY <= LONGEST_DAYS:
        raise KeygaitError("a course can be kept for between two weeks and two years from today")
    course.ends_at, course.noticed_at = ends_at, None


def expire(store: CourseStore) -> None:
    """Start the notice of the courses that end soon, and erase those whose notice has run."""
    table = Course.table
    with store.records(write=False) as db:
        soon = sa.select(table.c.id).where(table.c.ends_at < db.now + NOTICE_DAYS * DAY)
        ending = [db.get(Course, each) for each in db.connection.scalars(soon).all()]
    for seen in ending:
        if seen.noticed_at and erased_at(seen, db.now) > db.now:
            continue
        with store.records(write=True) as db:
            if db.find(Course, seen.id, lock=True) != seen:
                continue
            if seen.noticed_at:
                db.erase(Course, id=seen.id)
            else:
                db.put(seen.model_copy(update={"noticed_at": db.now}))
