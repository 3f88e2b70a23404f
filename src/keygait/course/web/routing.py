"""Every route goes through here, so that who may see what is decided in one place.

A handler runs in one transaction, and names what it needs as parameters: `db`, `site`, `me`,
`visit`, its `form`, and the `course`, `assignment`, `student` or `review` that its path leads to.
It answers with a page, a download or JSON. If that takes long to read, it answers with a function,
which gets a transaction of its own and so keeps no writer waiting.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

from fastapi import Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field, StringConstraints, ValidationError
from starlette.concurrency import run_in_threadpool

from keygait.course import sign_in
from keygait.course.records import Assignment, Course, Review, Student, Teacher, Teaching
from keygait.course.sign_in import Person, SignedOutError
from keygait.course.site import Site
from keygait.course.store import NotFoundError, Records
from keygait.course.web.pages import HEADERS, Page
from keygait.errors import KeygaitError, describe_problems
from keygait.service.web.requests import read_body

Role = Literal["anyone", "member", "teacher", "student"]
Handler = TypeVar("Handler", bound=Callable[..., object])
Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
Prose = Annotated[str, StringConstraints(strip_whitespace=True, max_length=20_000)]
Time = Annotated[float, Field(gt=0, lt=2e10)]

_MAX_BODY_BYTES = 2 * 2**20


@dataclass(frozen=True)
class Visit:
    """`root` is the app's address, which links start with."""

    site: Site
    session: str
    root: str


def go(page: str, notice: str = "", **more: str) -> dict[str, str]:
    """Answer a form by showing another page."""
    return {"go": page, "notice": notice, **more}


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    role: Role
    handler: Callable[..., object]
    parameters: dict[str, Any]

    async def answer(self, request: Request) -> Response:
        body = await read_body(request, _MAX_BODY_BYTES)
        return await run_in_threadpool(self._answer, request, body)

    def _answer(self, request: Request, body: bytes) -> Response:
        site: Site = request.app.state.site
        session = request.headers.get("authorization", "").removeprefix("Bearer ")
        root = site.url or request.headers.get("keygait-root") or str(request.base_url)
        writes = self.method == "POST"
        with site.store.records(write=writes) as db:
            me = sign_in.signed_in(db, session, renew=writes)
            given = {"db": db, "site": site, "me": me, "visit": Visit(site, session, root)}
            given |= self._authorised(db, me, request.path_params)
            if form := self.parameters.get("form"):
                given["form"] = _read_form(form, body)
            answer = self.handler(**{name: given[name] for name in self.parameters})
        if inspect.isfunction(answer):
            with site.store.records(write=False) as db:
                answer = answer(db)
        if isinstance(answer, Page):
            return answer.render(given | {"now": db.now})
        return answer if isinstance(answer, Response) else JSONResponse(answer, headers=HEADERS)

    def _authorised(self, db: Records, me: Person | None, ids: dict[str, str]) -> dict[str, Any]:
        """What the path leads to, if all of it is in one course and that is open to `me`."""
        if self.role == "anyone":
            return {}
        if me is None:
            raise SignedOutError("you are signed out: open your personal link again")
        role = "teacher" if isinstance(me, Teacher) else "student"
        if self.role not in (role, "member") or not all(map(str.isalnum, ids.values())):
            raise NotFoundError
        found: dict[str, Any] = {}
        if "review" in ids:
            found["review"] = db.get(Review, ids["review"])
            ids = ids | {"assignment": found["review"].assignment}
        for name, kind in (("assignment", Assignment), ("student", Student)):
            if name in ids:
                found[name] = db.get(kind, ids[name])
        courses = {found[name].course for name in found.keys() - {"review"}}
        courses |= {ids["course"]} if "course" in ids else set()
        if isinstance(me, Student):
            courses.add(me.course)
            if ids.get("student", me.id) != me.id:
                raise NotFoundError
        if len(courses) > 1:
            raise NotFoundError
        for course in courses:
            if isinstance(me, Teacher):
                db.get(Teaching, course, me.id)
            found["course"] = db.get(Course, course)
        return found


class Routes(list[Route]):
    def get(self, path: str, role: Role) -> Callable[[Handler], Handler]:
        return self._adder("GET", path, role)

    def post(self, path: str, role: Role) -> Callable[[Handler], Handler]:
        return self._adder("POST", path, role)

    def _adder(self, method: str, path: str, role: Role) -> Callable[[Handler], Handler]:
        def add(handler: Handler) -> Handler:
            signature = inspect.signature(handler).parameters
            parameters = {name: each.annotation for name, each in signature.items()}
            self.append(Route(method, path, role, handler, parameters))
            return handler

        return add


def _read_form(form: type[BaseModel], body: bytes) -> BaseModel:
    try:
        return form.model_validate_json(body)
    except ValidationError as error:
        raise KeygaitError(describe_problems(error)[:300]) from None
