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
from keygait.site.audit import ONE_SITTING
from keygait.storage.errors import DamagedStoreError
from keygait.verifier import OUTCOMES
from keygait.verifier.decide.throttle import FREE_FAILURES, MOST_FAILURES
from keygait.verifier.history.actions import KEPT_DAYS

__all__ = ["routes"]

_SPANS = {"1": "24 hours", "7": "7 days", "30": "30 days", "90": "90 days"}
_ROWS = 50
_PART = ("device", "fixed_text", "free_typing")
_AUDIT_WAIT_SECONDS = 0.4


@route("POST", "/sign-in", "next", signed_in=False)
async def sign_in(visit: Visit) -> Response:
    response = visit.resume(visit.query.get("next", "")) or visit.go_to()
    key, operator = visit.form.get("key", ""), visit.form.get("operator", "")
    await start_session(visit.request, response, visit.backend, key, operator)
    return response


@route("POST", "/sign-out")
async def sign_out(visit: Visit) -> Response:
    response = visit.go_to()
    await end_session(visit.request, response, visit.backend)
    return response


@route("GET", "/sign-in", signed_in=False)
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
        thresholds=await backend.run(backend.verifier.thresholds),
    )


@route("GET", "/decisions")
async def decisions(visit: Visit) -> Response:
    latest = await visit.backend.run(visit.backend.verifier.recent_decisions, 4 * _ROWS)
    return visit.page("decisions", latest=latest)


@route("GET", "/activity", "name", "before")
async def activity(visit: Visit) -> Response:
    name, before = visit.query.get("name") or None, visit.query.get("before")
    actions = await visit.backend.run(visit.backend.verifier.actions, _ROWS + 1, name, before)
    older = actions[_ROWS - 1].id if actions[_ROWS:] else None
    return visit.page("activity", actions=actions[:_ROWS], about=name, older=older, days=KEPT_DAYS)


@route("GET", "/people", "find")
async def people(visit: Visit) -> Response:
    wanted = visit.query.get("find", "")
    found = await visit.backend.run(visit.backend.verifier.recent_people, _ROWS, wanted)
    return visit.page("people", people=found, wanted=wanted, most=_ROWS, state=_state)


@route("GET", "/person", "name", "before")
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
    )


@route("GET", "/export", "name")
async def export(visit: Visit) -> Response:
    held = await visit.act(visit.backend.verifier.export, visit.query.get("name", ""))
    headers = HEADERS | {"Content-Disposition": 'attachment; filename="keygait-export.json"'}
    return Response(json.dumps(held), headers=headers, media_type="application/json")


@route("POST", "/unlock", "name")
async def unlock(visit: Visit) -> Response:
    name = visit.query.get("name", "")
    before = await visit.backend.run(visit.backend.verifier.person, name)
    await visit.act(visit.backend.verifier.unlock, name)
    return visit.go_to("person", "unlocked" if before.failures else "nothing", name=name)


@route("GET", "/erase", "name", "row", *_PART)
async def confirm_erasure(visit: Visit) -> Response:
    if "row" not in visit.query:
        # Nobody is asked to confirm the erasure of someone who is not there.
        with suppress(DamagedStoreError):
            await visit.backend.run(visit.backend.verifier.person, visit.query.get("name", ""))
    return visit.page("erase", part=_part(visit), query=visit.query)


@route("POST", "/erase", "name", *_PART)
async def erase(visit: Visit) -> Response:
    name, part = visit.query.get("name", ""), _part(visit)
    erasure = await visit.act(visit.backend.verifier.forget, name, **part)
    if part:
        return visit.go_to("person", "erased_part" if erasure.deleted else "nothing", name=name)
    return visit.go_to("people", "erased")


@route("POST", "/erase-row", "row")
async def erase_row(visit: Visit) -> Response:
    await visit.act(visit.backend.verifier.forget_damaged, visit.query.get("row", ""))
    return visit.go_to("people", "erased")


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
    response = visit.page("audit", audit=report, started=started, one_sitting=ONE_SITTING)
    if report is None:
        response.headers["Refresh"] = "2"
    return response


@route("POST", "/audit")
async def audit_again(visit: Visit) -> Response:
    # The time is in the address, so that whichever worker answers next measures again too.
    return visit.go_to("audit", since=time.time())


@route("GET", "/{address:path}", signed_in=False)
async def elsewhere(visit: Visit) -> Response:
    """A page's address with a slash after it, or no page's. This route must stay the last."""
    address = f"{visit.request.path_params['address']}?{visit.request.url.query}"
    return visit.resume(address) or visit.page("error", 404, message="there is no such page")


def _part(visit: Visit) -> dict[str, Any]:
    """The arguments of `forget` that narrow it to one profile."""
    return {key: key == "free_typing" or visit.query[key] for key in _PART if key in visit.query}


def _state(failures: int) -> str | None:
    if failures >= MOST_FAILURES:
        return "Locked"
    return "Throttled" if failures >= FREE_FAILURES else None
