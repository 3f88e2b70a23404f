"""A login whose back end asks keygait. Typing that matches saves the user a one-time code.

Start `keygait serve`, and run this with the same KEYGAIT_API_KEY. The account, the logins
kept in memory and the printed codes stand in for your own. A real site also hashes passwords, and
limits how many codes an account may ask for.
"""

import argparse
import json
import os
import secrets
import socket
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path
from threading import Lock, Timer
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlsplit

import uvicorn
from fastapi import Depends, FastAPI, Request
from fastapi.responses import HTMLResponse, Response
from jinja2 import Environment, FileSystemLoader

from keygait.service.recorder import recorder_script

EMAIL, PASSWORD = "someone@example.com", "blue lantern"
USER_ID = "user-1"  # opaque, so that keygait never learns the address
CODE_TRIES = 5
LOGIN_SECONDS = 300
DOUBLE_CLICK_SECONDS = 10
KEYGAIT_SECONDS = 2  # for all the calls behind one page together


@dataclass
class Login:
    """One attempt with the right password. Only the page that made it knows its `token`."""

    form_id: str
    typing: str
    result: dict[str, Any]
    passed: bool
    enrolment: dict[str, Any] = field(default_factory=dict)
    tries_left: int = CODE_TRIES
    token: str = field(default_factory=secrets.token_urlsafe)
    code: str = field(default_factory=lambda: f"{secrets.randbelow(10**6):06}")
    # Shown on the page and beside the code, so that the user can tell two messages apart.
    reference: str = field(default_factory=lambda: secrets.token_hex(2).upper())
    started: float = field(default_factory=time.monotonic)

    @property
    def age(self) -> float:
        return time.monotonic() - self.started


@dataclass
class Account:
    """`lock` stands in for a transaction on the account's row."""

    password: str = PASSWORD
    old_password_enrolled: bool = False
    logins: dict[str, Login] = field(default_factory=dict)
    lock: Lock = field(default_factory=Lock)
    deadline: float = 0

    @contextmanager
    def locked(self) -> Iterator[None]:
        deadline = time.monotonic() + KEYGAIT_SECONDS
        with self.lock:
            self.deadline = deadline
            yield


account = Account()
app = FastAPI(openapi_url=None)
templates = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")), autoescape=True
)


def keygait(method: str, path: str, typing: str = "") -> dict[str, Any]:
    """The service's answer or refusal, or {} if there is none in time. It never raises."""
    try:
        answer = json.loads(call(method, f"/v1/people/{USER_ID}/{path}", typing))
    except (OSError, HTTPException, ValueError) as error:  # down, cut off, or a proxy's HTML
        print(f"keygait {path}: no answer ({type(error).__name__})", flush=True)
        return {}
    print(f"keygait {path}: {answer}", flush=True)
    return answer if isinstance(answer, dict) else {}


def call(method: str, path: str, body: str) -> bytes:
    if (seconds := account.deadline - time.monotonic()) <= 0:
        raise TimeoutError
    service = urlsplit(os.environ.get("KEYGAIT_URL", "http://127.0.0.1:8000"))
    connect = HTTPSConnection if service.scheme == "https" else HTTPConnection
    headers = {"Authorization": f"Bearer {os.environ['KEYGAIT_API_KEY']}"}
    with closing(connect(service.netloc, timeout=seconds)) as connection:
        connection.connect()
        # A socket's timeout starts again with each byte, so a slow answer must be cut off.
        left = account.deadline - time.monotonic()
        cut_off = Timer(left, connection.sock.shutdown, [socket.SHUT_RDWR])
        cut_off.start()
        try:
            connection.request(method, service.path + path, body.encode(), headers)
            return connection.getresponse().read()
        finally:
            cut_off.cancel()


def why_a_code(result: dict[str, Any]) -> str | None:
    """What keeps this typing from saving the one-time code, if anything does."""
    if result.get("decision") != "match":
        return result.get("reason") or result.get("message") or result.get("decision", "no answer")
    # Such as a new password. The address alone must not stand in for it.
    for label, code in result.get("skipped", {}).items():
        if code != "too_short":
            return f"a match, but without the {label} ({code})"
    return "a match, but keygait is in shadow mode" if result.get("shadow") else None


def erase_old_password() -> bool:
    """False while keygait still holds an earlier password's typing."""
    if account.old_password_enrolled:
        answer = keygait("DELETE", "texts/password")
        erased = "deleted" in answer or answer.get("code") == "unknown_person"
        account.old_password_enrolled = not erased
    return not account.old_password_enrolled


def report(login: Login, outcome: str) -> None:
    """Tell keygait how the second factor ended. Decisions have ids if it keeps a history."""
    if decision_id := login.result.get("id"):
        keygait("POST", f"history/{decision_id}/outcome?outcome={outcome}")


def end(login: Login, outcome: str = "abandoned") -> None:
    del account.logins[login.token]
    if not login.passed:
        report(login, outcome)


def live_logins() -> dict[str, Login]:
    for login in [each for each in account.logins.values() if each.age > LOGIN_SECONDS]:
        end(login)
    return account.logins


def same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())


async def read_form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


Form = Annotated[dict[str, str], Depends(read_form)]


@app.post("/login")
def log_in(form: Form) -> HTMLResponse:
    form_id, typing = form.get("form_id") or secrets.token_urlsafe(), form.get("typing", "")
    email = form.get("email", "").strip().lower()
    with account.locked():
        # The password comes first, so that strangers cannot use up the user's tries.
        if email != EMAIL or not same(form.get("password", ""), account.password):
            return page("message", 401, title="Wrong email or password")
        # A double click gets the first click's page. keygait would take the second for a replay.
        for login in live_logins().values():
            if same(form_id, login.form_id) and login.age < DOUBLE_CLICK_SECONDS:
                return page_of(login)
        result = keygait("POST", "verify", typing) if erase_old_password() else {}
        login = Login(form_id, typing, result, passed=not why_a_code(result))
        account.logins[login.token] = login
    if not login.passed:
        print(f"Login {login.reference}. One-time code for {EMAIL}: {login.code}", flush=True)
    return page_of(login)


@app.post("/code")
def check_code(form: Form) -> HTMLResponse:
    with account.locked():
        # A code counts only in its own login, or the owner's could vouch for a thief's typing.
        if not (login := live_logins().get(form.get("token", ""))):
            return page("message", 401, title="This login has ended")
        if login.passed:
            return page_of(login)
        if not same("".join(form.get("code", "").split()), login.code):
            login.tries_left -= 1
            if login.tries_left:
                return code_page(login, "Wrong code", 401)
            end(login, "failed")
            return page("message", 401, title="Too many wrong codes")
        # Only now is the typing known to be the user's.
        login.passed = True
        if erase_old_password():
            login.enrolment = keygait("POST", "samples", login.typing)
        login.typing = ""
        keygait("POST", "unlock")
        report(login, "passed")
    return page_of(login)


@app.post("/password")
def change_password(form: Form) -> HTMLResponse:
    with account.locked():
        own = live_logins().get(form.get("token", ""))
        if not (own and own.passed):
            return page("message", 401, title="This login has ended")
        if len(password := form.get("password", "")) < 8:
            return page("message", 422, title="A password needs eight characters")
        account.password, account.old_password_enrolled = password, True
        erase_old_password()
        # The logins that wait for a code hold typing of the old password.
        for login in [each for each in account.logins.values() if each is not own]:
            end(login)
    return page("message", title="Password changed")


@app.get("/")
def login_page() -> HTMLResponse:
    shown = PASSWORD if account.password == PASSWORD else None
    return page("login", title="Log in", email=EMAIL, shown=shown, form_id=secrets.token_urlsafe())


@app.get("/recorder.js")
def recorder() -> Response:
    return Response(recorder_script(), media_type="text/javascript")


def page_of(login: Login) -> HTMLResponse:
    if not login.passed:
        return code_page(login, "One more step")
    matched = not why_a_code(login.result)
    title = "Welcome back" if matched else "Welcome"
    return page("welcome", title=title, login=login, matched=matched)


def code_page(login: Login, title: str, status: int = 200) -> HTMLResponse:
    return page("code", status, title=title, login=login, why=why_a_code(login.result))


def page(template: str, status: int = 200, **values: object) -> HTMLResponse:
    html = templates.get_template(f"{template}.html").render(values)
    return HTMLResponse(html, status, {"Cache-Control": "no-store"})


if __name__ == "__main__":
    if "KEYGAIT_API_KEY" not in os.environ:
        raise SystemExit("Set KEYGAIT_API_KEY to the key of `keygait serve`.")
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--port", type=int, default=3000)
    uvicorn.run(app, port=options.parse_args().port)
