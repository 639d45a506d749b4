"""What every route checks: the key, the caller's address, the experiment's name and the body."""

import ipaddress
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any
from urllib.parse import parse_qs

from pydantic import TypeAdapter, ValidationError
from starlette.types import Receive, Scope

from adswitch.service.bodies import EXPERIMENT_NAME, MAX_BODY_BYTES
from adswitch.service.callers import Role
from adswitch.service.ledger.keys import Keys
from adswitch.service.refusal import Refusal

type Headers = dict[bytes, bytes]


def given_key(headers: Headers) -> str:
    scheme, _, bearer = headers.get(b"authorization", b"").partition(b" ")
    given = bearer if scheme.lower() == b"bearer" else headers.get(b"x-api-key", b"")
    return given.strip().decode(errors="replace")


def role_of(scope: Scope, headers: Headers, keys: Keys) -> Role:
    """The page key may also come in the URL, which spares a browser the preflight. URLs end up in logs."""
    if key := given_key(headers):
        role = keys.role(key)
    else:
        key = parse_qs(scope["query_string"].decode("latin-1")).get("key", [""])[0]
        if (role := keys.role(key)) in ("admin", "client"):
            raise Refusal(401, "only the page key may be sent in the URL")
    if role is None:
        raise Refusal(401, "this key is not valid" if key else "send the header 'Authorization: Bearer KEY'")
    return role


def foreign_origin(headers: Headers) -> str | None:
    origin = headers.get(b"origin")
    if not origin or origin.partition(b"://")[2] == headers.get(b"host"):
        return None
    # Behind a proxy that rewrites Host, the browser's own word tells that the page is ours.
    return None if headers.get(b"sec-fetch-site") == b"same-origin" else origin.decode("latin-1")


@lru_cache(maxsize=4096)
def network_of(host: str) -> str:
    """One IPv6 subscriber has a whole block of addresses."""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host[:50] or "unknown"
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 56), strict=False))


def check_name(name: str, status: int = 404) -> str:
    if not EXPERIMENT_NAME.fullmatch(name):
        raise Refusal(
            status,
            "an experiment's name has up to 100 of A-Z, a-z, 0-9, '.', '_' and '-', "
            "and starts with a letter or digit",
        )
    return name


adapter = cache(TypeAdapter)


async def read_body(receive: Receive, kind: type) -> Any:
    """As JSON, whatever content type the request names."""
    body = b""
    while True:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise Refusal(400, "the connection closed before the body was whole")
        body += message["body"]
        if len(body) > MAX_BODY_BYTES:
            raise Refusal(413, f"a body may hold at most {MAX_BODY_BYTES} bytes")
        if not message.get("more_body"):
            break
    try:
        return adapter(kind).validator.validate_json(body or b"{}")
    except ValidationError as error:
        faults = error.errors(include_url=False, include_input=False)[:5]
        reason = "; ".join(f"{_place(fault['loc'])}: {fault['msg']}" for fault in faults)
        raise Refusal(400 if faults[0]["type"] == "json_invalid" else 422, reason) from None


def _place(steps: Iterable[str | int]) -> str:
    return ".".join(map(str, steps))[:200] or "body"
