"""The way in to every API route: the key, the origin, the limits and the body, then the route itself.

FastAPI's dispatch costs more per request than a decision does. So the routes are declared with FastAPI,
which describes them as OpenAPI, and called from here. All other requests go on to FastAPI.
"""

import logging
from collections.abc import Callable, Iterable
from time import perf_counter
from typing import Any, get_type_hints

from fastapi import APIRouter, Response
from fastapi.routing import APIRoute
from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json
from starlette.types import ASGIApp, Receive, Scope, Send

from adswitch.service.bodies import EXPERIMENT_NAME, MAX_BODY_BYTES, allows
from adswitch.service.ledger.database import Unavailable
from adswitch.service.ledger.keys import Role
from adswitch.service.refusal import Refusal
from adswitch.service.web import ofrep, routes
from adswitch.service.web.service import Caller, Service

Headers = list[tuple[bytes, bytes]]
Wording = Callable[[int, str, str], tuple[int, Any]]

JSON = (b"content-type", b"application/json")
EXTRA_HEADERS = {401: [(b"www-authenticate", b"Bearer")], 503: [(b"retry-after", b"1")]}
PREFLIGHT = {
    "access-control-allow-methods": "POST",
    "access-control-allow-headers": "authorization, content-type, x-api-key, if-none-match",
    "access-control-max-age": "7200",
}
log = logging.getLogger(__name__)


def _problem(status: int, reason: str, name: str) -> tuple[int, Any]:
    return status, {"detail": reason}


ROUTERS: list[tuple[APIRouter, Role | None, Wording]] = [
    (routes.client, "client", _problem),
    (ofrep.router, "client", ofrep.failure),
    (routes.admin, "admin", _problem),
    (routes.public, None, _problem),
]


class Entrance:
    def __init__(self, route: APIRoute, role: Role | None, wording: Wording) -> None:
        self.role, self.wording = role, wording
        self.name, self.endpoint, self.match = route.name, route.endpoint, route.path_regex.fullmatch
        [self.method] = route.methods or {"GET"}
        body = get_type_hints(route.endpoint).get("body")
        self.parse = TypeAdapter(body).validator.validate_json if body else None


class Gate:
    def __init__(self, service: Service, pages: ASGIApp) -> None:
        self._service, self._pages = service, pages
        self._entrances = [
            Entrance(route, role, wording)
            for router, role, wording in ROUTERS
            for route in router.routes
            if isinstance(route, APIRoute)
        ]
        self._quiet_until = 0.0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            path, method = scope["path"], "GET" if scope["method"] == "HEAD" else scope["method"]
            allowed = []
            for entrance in self._entrances:
                if match := entrance.match(path):
                    if method == entrance.method or (method == "OPTIONS" and entrance.role == "client"):
                        return await self._enter(entrance, match.groupdict(), scope, receive, send)
                    allowed.append(entrance.method)
            if allowed:
                reason = {"detail": f"this path takes {' or '.join(allowed)}, not {method}"}
                return await _reply(send, 405, reason, [(b"allow", ", ".join(allowed).encode())])
        return await self._pages(scope, receive, send)

    async def _enter(
        self, entrance: Entrance, arguments: dict[str, Any], scope: Scope, receive: Receive, send: Send
    ) -> None:
        started, service = perf_counter(), self._service
        headers: dict[bytes, bytes] = dict(scope["headers"])
        name, origin = arguments.get("name"), _foreign_origin(headers)
        cors: Headers = []
        if origin and entrance.role == "client":
            origins = service.origins.get(name, service.all_origins) if name else service.all_origins
            if allows(origins, origin):
                cors = [(b"access-control-allow-origin", headers[b"origin"]), (b"vary", b"origin")]
        try:
            if scope["method"] == "OPTIONS":
                if origin and not cors:
                    raise Refusal(403, f"{origin} is not among the experiment's origins")
                status, reply = 204, Response(status_code=204, headers=PREFLIGHT)
            else:
                key = self._checked_key(headers, entrance.role) if entrance.role else ""
                if name is not None and not EXPERIMENT_NAME.fullmatch(name):
                    raise Refusal(
                        422 if entrance.method == "PUT" else 404,
                        "an experiment's name has up to 100 of A-Z, a-z, 0-9, '.', '_' and '-', "
                        "and starts with a letter or digit",
                    )
                if entrance.parse:
                    arguments["body"] = _parsed(entrance.parse, await _body(receive))
                status, reply = 200, await entrance.endpoint(Caller(service, key, origin), **arguments)
        except Refusal as refusal:
            status, reply = entrance.wording(refusal.status, self._reason(refusal), name or "")
        if isinstance(reply, Response):
            reply.raw_headers += cors
            await reply(scope, receive, send)
        else:
            await _reply(send, status, reply, cors)
        service.metrics.request_timer(entrance.name, status).observe(perf_counter() - started)

    def _checked_key(self, headers: dict[bytes, bytes], needed: Role) -> str:
        scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
        given = bearer if scheme.lower() == b"bearer" else headers.get(b"x-api-key", b"")
        key = given.strip().decode(errors="replace")
        role = self._service.ledger.keys.role(key)
        if role is None:
            raise Refusal(
                401, "this key is not valid" if key else "send the header 'Authorization: Bearer KEY'"
            )
        if role != "admin" and needed == "admin":
            raise Refusal(403, "this needs the admin key; the client key can only decide and reward")
        return key

    def _reason(self, refusal: Refusal) -> str:
        if not isinstance(refusal, Unavailable):
            return str(refusal)
        # The cause names hosts and files, so it goes to the log and not to the public.
        if perf_counter() >= self._quiet_until:
            self._quiet_until = perf_counter() + 10
            log.error("Answering 503: %s", refusal)
        return "the database is unavailable or full; retry, with the same request_id for a decision"


def _foreign_origin(headers: dict[bytes, bytes]) -> str | None:
    origin = headers.get(b"origin")
    if not origin or origin.partition(b"://")[2] == headers.get(b"host"):
        return None
    # Behind a proxy that rewrites Host, the browser's own word tells that the page is ours.
    return None if headers.get(b"sec-fetch-site") == b"same-origin" else origin.decode("latin-1")


async def _body(receive: Receive) -> bytes:
    body = b""
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise Refusal(400, "the connection closed before the body was whole")
        part: bytes = message["body"]
        body += part
        if len(body) > MAX_BODY_BYTES:
            raise Refusal(413, f"a body may hold at most {MAX_BODY_BYTES} bytes")
        if not message.get("more_body"):
            return body


def _parsed(parse: Callable[[bytes], Any], body: bytes) -> Any:
    try:
        return parse(body or b"{}")
    except ValidationError as error:
        faults = error.errors(include_url=False, include_input=False)[:5]
        reason = "; ".join(f"{_place(fault['loc'])}: {fault['msg']}" for fault in faults)
        raise Refusal(400 if faults[0]["type"] == "json_invalid" else 422, reason) from None


def _place(steps: Iterable[str | int]) -> str:
    return ".".join(map(str, steps))[:200] or "body"


async def _reply(send: Send, status: int, reply: object, headers: Headers) -> None:
    body = to_json(reply)
    headers = [JSON, (b"content-length", b"%d" % len(body)), *headers, *EXTRA_HEADERS.get(status, ())]
    await send({"type": "http.response.start", "status": status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
