"""Find or make the app's course, teachers and students for those of a platform."""

from keygait.course import people
from keygait.course.lti.messages import Launch, User
from keygait.course.lti.records import Context, Member, Platform, id_of
from keygait.course.records import Student, Teacher, Teaching
from keygait.course.sign_in import Person
from keygait.course.store import CourseStore, Records
from keygait.service.web.problems import ForbiddenError

_ADDED_AT_ONCE = 50


def admit(db: Records, platform: str, launch: Launch) -> tuple[Context, Person]:
    """The first teacher to open a platform's course makes it here."""
    if launch.context is None or launch.role is None:
        raise ForbiddenError("open keygait from a course in which you are a teacher or a student")
    is_teacher = launch.role == "teacher"
    # The locks keep two launches at once from making the same course or person twice.
    db.get(Platform, platform, lock=is_teacher)
    context_id = id_of(db, "context", platform, launch.deployment, launch.context.id)
    context = db.find(Context, context_id, lock=True)
    if is_teacher:
        teacher = _teacher(db, platform, launch)
        if context is None:
            title = launch.context.title or launch.context.label or "Course"
            course = people.add_course(db, title, teacher)
            context = db.put(Context(id=context_id, platform=platform, course=course.id))
        people.join(db, context.course, teacher.id)
        return context, teacher
    if context is None:
        raise ForbiddenError("this course is not ready: your teacher must open keygait in it first")
    if (former := db.find(Member, id_of(db, "teacher", platform, launch.user_id))) is not None:
        db.delete(Teaching, course=context.course, teacher=former.teacher)
    student = _student(db, context, launch)
    if (member := id_of(db, "student", context.id, launch.user_id)) not in context.listed:
        context.listed.add(member)
        db.put(context)
    return context, student


def follow_roster(store: CourseStore, context_id: str, users: list[User]) -> None:
    """Add new students, and shut out former teachers. Those who have left keep their work."""
    students = [user for user in users if user.role == "student"][: people.MAX_STUDENTS]
    # A long transaction would hold up the saves of those who are writing.
    for start in range(0, len(students), _ADDED_AT_ONCE):
        with store.records(write=True) as db:
            context = db.get(Context, context_id, lock=True)
            for user in students[start : start + _ADDED_AT_ONCE]:
                member = id_of(db, "student", context.id, user.user_id)
                if member not in context.listed or db.find(Member, member):
                    _student(db, context, user)
                    context.listed.add(member)
            db.put(context)
    # A roster with no teacher at all is one that leaves them out.
    if teaching := {user.user_id for user in users if user.role == "teacher"}:
        with store.records(write=True) as db:
            context = db.get(Context, context_id)
            for each in db.all(Teaching, course=context.course):
                known = db.all(Member, teacher=each.teacher, platform=context.platform)
                if known and known[0].user_id not in teaching:
                    db.delete(Teaching, course=each.course, teacher=each.teacher)


def _teacher(db: Records, platform: str, user: User) -> Teacher:
    member_id = id_of(db, "teacher", platform, user.user_id)
    if member := db.find(Member, member_id):
        _follow_name(db, member, user)
        return db.get(Teacher, member.teacher)
    teacher = people.add_teacher(db, user.full_name or "Teacher")
    db.put(_member(member_id, platform, user, teacher=teacher.id))
    return teacher


def _student(db: Records, context: Context, user: User) -> Student:
    member_id = id_of(db, "student", context.id, user.user_id)
    if member := db.find(Member, member_id):
        _follow_name(db, member, user)
        return db.get(Student, member.student)
    name = user.full_name or f"Student {user.user_id[:40]}"
    student = people.add_student(db, context.course, name, user.email or "")
    db.put(_member(member_id, context.platform, user, student=student.id))
    return student


def _member(member_id: str, platform: str, user: User, **owner: str) -> Member:
    return Member(
        id=member_id, platform=platform, user_id=user.user_id, name=user.full_name, **owner
    )


def _follow_name(db: Records, member: Member, user: User) -> None:
    """A name that was corrected here stays, until the platform's changes."""
    if user.full_name and user.full_name != member.name:
        person: Person = (
            db.get(Teacher, member.teacher, lock=True)
            if member.teacher
            else db.get(Student, member.student, lock=True)
        )
        member.name = person.name = user.full_name
        db.put(member)
        db.put(person)
