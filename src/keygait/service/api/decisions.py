"""The routes that an application calls as people type."""

from dataclasses import asdict
from functools import partial
from typing import Annotated

from fastapi import Query, Request

from keygait.service.api.keyed_routes import Decide, keyed_router
from keygait.service.api.sample_schema import example, sample_body
from keygait.service.api.shapes import (
    AutoEnrolment,
    AutoResult,
    DecisionId,
    Fmr,
    IdempotencyKey,
    Name,
    Outcome,
    WatchEnd,
    WatchId,
    answers,
)
from keygait.service.web.problems import refusals
from keygait.service.web.requests import read_sample
from keygait.verifier import Candidate, Enrolment, PastDecision, Result, WatchResult

routes = keyed_router(prefix="/v1", tags=["decisions"], responses=refusals(401, 403, 422, 503))


@routes.post(
    "/people/{name}/verify",
    openapi_extra=sample_body(example(0)),
    responses=answers("match", "no_match", "inconclusive") | refusals(409, 413, 429),
)
async def verify(
    backend: Decide,
    request: Request,
    name: Name,
    fmr: Fmr = None,
    idempotency_key: IdempotencyKey = None,
) -> Result:
    """Decide whether a sample is this person's.

    An inconclusive result has a stable `code`, such as `too_short`, `replay` or `not_enrolled`.
    """
    sample = await read_sample(request)
    call = partial(
        backend.verifier.verify, name, fmr=fmr or backend.fmr, idempotency_key=idempotency_key
    )
    return await backend.decide(name, sample, call)


@routes.post(
    "/people/{name}/samples",
    openapi_extra=sample_body(example(1)),
    responses=answers("enrolled") | refusals(409, 413),
)
async def enrol(
    backend: Decide,
    request: Request,
    name: Name,
    vouched: Annotated[
        bool, Query(description="Enrol it even if it is unlike the rest, as on a second keyboard.")
    ] = False,
    idempotency_key: IdempotencyKey = None,
) -> Enrolment:
    """Enrol one sample, in a session that has proved who the user is.

    Typing that is clearly another person's is withheld, with the code `other_typist`, unless it is
    `vouched` for or has been verified under this name.
    """
    sample = await read_sample(request)
    call = partial(
        backend.verifier.enrol, name, sample, vouched=vouched, idempotency_key=idempotency_key
    )
    return await backend.weigh(sample, call)


@routes.post(
    "/people/{name}/auto",
    openapi_extra=sample_body(example(2)),
    responses=answers("enrolling", "verifying") | refusals(409, 413, 429),
)
async def auto(
    backend: Decide,
    request: Request,
    name: Name,
    fmr: Fmr = None,
    new_device: Annotated[
        bool, Query(description="Enrol this kind of device although the other kind is enrolled.")
    ] = False,
    new_text: Annotated[
        bool, Query(description="Enrol this text although another of the person's is enrolled.")
    ] = False,
    idempotency_key: IdempotencyKey = None,
) -> AutoEnrolment | AutoResult:
    """Enrol until the person has five samples, and from then on verify. `action` says which."""
    sample = await read_sample(request)
    call = partial(
        backend.verifier.auto,
        name,
        fmr=fmr or backend.fmr,
        new_device=new_device,
        new_text=new_text,
        idempotency_key=idempotency_key,
    )
    answer = await backend.decide(name, sample, call)
    return (AutoResult if isinstance(answer, Result) else AutoEnrolment)(**asdict(answer))


@routes.post(
    "/people/{name}/watches/{id}",
    openapi_extra=sample_body(example(3)),
    responses=answers("quiet", "alarm") | refusals(404, 409, 413),
)
async def watch(
    backend: Decide,
    request: Request,
    name: Name,
    id: WatchId,
    false_alarms: Annotated[
        float, Query(gt=0, description="Alarms in 10,000 keystrokes of the enrolled person.")
    ] = 1.0,
    idempotency_key: IdempotencyKey = None,
) -> WatchResult:
    """Add ten keystrokes or more to a continuous check, starting it if it is new or has expired."""
    sample = await read_sample(request)
    call = partial(
        backend.verifier.watch, name, id, sample, false_alarms, idempotency_key=idempotency_key
    )
    return await backend.weigh(sample, call)


@routes.delete("/people/{name}/watches/{id}", responses=answers("ended") | refusals(404))
async def end_watch(backend: Decide, name: Name, id: WatchId) -> WatchEnd:
    """End a continuous check, and lower its alarm."""
    return WatchEnd(await backend.run(backend.verifier.end_watch, name, id))


@routes.post("/people/{name}/history/{id}/outcome", responses=answers("reported") | refusals(404))
async def report_outcome(
    backend: Decide, name: Name, id: DecisionId, outcome: Outcome
) -> PastDecision:
    """Say what happened after a decision, such as a passed second factor."""
    reported = await backend.run(backend.verifier.report, name, id, outcome)
    backend.metrics.count_outcome(reported)
    return reported


@routes.post(
    "/identify", openapi_extra=sample_body(example(4)), responses=answers("found") | refusals(413)
)
async def identify(
    backend: Decide,
    request: Request,
    fmr: Fmr = None,
    top: Annotated[int, Query(ge=1, le=100, description="How many people to list.")] = 5,
) -> list[Candidate]:
    """List the people whom a sample is most like, best first. Nothing is stored.

    `fmr` holds for the whole search: it is the share of outsiders who match anyone.
    """
    sample = await read_sample(request)
    call = partial(backend.verifier.identify, sample, fmr or backend.fmr, top)
    return await backend.run_long(call)
