"""Courses, who teaches them and who takes them."""

from keygait.course.records import Assignment, Course, Student, Teacher, Teaching
from keygait.course.sign_in import DAY, first_link, has_link
from keygait.course.store import Records
from keygait.errors import KeygaitError

KEPT_DAYS = 180
MAX_STUDENTS = 3000


def add_teacher(db: Records, name: str) -> Teacher:
    return db.put(Teacher(name=name))


def add_course(db: Records, title: str, teacher: Teacher) -> Course:
    course = db.put(Course(title=title, ends_at=db.now + KEPT_DAYS * DAY))
    join(db, course.id, teacher.id)
    return course


def join(db: Records, course: str, teacher: str) -> None:
    db.put(Teaching(course=course, teacher=teacher))


def leave(db: Records, course: str, teacher: str) -> None:
    if [each.teacher for each in db.all(Teaching, course=course, lock=True)] == [teacher]:
        raise KeygaitError("a course needs a teacher: invite another first, or erase the course")
    db.delete(Teaching, course=course, teacher=teacher)


def add_student(db: Records, course: str, name: str, detail: str = "") -> Student:
    return db.put(Student(course=course, name=name, detail=detail))


def courses_of(db: Records, teacher: Teacher) -> list[Course]:
    courses = [db.get(Course, each.course) for each in db.all(Teaching, teacher=teacher.id)]
    return sorted(courses, key=lambda course: course.title.casefold())


def teachers_of(db: Records, course: str) -> list[Teacher]:
    teachers = [db.get(Teacher, each.teacher) for each in db.all(Teaching, course=course)]
    return sorted(teachers, key=lambda teacher: teacher.name.casefold())


def students_of(db: Records, course: str) -> list[Student]:
    return sorted(db.all(Student, course=course), key=lambda student: student.label.casefold())


def assignments_of(db: Records, course: str) -> list[Assignment]:
    return sorted(db.all(Assignment, course=course), key=lambda assignment: assignment.set_at)


def welcome(db: Records) -> str | None:
    """A link's fragment for the first teacher, until they have made a link of their own."""
    if not db.all(Teacher):
        # Replicas that start together must make the same teacher.
        db.put_if_new(Teacher(id="0" * 20, name="Teacher"))
    first, *others = db.all(Teacher)
    return None if others or has_link(db, first) else first_link(db, first)


def find_teacher(db: Records, name: str | None) -> Teacher:
    teachers = db.all(Teacher)
    found = [each for each in teachers if name in (None, each.id, each.name)]
    if len(found) == 1:
        return found[0]
    listed = "".join(
        f"\n  {each.id}  {each.name!r}, of {[course.title for course in courses_of(db, each)]}"
        for each in teachers
    )
    raise KeygaitError(f"name one of these teachers, by id or by name:{listed}")
