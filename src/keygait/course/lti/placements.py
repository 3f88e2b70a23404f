"""Which assignment a platform's link opens, and the deep link that places one."""

import secrets
from datetime import UTC, datetime
from typing import Any

from keygait.course.lti import services
from keygait.course.lti.messages import CLAIM, DEEP_LINKING, DeepLinking, Launch
from keygait.course.lti.records import Context, Placement, Platform, id_of
from keygait.course.records import Assignment, Work
from keygait.course.store import Records

_PARAMETER = "keygait_assignment"
_WHOLE_COURSE = "course"


def find(db: Records, context: Context, launch: Launch) -> Placement | None:
    """None until a teacher has said what the link opens.

    A link that was copied from another course names an assignment of that one, which is ignored.
    """
    if launch.link is None:
        return None
    named = launch.custom.get(_PARAMETER)
    if named == _WHOLE_COURSE:
        return place(db, context, launch, None)
    if isinstance(named, str) and named.isalnum():
        assignment = db.find(Assignment, named)
        if assignment and assignment.course == context.course:
            return place(db, context, launch, assignment.id)
    known = db.find(Placement, _id(db, context, launch))
    return known and place(db, context, launch, known.assignment)


def place(db: Records, context: Context, launch: Launch, assignment: str | None) -> Placement:
    before = db.find(Placement, placement_id := _id(db, context, launch))
    line_item = launch.line_item or (before.line_item if before else None)
    placement = Placement(
        id=placement_id, context=context.id, assignment=assignment, line_item=line_item
    )
    if placement != before:
        db.put(placement)
        # Work may have been handed in before anyone followed this link.
        for work in db.all(Work, assignment=assignment) if assignment else ():
            services.queue_hand_in(db, work, [placement])
    return placement


def deep_link(
    platform: Platform, launch: Launch, settings: DeepLinking, item: dict[str, Any]
) -> dict[str, Any]:
    """The claims of the answer that hands a link to the platform."""
    if not settings.accept_lineitem:
        item = {name: value for name, value in item.items() if name != "lineItem"}
    return {
        "iss": platform.client_id,
        "aud": platform.issuer,
        "nonce": secrets.token_hex(16),
        f"{CLAIM}version": launch.version,
        f"{CLAIM}message_type": "LtiDeepLinkingResponse",
        f"{CLAIM}deployment_id": launch.deployment,
        f"{DEEP_LINKING}content_items": [item],
        **({} if settings.data is None else {f"{DEEP_LINKING}data": settings.data}),
    }


def link_to(assignment: Assignment | None, launch_url: str) -> dict[str, Any]:
    """The platform needs a column of grades to show who has handed in. The teacher fills it."""
    link: dict[str, Any] = {"type": "ltiResourceLink", "url": launch_url}
    if assignment is None:
        return link | {"title": "Writing", "custom": {_PARAMETER: _WHOLE_COURSE}}
    if assignment.due_at:
        due = datetime.fromtimestamp(assignment.due_at, UTC).isoformat(timespec="seconds")
        link["submission"] = {"endDateTime": due}
    return link | {
        "title": assignment.title,
        "custom": {_PARAMETER: assignment.id},
        "lineItem": {"label": assignment.title, "scoreMaximum": 100},
    }


def _id(db: Records, context: Context, launch: Launch) -> str:
    return id_of(db, "link", context.id, launch.link.id if launch.link else "")
