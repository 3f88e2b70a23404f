"""The routes that look up, unlock and erase a person."""

from typing import Any

from keygait.service.problems import refusals
from keygait.service.routing import Administer, Decide, keyed_router
from keygait.service.shapes import Name, examples
from keygait.verifier import Erasure, Person

routes = keyed_router(
    prefix="/v1/people/{name}", tags=["people"], responses=refusals(401, 403, 404, 422, 503)
)


@routes.get("", responses=examples("person"))
async def person(backend: Decide, name: Name) -> Person:
    """Count what is enrolled for each kind of device."""
    return await backend.run(backend.verifier.person, name)


@routes.delete("", responses=examples("erased"))
async def forget(backend: Administer, name: Name) -> Erasure:
    """Erase everything about a person."""
    return await backend.run(backend.verifier.forget, name)


@routes.get("/export")
async def export(backend: Administer, name: Name) -> dict[str, Any]:
    """Hand over what the store holds about a person."""
    return await backend.run(backend.verifier.export, name)


@routes.post("/unlock", responses=examples("person"))
async def unlock(backend: Administer, name: Name) -> Person:
    """Lift throttling."""
    return await backend.run(backend.verifier.unlock, name)
