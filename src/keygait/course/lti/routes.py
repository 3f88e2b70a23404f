"""The addresses under /lti. Each answers a browser with a page, also when it refuses."""

import hmac
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode

from anyio import CapacityLimiter, to_thread
from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse
from pydantic import BaseModel

from keygait.course import people, sign_in
from keygait.course.lti import login, members, placements, registration, services, signatures
from keygait.course.lti.calls import Address, read
from keygait.course.lti.messages import Launch
from keygait.course.lti.records import (
    TICKET_SECONDS,
    Context,
    Platform,
    issue_ticket,
    read_ticket,
)
from keygait.course.lti.signatures import RefusedError
from keygait.course.records import Assignment, Course, Teacher
from keygait.course.site import Site
from keygait.course.store import NotFoundError, Records
from keygait.course.web.assignments import NewTask
from keygait.course.web.pages import HEADERS
from keygait.errors import KeygaitError
from keygait.service.web.pages import Pages
from keygait.service.web.problems import ForbiddenError, explain
from keygait.service.web.requests import read_body

_MAX_BODY_BYTES = 2**18
# A platform that is slow to send its keys must not take the threads that save essays.
_THREADS = 8
# These pages send forms to the platform, which may redirect them anywhere.
_HEADERS = HEADERS | {"Content-Security-Policy": "default-src 'self'; base-uri 'none'"}
_templates = Pages("keygait.course.lti").templates


class _Root(BaseModel):
    url: Address


@dataclass(frozen=True)
class Call:
    """`fields` are those of the query and of the form."""

    site: Site
    request: Request
    fields: dict[str, str]

    @property
    def root(self) -> str:
        url = self.site.url or str(self.request.base_url)
        return read(_Root, {"url": url}, "the app's address, which `--url` sets,").url


def install(app: FastAPI, site: Site) -> None:
    site.on_hand_in.append(services.queue_hand_in)
    site.chores.append(services.run_jobs)
    threads = CapacityLimiter(_THREADS)

    def add(name: str, methods: list[str], handler: Callable[[Call], Response]) -> None:
        async def answer(request: Request) -> Response:
            try:
                form = (await read_body(request, _MAX_BODY_BYTES)).decode(errors="replace")
                call = Call(site, request, dict([*request.query_params.items(), *parse_qsl(form)]))
                return await to_thread.run_sync(handler, call, limiter=threads)
            except KeygaitError as error:
                status, problem, _ = explain(error)
                return _page(
                    "refused.html", getattr(error, "status", status), message=problem.message
                )

        app.add_route(f"/lti/{name}", answer, methods)

    add("jwks", ["GET"], lambda call: JSONResponse(signatures.public_keys(site.store)))
    add("canvas.json", ["GET"], lambda c: JSONResponse(registration.canvas_configuration(c.root)))
    add("register", ["GET"], _register)
    add("login", ["GET", "POST"], _login)
    add("launch", ["POST"], _launch)
    add("resume", ["POST"], _resume)
    add("choose", ["POST"], _choose)


def _register(call: Call) -> Response:
    key = call.fields.get("key", "")
    platform = registration.register(call.site.store, key, call.fields, call.root)
    return _page("registered.html", platform=platform)


def _login(call: Call) -> Response:
    """In a frame the cookie may be blocked, so a page first leaves the proof in other places."""
    with call.site.store.records(write=True) as db:
        begun = login.begin(db, call.fields)
    onward = begun.auth_url(f"{call.root}lti/launch")
    is_framed = call.request.headers.get("sec-fetch-dest") in ("iframe", "frame")
    if is_framed or "lti_storage_target" in begun.fields:
        response = _page("login.html", login=begun, name=_proof_name(begun), onward=onward)
    else:
        response = RedirectResponse(onward, 303, _HEADERS)
    return _with_cookie(response, begun, TICKET_SECONDS["login"])


def _launch(call: Call) -> Response:
    begun, launch = login.finish(call.site.store, call.fields)
    with call.site.store.records(write=True) as db:
        if _is_proof(call.request.cookies.get(_proof_name(begun)), begun.proof):
            return _with_cookie(_enter(db, begun.platform.id, launch), begun, 0)
        content = {"platform": begun.platform.id, "launch": launch.to_json(), "proof": begun.proof}
        ticket = issue_ticket(db, "launch", **content)
    fields = {name: value for name, value in begun.fields.items() if name != "lti_storage_target"}
    # A new window has the cookie, but cannot hand a deep link back.
    again = None if launch.deep_linking else f"login?{urlencode(fields)}"
    return _page("resume.html", login=begun, name=_proof_name(begun), ticket=ticket, again=again)


def _resume(call: Call) -> Response:
    with call.site.store.records(write=True) as db:
        content = read_ticket(db, "launch", call.fields.get("ticket", ""), use=True)
        if content and _is_proof(call.fields.get("proof"), content["proof"]):
            return _enter(db, content["platform"], Launch.model_validate(content["launch"]))
    raise RefusedError(login.USED_UP)


def _enter(db: Records, platform: str, launch: Launch) -> Response:
    context, person = members.admit(db, platform, launch)
    placement = placements.find(db, context, launch)
    if not isinstance(person, Teacher):
        if launch.deep_linking:
            raise ForbiddenError("only a teacher can place an assignment")
        page = f"/write/{placement.assignment}" if placement and placement.assignment else "/home"
        return _open(db, person, page)
    if launch.roster:
        services.queue_roster(db, context, launch.roster.context_memberships_url)
    if placement:
        return _open(db, person, _teachers_page(context, placement.assignment))
    if launch.deep_linking and "ltiResourceLink" not in launch.deep_linking.accept_types:
        raise KeygaitError("the platform takes no link to a tool here: add an assignment instead")
    named = launch.link or launch.deep_linking
    return _page(
        "choose.html",
        ticket=issue_ticket(
            db, "choice", context=context.id, teacher=person.id, launch=launch.to_json()
        ),
        course=db.get(Course, context.course),
        assignments=people.assignments_of(db, context.course),
        title=named and named.title,
    )


def _choose(call: Call) -> Response:
    with call.site.store.records(write=True) as db:
        content = read_ticket(db, "choice", call.fields.get("ticket", ""), use=True)
        if content is None:
            raise RefusedError(login.USED_UP)
        context, launch = db.get(Context, content["context"]), Launch(**content["launch"])
        assignment = _chosen(db, context, call.fields)
        if launch.deep_linking is None:
            placed = placements.place(db, context, launch, assignment.id if assignment else None)
            teacher = db.get(Teacher, content["teacher"])
            return _open(db, teacher, _teachers_page(context, placed.assignment))
        link = placements.link_to(assignment, f"{call.root}lti/launch")
        platform = db.get(Platform, context.platform)
    claims = placements.deep_link(platform, launch, launch.deep_linking, link)
    token = signatures.sign(call.site.store, claims)
    return _page("return.html", url=launch.deep_linking.deep_link_return_url, token=token)


def _chosen(db: Records, context: Context, fields: dict[str, str]) -> Assignment | None:
    choice = fields.get("choice", "")
    if choice == "course":
        return None
    if choice == "new":
        prompt = fields.get("prompt", "").replace("\r\n", "\n")
        task = read(NewTask, fields | {"prompt": prompt}, "the assignment")
        return db.put(Assignment(course=context.course, set_at=db.now, **task.model_dump()))
    for assignment in db.all(Assignment, course=context.course):
        if assignment.id == choice:
            return assignment
    raise NotFoundError


def _teachers_page(context: Context, assignment: str | None) -> str:
    return f"/assignments/{assignment}" if assignment else f"/courses/{context.course}"


def _open(db: Records, person: sign_in.Person, page: str) -> Response:
    return RedirectResponse(f"../{sign_in.entry(db, person, page)}", 303, _HEADERS)


def _page(template: str, status: int = 200, **values: Any) -> Response:
    return HTMLResponse(_templates.get_template(template).render(values), status, _HEADERS)


def _proof_name(begun: login.Login) -> str:
    """Each login has its own, so that several may run at once. Sibling hosts cannot set it."""
    return f"__Host-keygait-lti-{begun.state[:16]}"


def _is_proof(shown: str | None, proof: str) -> bool:
    return hmac.compare_digest((shown or "").encode(), proof.encode())


def _with_cookie(response: Response, begun: login.Login, seconds: int) -> Response:
    """A partitioned cookie is kept by many browsers that block other third-party cookies."""
    response.headers["Set-Cookie"] = (
        f"{_proof_name(begun)}={begun.proof}; Max-Age={seconds}; Path=/; Secure; HttpOnly; "
        "SameSite=None; Partitioned"
    )
    return response
