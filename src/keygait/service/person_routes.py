"""The routes about one person."""

from dataclasses import asdict
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request

from keygait.service.backend import Authorized
from keygait.service.problems import refusals
from keygait.service.requests import read_sample
from keygait.service.shapes import (
    SAMPLE_BODY,
    AutoEnrolment,
    AutoQuery,
    AutoResult,
    IdempotencyKey,
    Name,
    VerifyQuery,
    WatchEnd,
    WatchId,
    WatchQuery,
    examples,
)
from keygait.verifier import Enrolment, Erasure, Person, Result, WatchResult

routes = APIRouter(prefix="/v1/people/{name}", tags=["people"], responses=refusals(401, 422, 503))


@routes.post(
    "/samples", openapi_extra=SAMPLE_BODY, responses=examples("enrolled") | refusals(409, 413)
)
async def enrol(
    backend: Authorized, request: Request, name: Name, idempotency_key: IdempotencyKey = None
) -> Enrolment:
    """Enrol one sample. Send only typing that something else vouches for."""
    sample = await read_sample(request)
    call = partial(backend.verifier.enrol, name, sample, idempotency_key=idempotency_key)
    return await backend.weigh(sample, call)


@routes.post(
    "/verify",
    openapi_extra=SAMPLE_BODY,
    responses=examples("match", "no_match", "inconclusive") | refusals(409, 413, 429),
)
async def verify(
    backend: Authorized,
    request: Request,
    name: Name,
    query: Annotated[VerifyQuery, Query()],
    idempotency_key: IdempotencyKey = None,
) -> Result:
    """Decide whether a sample is this person's.

    An inconclusive result's `code` is `too_short`, `wrong_unit`, `coarse_clock`, `key_held_down`,
    `replay`, `unknown_person`, `not_enrolled`, `uncalibrated` or `unsupported_fmr`.
    """
    sample = await read_sample(request)
    call = partial(
        backend.verifier.verify, name, sample, query.fmr, idempotency_key=idempotency_key
    )
    return await backend.weigh(sample, call)


@routes.post(
    "/auto",
    openapi_extra=SAMPLE_BODY,
    responses=examples("enrolling", "verifying") | refusals(409, 413, 429),
)
async def auto(
    backend: Authorized,
    request: Request,
    name: Name,
    query: Annotated[AutoQuery, Query()],
    idempotency_key: IdempotencyKey = None,
) -> AutoEnrolment | AutoResult:
    """Enrol until the person has five samples, and from then on verify. `action` says which."""
    sample = await read_sample(request)
    call = partial(
        backend.verifier.auto,
        name,
        sample,
        query.fmr,
        new_device=query.new_device,
        idempotency_key=idempotency_key,
    )
    answer = await backend.weigh(sample, call)
    return (AutoResult if isinstance(answer, Result) else AutoEnrolment)(**asdict(answer))


@routes.post(
    "/watches/{id}",
    openapi_extra=SAMPLE_BODY,
    responses=examples("quiet", "alarm") | refusals(404, 409, 413),
)
async def watch(
    backend: Authorized,
    request: Request,
    name: Name,
    watch_id: WatchId,
    query: Annotated[WatchQuery, Query()],
    idempotency_key: IdempotencyKey = None,
) -> WatchResult:
    """Add ten keystrokes or more to a continuous check, starting it if it is new or has expired."""
    sample = await read_sample(request)
    call = partial(
        backend.verifier.watch,
        name,
        watch_id,
        sample,
        query.false_alarms,
        idempotency_key=idempotency_key,
    )
    return await backend.weigh(sample, call)


@routes.delete("/watches/{id}", responses=examples("ended") | refusals(404))
async def end_watch(backend: Authorized, name: Name, watch_id: WatchId) -> WatchEnd:
    """End a continuous check, and lower its alarm."""
    return WatchEnd(await backend.run(backend.verifier.end_watch, name, watch_id))


@routes.get("", responses=examples("person") | refusals(404))
async def person(backend: Authorized, name: Name) -> Person:
    """Count what is enrolled for each kind of device."""
    return await backend.run(backend.verifier.person, name)


@routes.delete("", responses=examples("erased") | refusals(404))
async def forget(backend: Authorized, name: Name) -> Erasure:
    """Erase everything about a person."""
    return await backend.run(backend.verifier.forget, name)


@routes.get("/export", responses=refusals(404))
async def export(backend: Authorized, name: Name) -> dict[str, Any]:
    """Hand over what the store holds about a person."""
    return await backend.run(backend.verifier.export, name)


@routes.post("/unlock", responses=examples("person") | refusals(404))
async def unlock(backend: Authorized, name: Name) -> Person:
    """Lift throttling."""
    return await backend.run(backend.verifier.unlock, name)
