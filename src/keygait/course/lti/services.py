"""Read a course's roster, and report hand-ins. Both are queued, so nobody waits for a platform."""

import logging
import time
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urljoin, urlsplit

import sqlalchemy as sa

from keygait.course.lti.calls import PlatformError, call, read
from keygait.course.lti.members import follow_roster
from keygait.course.lti.messages import ROSTER_SCOPE, SCORE_SCOPE, RosterPage, User
from keygait.course.lti.records import Context, Job, Member, Placement, Platform, id_of
from keygait.course.lti.signatures import sign
from keygait.course.records import Work
from keygait.course.store import CourseStore, Records
from keygait.errors import KeygaitError

# The waits double from a minute to six hours, so the last try comes after about three days.
MOST_ATTEMPTS = 20
_FIRST_WAIT_SECONDS, _LONGEST_WAIT_SECONDS = 60, 6 * 3600
_TURN_SECONDS = 20
_MOST_PAGES = 200
_ROSTER_TYPE = "application/vnd.ims.lti-nrps.v2.membershipcontainer+json"
_SCORE_TYPE = "application/vnd.ims.lis.v1.score+json"
# Without these, Canvas lets a message that has no grade clear the one that a teacher gave.
_KEEP_GRADE = {"preserve_score": True, "prioritize_non_tool_grade": True}

Tokens = dict[tuple[str, str], str]


def queue_roster(db: Records, context: Context, url: str) -> None:
    db.put(Job(id=id_of(db, "roster", context.id), context=context.id, due_at=db.now, url=url))


def queue_hand_in(db: Records, work: Work, placements: list[Placement] | None = None) -> None:
    """Only the fact and the time are sent: never a grade, a comment or anything from a review."""
    if work.hand_in is None:
        return
    # A retry keeps this time, so that the platform refuses it if a grade was given meanwhile.
    at = datetime.fromtimestamp(work.hand_in.at, UTC).isoformat(timespec="milliseconds")
    for placement in placements or db.all(Placement, assignment=work.assignment):
        for member in db.all(Member, student=work.student) if placement.line_item else ():
            score = {
                "userId": member.user_id,
                "timestamp": at,
                "activityProgress": "Submitted",
                "gradingProgress": "PendingManual",
                "submission": {"submittedAt": at},
                "https://canvas.instructure.com/lti/submission": _KEEP_GRADE,
            }
            # Moodle's line items have a query, which must stay at the end.
            item = urlsplit(placement.line_item or "")
            url = item._replace(path=f"{item.path.rstrip('/')}/scores").geturl()
            job_id = id_of(db, "score", url, member.id)
            owners: Any = {"context": placement.context, "student": work.student}
            db.put(Job(id=job_id, due_at=db.now, url=url, score=score, **owners))


def run_jobs(store: CourseStore) -> None:
    """Make the calls that are due, for a while. Replicas may do so at the same time."""
    tokens: Tokens = {}
    stop = time.monotonic() + _TURN_SECONDS
    while time.monotonic() < stop and (claimed := _claim(store)):
        job, platform = claimed
        try:
            if job.score:
                _post_score(job, _token(store, platform, SCORE_SCOPE, tokens))
            else:
                users = _read_roster(job.url, _token(store, platform, ROSTER_SCOPE, tokens))
                follow_roster(store, job.context, users)
        except KeygaitError as error:
            what = "report a hand-in" if job.score else "read a roster"
            then = "trying again later" if job.attempts < MOST_ATTEMPTS else "giving up"
            logging.getLogger("keygait").warning("Could not %s, %s: %s", what, then, error)
            if job.attempts < MOST_ATTEMPTS:
                continue
        with store.records(write=True) as db:
            # A job that was queued anew in the meantime has another time, and stays.
            db.delete(Job, id=job.id, due_at=job.due_at)


def _claim(store: CourseStore) -> tuple[Job, Platform] | None:
    """The next try is booked before this one starts, so that a crash loses nothing."""
    table = Job.table
    due = sa.select(table.c.id).where(table.c.due_at <= store.now()).order_by(table.c.due_at)
    with store.records(write=False) as db:
        job_id = db.connection.scalar(due.limit(1))
    if job_id is None:
        return None
    with store.records(write=True) as db:
        job = db.find(Job, job_id, lock=True)
        if job is None or job.due_at > db.now:
            return None
        job.due_at = db.now + min(_FIRST_WAIT_SECONDS * 2**job.attempts, _LONGEST_WAIT_SECONDS)
        job.attempts += 1
        return db.put(job), db.get(Platform, db.get(Context, job.context).platform)


def _token(store: CourseStore, platform: Platform, scope: str, tokens: Tokens) -> str:
    if (platform.id, scope) not in tokens:
        client, audience = platform.client_id, platform.audience or platform.token_url
        form = {
            "grant_type": "client_credentials",
            "client_assertion_type": "urn:ietf:params:oauth:client-assertion-type:jwt-bearer",
            "client_assertion": sign(store, {"iss": client, "sub": client, "aud": audience}),
            "scope": scope,
        }
        answer, _ = call("POST", platform.token_url, data=form)
        if not isinstance(answer, dict) or not answer.get("access_token"):
            raise PlatformError(platform.token_url, "gave no access token")
        tokens[platform.id, scope] = str(answer["access_token"])
    return tokens[platform.id, scope]


def _post_score(job: Job, token: str) -> None:
    try:
        call("POST", job.url, token, json=job.score, headers={"Content-Type": _SCORE_TYPE})
    except PlatformError as error:
        # The platform has this already, or something later.
        if error.answered != 409:
            raise


def _read_roster(first: str, token: str) -> list[User]:
    """All of it or an error, since a part would make teachers seem to have left."""
    users: list[User] = []
    url = first
    for _ in range(_MOST_PAGES):
        content, following = call("GET", url, token, headers={"Accept": _ROSTER_TYPE})
        page = read(RosterPage, content, "the roster")
        users += page.members
        if not (following := following or page.next):
            return users
        if urlsplit(url := urljoin(url, following))[:2] != urlsplit(first)[:2]:
            raise PlatformError(first, "named a page of its roster on another host")
    raise PlatformError(first, f"has a roster of over {_MOST_PAGES} pages")
