"""The dashboard, the snippet and the demo's page."""

from pathlib import Path
from typing import Any

import jinja2
from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from adswitch.pages import charts

PAGES = jinja2.Environment(loader=jinja2.PackageLoader(__package__), autoescape=True)
# A browser asks again each time, so that an upgrade never mixes old files with new ones.
REVALIDATE = {"cache-control": "no-cache"}
PAGE_HEADERS = REVALIDATE | {
    "content-security-policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "referrer-policy": "same-origin",
}
# Visitors' browsers use the copy that they have, and fetch a newer one on the side.
SNIPPET_HEADERS = {
    "cache-control": "max-age=300, stale-while-revalidate=604800",
    "access-control-allow-origin": "*",
    "cross-origin-resource-policy": "cross-origin",
}


class Static(StaticFiles):
    def file_response(self, *arguments: Any, **keywords: Any) -> Response:
        response = super().file_response(*arguments, **keywords)
        response.headers.update(REVALIDATE)
        return response


static = Static(directory=Path(__file__).with_name("static"))
static.all_directories = [*static.all_directories, charts.STATIC, charts.plotly_script().parent]


def router(sample: dict[str, str] | None) -> APIRouter:
    """`sample` holds the experiment and page key of the demo's page, which is served only then."""
    pages = APIRouter(include_in_schema=False)

    @pages.get("/")
    def dashboard() -> HTMLResponse:
        """Holds no data: its script fetches that with the admin key."""
        return _page("dashboard.html")

    @pages.get("/adswitch.js")
    async def snippet(request: Request) -> Response:
        response = await static.get_response("adswitch.js", request.scope)
        response.headers.update(SNIPPET_HEADERS)
        return response

    if sample:

        @pages.get("/sample")
        def sample_page() -> HTMLResponse:
            return _page("sample.html", **sample)

    return pages


def _page(template: str, **values: object) -> HTMLResponse:
    return HTMLResponse(PAGES.get_template(template).render(values), headers=PAGE_HEADERS)
