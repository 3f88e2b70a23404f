"""Personal links, invitations and sessions.

A secret travels in a link's fragment, which browsers send to no server and put in no referrer.
The page trades it for a session, which it names in a header. No request depends on a cookie, so
the app works in a frame, and no other site can act in a user's name.
"""

import secrets
from typing import Any
from urllib.parse import urlencode

from keygait.course.records import Course, Credential, Student, Teacher
from keygait.course.store import Records
from keygait.errors import KeygaitError

Person = Teacher | Student

DAY = 86_400
_LIFETIMES = {
    "link": None,
    # This one is printed by a command, and so may end up in a log.
    "first_link": DAY,
    "entry": 300,
    "session": 7 * DAY,
    "invitation": 7 * DAY,
}


class SignedOutError(KeygaitError):
    code, status = "signed_out", 401


def new_link(db: Records, person: Person) -> str:
    """The fragment of a new personal link. Earlier links and all sessions stop working."""
    db.delete(Credential, **_owner(person))
    return f"#key={_issue(db, 'link', **_owner(person))}"


def first_link(db: Records, teacher: Teacher) -> str:
    """The fragment of a link that lasts a day, in which the teacher can make a personal one."""
    return f"#key={_issue(db, 'first_link', teacher=teacher.id)}"


def entry(db: Records, person: Person, page: str = "/home") -> str:
    """The fragment of a link that opens a page once, within five minutes."""
    return "#" + urlencode({"key": _issue(db, "entry", **_owner(person)), "page": page})


def has_link(db: Records, teacher: Teacher) -> bool:
    return bool(db.all(Credential, teacher=teacher.id, kind="link"))


def invite(db: Records, course: Course) -> str:
    """The fragment of a link with which one other teacher can join a course."""
    return f"#invitation={_issue(db, 'invitation', course=course.id)}"


def invited_to(db: Records, secret: str, *, use: bool) -> Course:
    invitation = _find(db, secret, "invitation", lock=use)
    if invitation is None:
        raise KeygaitError("this invitation has been used or has expired: ask for a new one")
    if use:
        db.delete(Credential, id=invitation.id)
    return db.get(Course, invitation.course)


def follow_link(db: Records, secret: str) -> Person:
    link = _find(db, secret, "link", "first_link", "entry", lock=True)
    if link is None:
        raise SignedOutError("this link does not work: it is incomplete, expired or replaced")
    if link.kind == "entry":
        db.delete(Credential, id=link.id)
    if link.student and not (student := db.get(Student, link.student, lock=True)).signed_in:
        student.signed_in = True
        db.put(student)
    return _holder(db, link)


def start_session(db: Records, person: Person) -> str:
    return _issue(db, "session", **_owner(person))


def end_session(db: Records, secret: str) -> None:
    db.delete(Credential, id=_hashed(db, secret))


def signed_in(db: Records, secret: str, *, renew: bool) -> Person | None:
    """Whose session this is. It ends a week after it was last renewed."""
    session = _find(db, secret, "session")
    if session is None:
        return None
    if renew and (session.expires_at or 0) < db.now + 6 * DAY:
        table = Credential.table
        # An update, unlike a `put`, cannot bring back a session that was ended meanwhile.
        update = table.update().filter_by(id=session.id).values(expires_at=db.now + 7 * DAY)
        db.connection.execute(update)
    return _holder(db, session)


def _issue(db: Records, kind: Any, **owner: Any) -> str:
    secret, lifetime = secrets.token_hex(20), _LIFETIMES[kind]
    expires_at = lifetime and db.now + lifetime
    db.put(Credential(id=_hashed(db, secret), kind=kind, expires_at=expires_at, **owner))
    return secret


def _find(db: Records, secret: str, *kinds: str, lock: bool = False) -> Credential | None:
    found = db.find(Credential, _hashed(db, secret), lock=lock)
    if found and found.kind in kinds and (found.expires_at is None or found.expires_at > db.now):
        return found
    return None


def _hashed(db: Records, secret: str) -> str:
    return db.store.digest(b"credential", secret.encode()).hex()


def _owner(person: Person) -> dict[str, str]:
    return {"teacher" if isinstance(person, Teacher) else "student": person.id}


def _holder(db: Records, credential: Credential) -> Person:
    if credential.teacher:
        return db.get(Teacher, credential.teacher)
    return db.get(Student, credential.student)
