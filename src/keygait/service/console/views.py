"""The console's pages."""

import asyncio
import json
import time
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from fastapi import Response

from keygait.errors import KeygaitError
from keygait.service.console import charts
from keygait.service.console.audits import Audits
from keygait.service.console.session import end_session, start_session
from keygait.service.console.visit import Visit, route, routes
from keygait.service.web.pages import HEADERS
from keygait.verifier import OUTCOMES, UnknownPersonError
from keygait.verifier.decide.throttle import FREE_FAILURES, MOST_FAILURES

__all__ = ["routes"]

_SPANS = {"1": "24 hours", "7": "7 days", "30": "30 days", "90": "90 days"}
_ROWS = 50
_PART = ("device", "fixed_text", "free_typing")
_AUDIT_WAIT_SECONDS = 0.4


@route("POST", "/sign-in", signed_in=False)
async def sign_in(visit: Visit) -> Response:
    response = visit.go_to()
    start_session(visit.request, response, visit.backend.keys, visit.form.get("key", ""))
    return response


@route("POST", "/sign-out")
async def sign_out(visit: Visit) -> Response:
    response = visit.go_to()
    end_session(visit.request, response)
    return response


@route("GET", "/sign-in", signed_in=False)
@route("GET", "/", signed_in=False)
async def home(visit: Visit) -> Response:
    return visit.go_to()


@route("GET", "", "days")
async def overview(visit: Visit) -> Response:
    backend, span = visit.backend, visit.query.get("days", "30")
    if span not in _SPANS:
        raise KeygaitError(f"days must be one of {', '.join(_SPANS)}")
    summary = await backend.run(backend.verifier.overview, int(span))
    return visit.page(
        "overview",
        span=span,
        spans=_SPANS,
        summary=summary,
        outcomes=OUTCOMES,
        over_time=charts.over_time(summary.periods, hourly=span == "1"),
        margins=charts.margins(summary.margins),
        latest=await backend.run(backend.verifier.recent_decisions, 12),
        fmr=backend.fmr,
        thresholds=backend.thresholds,
    )


@route("GET", "/decisions")
async def decisions(visit: Visit) -> Response:
    latest = await visit.backend.run(visit.backend.verifier.recent_decisions, 4 * _ROWS)
    return visit.page("decisions", latest=latest)


@route("GET", "/people", "find", "done")
async def people(visit: Visit) -> Response:
    backend, wanted = visit.backend, visit.query.get("find", "")
    if wanted:
        with suppress(UnknownPersonError):
            await backend.run(backend.verifier.person, wanted)
            return visit.go_to("person", name=wanted)
    found = await backend.run(backend.verifier.recent_people, _ROWS, wanted)
    done = visit.query.get("done")
    return visit.page("people", people=found, wanted=wanted, most=_ROWS, done=done, state=_state)


@route("GET", "/person", "name", "before", "done")
async def person(visit: Visit) -> Response:
    backend, name, before = visit.backend, visit.query.get("name", ""), visit.query.get("before")
    found = await backend.run(backend.verifier.person, name)
    history = await backend.run(backend.verifier.history, name, _ROWS + 1, before)
    return visit.page(
        "person",
        person=found,
        state=_state(found.failures),
        history=history[:_ROWS],
        older=history[_ROWS - 1].id if history[_ROWS:] else None,
        before=before,
        chart=charts.one_person(history[:_ROWS]),
        done=visit.query.get("done"),
    )


@route("GET", "/export", "name")
async def export(visit: Visit) -> Response:
    held = await visit.backend.run(visit.backend.verifier.export, visit.query.get("name", ""))
    headers = HEADERS | {"Content-Disposition": 'attachment; filename="keygait-export.json"'}
    return Response(json.dumps(held), headers=headers, media_type="application/json")


@route("POST", "/unlock", "name")
async def unlock(visit: Visit) -> Response:
    name = visit.query.get("name", "")
    await visit.backend.run(visit.backend.verifier.unlock, name)
    return visit.go_to("person", name=name, done="unlock")


@route("GET", "/erase", "name", *_PART)
async def confirm_erasure(visit: Visit) -> Response:
    found = await visit.backend.run(visit.backend.verifier.person, visit.query.get("name", ""))
    return visit.page("erase", person=found, part=_part(visit), query=visit.query)


@route("POST", "/erase", "name", *_PART)
async def erase(visit: Visit) -> Response:
    name, part = visit.query.get("name", ""), _part(visit)
    await visit.backend.run(visit.backend.verifier.forget, name, **part)
    if part:
        return visit.go_to("person", name=name, done="erase")
    return visit.go_to("people", done="erase")


@route("GET", "/audit", "since")
async def audit(visit: Visit) -> Response:
    audits: Audits = visit.request.app.state.audits
    try:
        since = float(visit.query.get("since", 0))
    except ValueError:
        raise KeygaitError("since must be a Unix time") from None
    run = audits.since(since if since <= time.time() else 0)
    with suppress(TimeoutError):
        await asyncio.to_thread(run.result.exception, _AUDIT_WAIT_SECONDS)
    report = run.result.result() if run.result.done() else None
    started = datetime.fromtimestamp(run.started, UTC).isoformat()
    response = visit.page("audit", audit=report, started=started)
    if report is None:
        response.headers["Refresh"] = "2"
    return response


@route("POST", "/audit")
async def audit_again(visit: Visit) -> Response:
    # The time is in the address, so that whichever worker answers next measures again too.
    return visit.go_to("audit", since=time.time())


def _part(visit: Visit) -> dict[str, Any]:
    """The arguments of `forget` that narrow it to one profile."""
    return {key: key == "free_typing" or visit.query[key] for key in _PART if key in visit.query}


def _state(failures: int) -> str | None:
    if failures >= MOST_FAILURES:
        return "Locked"
    return "Throttled" if failures >= FREE_FAILURES else None
