"""What the app remembers of learning platforms. An `id` is a keyed hash of the platform's own."""

import secrets
from typing import Any, Literal

from pydantic import Field

from keygait.course import tables
from keygait.course.records import Record
from keygait.course.store import Records

TicketKind = Literal["login", "launch", "choice", "registration"]

TICKET_SECONDS = {"login": 600, "launch": 120, "choice": 3600, "registration": 7 * 86_400}


class Platform(Record):
    """One registration. Hosted Canvas schools share an issuer, and differ in their client id.

    With no `deployments`, it accepts each one of its client, and keeps their courses apart.
    """

    table = tables.lti_platforms
    id: str
    issuer: str
    client_id: str
    deployments: list[str]
    auth_url: str
    token_url: str
    keys_url: str
    audience: str | None = None


class Context(Record):
    """A platform's course. `listed` keeps its roster from bringing back an erased student."""

    table = tables.lti_contexts
    id: str
    platform: str
    course: str
    listed: set[str] = Field(default_factory=set)


class Member(Record):
    """A platform's user, as a student of one course or as a teacher. `name` is the platform's."""

    table = tables.lti_members
    id: str
    platform: str
    teacher: str | None = None
    student: str | None = None
    user_id: str
    name: str | None


class Placement(Record):
    """A link in a platform's course, to an assignment or, without one, to the whole course."""

    table = tables.lti_placements
    id: str
    context: str
    assignment: str | None
    line_item: str | None = None


class Job(Record):
    """A call to a platform that is yet to succeed: to post `score`, or else to read the roster."""

    table = tables.lti_jobs
    id: str
    context: str
    student: str | None = None
    due_at: float
    url: str
    score: dict[str, Any] | None = None
    attempts: int = 0


class SigningKey(Record):
    table = tables.lti_keys
    id: str = "current"
    private_jwk: dict[str, Any]


class Ticket(Record):
    """What a secret stands for, until it is used or expires."""

    table = tables.lti_tickets
    id: str
    expires_at: float
    content: dict[str, Any]


def id_of(db: Records, *parts: str) -> str:
    return db.store.digest(b"lti", *(part.encode(errors="surrogatepass") for part in parts)).hex()


def issue_ticket(db: Records, kind: TicketKind, **content: Any) -> str:
    secret, expires_at = secrets.token_hex(20), db.now + TICKET_SECONDS[kind]
    db.put(Ticket(id=id_of(db, kind, secret), expires_at=expires_at, content=content))
    return secret


def read_ticket(db: Records, kind: TicketKind, secret: str, *, use: bool) -> dict[str, Any] | None:
    """Of several requests that `use` one ticket, on any replicas, only one gets its content."""
    ticket = db.find(Ticket, id_of(db, kind, secret), lock=use)
    if ticket is None or ticket.expires_at < db.now:
        return None
    if use:
        db.delete(Ticket, id=ticket.id)
    return ticket.content
