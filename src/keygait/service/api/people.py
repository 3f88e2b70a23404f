"""The routes that look up, unlock and erase a person.

Each partial erasure has a path of its own. As a parameter, it would erase everything if a client
dropped it, or if it reached a replica of an earlier release.
"""

from typing import Annotated, Any

from fastapi import Path, Query

from keygait.keystrokes.sample import Device
from keygait.service.api.keyed_routes import Administer, Caller, Decide, keyed_router
from keygait.service.api.shapes import Name, answers
from keygait.service.web.problems import refusals
from keygait.service.web.requests import Segment
from keygait.verifier import Erasure, PastDecision, Person

routes = keyed_router(
    prefix="/v1/people/{name}", tags=["people"], responses=refusals(401, 403, 404, 422, 503)
)

OneDevice = Annotated[Device | None, Query(description="Erase it on this kind of device only.")]


@routes.get("", responses=answers("person"))
async def person(backend: Decide, name: Name) -> Person:
    """Count what is enrolled for each kind of device and each text."""
    return await backend.run(backend.verifier.person, name)


@routes.delete("", responses=answers("erased"))
async def forget(backend: Administer, by: Caller, name: Name) -> Erasure:
    """Erase everything about a person."""
    return await backend.run(backend.verifier.forget, name, by=by)


@routes.delete("/texts/{label}", responses=answers("erased"))
async def forget_text(
    backend: Decide,
    by: Caller,
    name: Name,
    label: Annotated[Segment, Path(description="The `fixed_text` label.", examples=["password"])],
    device: OneDevice = None,
) -> Erasure:
    """Erase one fixed text, as after a change of password."""
    return await backend.run(backend.verifier.forget, name, fixed_text=label, device=device, by=by)


@routes.delete("/free-typing", responses=answers("erased"))
async def forget_free_typing(
    backend: Administer, by: Caller, name: Name, device: OneDevice = None
) -> Erasure:
    """Erase a person's free typing, and keep their fixed texts."""
    return await backend.run(backend.verifier.forget, name, free_typing=True, device=device, by=by)


@routes.delete("/devices/{device}", responses=answers("erased"))
async def forget_device(
    backend: Administer, by: Caller, name: Name, device: Annotated[Device, Path(examples=["touch"])]
) -> Erasure:
    """Erase what a person enrolled on one kind of device."""
    return await backend.run(backend.verifier.forget, name, device=device, by=by)


@routes.delete("/samples/{id}", responses=answers("erased"))
async def forget_sample(
    backend: Administer,
    by: Caller,
    name: Name,
    id: Annotated[Segment, Path(description="One of the person's `sample_ids`.")],
) -> Erasure:
    """Erase one enrolled sample. It still counts as a replay."""
    return await backend.run(backend.verifier.forget, name, sample=id, by=by)


@routes.get("/history", responses=answers("history"))
async def history(
    backend: Administer,
    name: Name,
    limit: Annotated[
        int | None, Query(ge=1, description="At most this many. Default: all.")
    ] = None,
    before: Annotated[str | None, Query(description="Only those older than this id.")] = None,
) -> list[PastDecision]:
    """List a person's decisions, newest first. The service keeps them only with history on."""
    return await backend.run(backend.verifier.history, name, limit, before)


@routes.get("/export")
async def export(backend: Administer, by: Caller, name: Name) -> dict[str, Any]:
    """Hand over what the store holds about a person."""
    return await backend.run(backend.verifier.export, name, by=by)


@routes.post("/unlock", responses=answers("person"))
async def unlock(backend: Administer, by: Caller, name: Name) -> Person:
    """Lift throttling."""
    return await backend.run(backend.verifier.unlock, name, by=by)
