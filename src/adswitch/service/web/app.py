"""The whole ASGI application: the API behind its gate, the pages and the OpenAPI document."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from fastapi.responses import FileResponse, HTMLResponse
from fastapi.staticfiles import StaticFiles

from adswitch.reports.page import TEMPLATES
from adswitch.service.web.gate import ROUTERS, Gate
from adswitch.service.web.service import Service

STATIC = Path(__file__).with_name("static")
PAGES = TEMPLATES.overlay(
    loader=jinja2.ChoiceLoader([jinja2.PackageLoader(__package__), jinja2.PackageLoader("adswitch.reports")])
)
PAGE_HEADERS = {
    "content-security-policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "referrer-policy": "same-origin",
}


def create_app(service: Service, sample: dict[str, str] | None = None) -> Gate:
    """`sample` holds the experiment and client key of the demo's page, which is served only then."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        upkeep = asyncio.create_task(service.keep_up())
        yield
        upkeep.cancel()
        service.batcher.close()

    pages = FastAPI(openapi_url=None, lifespan=lifespan)
    pages.mount("/static", StaticFiles(directory=STATIC))

    @pages.get("/")
    def dashboard() -> HTMLResponse:
        """Holds no data: its script fetches that with the admin key."""
        from adswitch.reports.plots import PALETTE  # A server without visitors to this page skips Matplotlib.

        return _page("dashboard.html", palette=PALETTE)

    @pages.get("/adswitch.js")
    def snippet() -> FileResponse:
        return FileResponse(STATIC / "adswitch.js", headers={"cache-control": "max-age=3600"})

    @pages.get("/openapi.json")
    def openapi() -> dict[str, Any]:
        return _describe()

    if sample:

        @pages.get("/sample")
        def sample_page() -> HTMLResponse:
            return _page("sample.html", **sample)

    return Gate(service, pages)


def _page(template: str, **values: object) -> HTMLResponse:
    return HTMLResponse(PAGES.get_template(template).render(values), headers=PAGE_HEADERS)


@cache
def _describe() -> dict[str, Any]:
    routes = [route for router, _, _ in ROUTERS for route in router.routes]
    return get_openapi(title="adswitch", version=version("adswitch"), routes=routes)
