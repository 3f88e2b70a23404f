"""Health, metrics and the browser recorder."""

import asyncio
from dataclasses import dataclass

from fastapi import APIRouter, Request, Response

from keygait.service.api.keyed_routes import ReadMetrics, keyed_router
from keygait.service.backend import Backend
from keygait.service.metrics import FORMAT
from keygait.service.recorder import recorder_script
from keygait.service.thresholds import BundleThresholds
from keygait.service.web.problems import refusals

keyed = keyed_router(tags=["operations"])
routes = APIRouter(tags=["operations"])
recorder = APIRouter(tags=["operations"])


@dataclass(frozen=True)
class Health:
    """`model` names the network, and `revision` the whole bundle. `fmr` is the default rate."""

    status: str
    model: str
    revision: str
    fmr: float
    shadow: bool
    history_days: float
    thresholds: list[BundleThresholds]


@routes.head("/healthz", include_in_schema=False)
@routes.get("/healthz", responses=refusals(503))
async def health(request: Request) -> Health:
    """Whether the database takes writes and the key opens it, and what decides. Needs no key."""
    backend: Backend = request.app.state.backend
    await backend.check()
    verifier = backend.verifier
    return Health(
        "ok",
        verifier.model.id,
        verifier.model.revision,
        backend.fmr,
        verifier.shadow,
        verifier.history_days or 0,
        backend.thresholds,
    )


@routes.head("/livez", include_in_schema=False)
@routes.get("/livez")
async def alive() -> dict[str, str]:
    """Whether the process answers, whatever the state of the database. Needs no key."""
    return {"status": "ok"}


@keyed.get(
    "/metrics",
    response_class=Response,
    responses={200: {"content": {"text/plain": {}}}} | refusals(401, 403),
)
async def metrics(backend: ReadMetrics) -> Response:
    """Counts and latencies in Prometheus's format, with no names."""
    return Response(await asyncio.to_thread(backend.metrics.report), media_type=FORMAT)


@recorder.get(
    "/recorder.js",
    response_class=Response,
    responses={200: {"content": {"text/javascript": {}}}},
)
def recorder_module() -> Response:
    """The browser recorder, an ES module. Needs no key."""
    # A browser imports a module from another origin only with this header.
    headers = {"Access-Control-Allow-Origin": "*", "Cache-Control": "no-cache"}
    return Response(recorder_script(), headers=headers, media_type="text/javascript")
