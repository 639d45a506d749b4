"""The whole ASGI application: plain routes for visits, and FastAPI for all else."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from time import perf_counter
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from starlette.routing import Route, Router
from starlette.types import Message, Receive, Scope, Send

from adswitch.service.refusal import Refusal
from adswitch.service.web import admin, description, ofrep, pages, visits
from adswitch.service.web.service import Service
from adswitch.service.web.watching import watch

ENDPOINTS = [*visits.ENDPOINTS, *ofrep.ENDPOINTS]


def create_app(service: Service, sample: dict[str, str] | None = None) -> Router:
    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[dict[str, Service]]:
        await service.refresh()
        upkeep = asyncio.gather(service.keep_up(), watch(service))
        yield {"service": service}
        upkeep.cancel()
        with suppress(asyncio.CancelledError):
            await upkeep
        service.close()

    rest = FastAPI(openapi_url=None, redirect_slashes=False)
    for router in (admin.router, admin.public, pages.router(sample)):
        rest.include_router(router)
    rest.mount("/static", pages.static)

    @rest.get("/openapi.json", response_model=None)
    @cache
    def openapi() -> dict[str, Any]:
        return description.describe(ENDPOINTS)

    @rest.exception_handler(Refusal)
    async def refuse(_: Request, refusal: Refusal) -> JSONResponse:
        return JSONResponse({"detail": service.reason(refusal)}, refusal.status, refusal.headers)

    async def timed(scope: Scope, receive: Receive, send: Send) -> None:
        started = perf_counter()

        async def noting(message: Message) -> None:
            if message["type"] == "http.response.start" and (endpoint := scope.get("endpoint")):
                name = getattr(endpoint, "__name__", "static")
                service.metrics.request_timer(name, message["status"]).observe(perf_counter() - started)
            await send(message)

        await rest(scope, receive, noting)

    routes = [Route(endpoint.path, endpoint) for endpoint in ENDPOINTS]
    return Router(routes, redirect_slashes=False, default=timed, lifespan=lifespan)
