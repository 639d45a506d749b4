"""The routes that a site calls for each visit: plain ones, as FastAPI's cost more than a decision."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Any, NamedTuple, cast

from pydantic_core import to_json
from starlette.types import Receive, Scope, Send

from adswitch.service import bodies, replies
from adswitch.service.callers import SERVER, Caller
from adswitch.service.ledger.deciding import Decide
from adswitch.service.ledger.rewarding import Credit
from adswitch.service.refusal import Refusal
from adswitch.service.web import requests
from adswitch.service.web.service import Service

EXPERIMENT = "/v1/experiments/{name}"


class Visit(NamedTuple):
    service: Service
    caller: Caller
    parameter: str  # the one in the path
    headers: requests.Headers
    reply_headers: list[tuple[bytes, bytes]]


def problem(status: int, reason: str, name: str) -> tuple[int, Any]:
    return status, {"detail": reason}


@dataclass(frozen=True)
class Endpoint:
    """An ASGI application for POST, open to all three keys and to pages of an experiment's origins."""

    path: str
    answer: Callable[[Visit, Any], Awaitable[Any]]  # None stands for "not modified".
    body: type
    reply: type
    refusal: type = replies.Problem
    wording: Callable[[int, str, str], tuple[int, Any]] = problem

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, headers, parameters = perf_counter(), dict(scope["headers"]), scope["path_params"]
        service: Service = scope["state"]["service"]
        name, origin = parameters.get("name"), requests.foreign_origin(headers)
        extra: list[tuple[bytes, bytes]] = []
        if origin and Caller(origin).may_use(service.origins.get(name or "", service.all_origins)):
            extra += [(b"access-control-allow-origin", headers[b"origin"]), (b"vary", b"origin")]
        try:
            if scope["method"] == "POST":
                caller = Caller(origin) if origin else SERVER
                if requests.role_of(scope, headers, service.ledger.keys) == "page":
                    caller = Caller(
                        origin, requests.network_of(scope["client"][0] if scope["client"] else "")
                    )
                parameter = requests.check_name(name) if name else parameters.get("id", "")
                visit = Visit(service, caller, parameter, headers, extra)
                reply = await self.answer(visit, await requests.read_body(receive, self.body))
                status = 304 if reply is None else 200
            else:
                status, reply = _preflight(scope["method"], origin, headers, extra), None
        except Refusal as refusal:
            status, reply = self.wording(refusal.status, service.reason(refusal), name or "")
            extra += [(key.encode(), value.encode()) for key, value in refusal.headers.items()]
        body = b"" if reply is None else to_json(reply)
        if body:
            extra += [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": "http.response.start", "status": status, "headers": extra})
        await send({"type": "http.response.body", "body": body})
        service.metrics.request_timer(self.answer.__name__, status).observe(perf_counter() - started)


def _preflight(
    method: str, origin: str | None, headers: requests.Headers, extra: list[tuple[bytes, bytes]]
) -> int:
    if method != "OPTIONS":
        extra.append((b"allow", b"POST"))
        raise Refusal(405, f"this path takes POST, not {method}")
    if origin and not extra:
        raise Refusal(403, f"{origin} is not among the experiment's origins")
    # Tracing tools add headers of their own to a page's requests.
    extra.append((b"access-control-allow-headers", headers.get(b"access-control-request-headers", b"*")))
    extra += [(b"access-control-allow-methods", b"POST"), (b"access-control-max-age", b"7200")]
    return 204


async def decide(visit: Visit, body: bodies.DecisionRequest) -> replies.DecisionReply:
    """Choose an arm for one view."""
    [decision] = await visit.service.batcher.submit(Decide(visit.parameter, (body,), visit.caller))
    return cast(replies.DecisionReply, decision)


async def decide_many(visit: Visit, body: bodies.DecisionRequests) -> replies.Decisions:
    """Answer the requests in order: all of them, or none."""
    _check_batch(visit, len(body["requests"]))
    return {
        "decisions": await visit.service.batcher.submit(
            Decide(visit.parameter, body["requests"], visit.caller)
        )
    }


async def show(visit: Visit, body: bodies.Nothing) -> replies.RewardReply:
    """Report that an offer was shown, which makes it a decision."""
    return await _credit(visit, {"id": visit.parameter}, "no offer has this id, or it is too old")


async def reward(visit: Visit, body: bodies.RewardValue) -> replies.RewardReply:
    """Report what a decision earned."""
    unknown = "no decision has this id: it was never issued, or is past the retention"
    return await _credit(visit, {**body, "id": visit.parameter}, unknown)


async def reward_visitor(visit: Visit, body: bodies.VisitorReward) -> replies.RewardReply:
    """Report what a visitor's latest decision earned."""
    unknown = f"no experiment named {visit.parameter!r} has a decision for this visitor"
    return await _credit(visit, {**body, "experiment": visit.parameter}, unknown)


async def reward_many(visit: Visit, body: bodies.Rewards) -> replies.RewardReplies:
    """Report rewards, for any experiments. Each gets its own status."""
    _check_batch(visit, len(body["rewards"]))
    return {"statuses": await visit.service.batcher.submit(Credit(body["rewards"], visit.caller))}


def _check_batch(visit: Visit, size: int) -> None:
    if visit.caller.address and size > 1:
        raise Refusal(
            403, "the page key may send one decision or reward a request; a batch needs the client key"
        )


async def _credit(visit: Visit, item: dict[str, Any], unknown: str) -> replies.RewardReply:
    [status] = await visit.service.batcher.submit(Credit([cast(bodies.Reward, item)], visit.caller))
    if status == "unknown":
        raise Refusal(404, unknown)
    if status == "forbidden":
        raise Refusal(
            403,
            "the caller is not among the experiment's origins, or it sent an amount with the page key: "
            "orders need the client key or the setting page_amounts, and refunds the client key",
        )
    return {"status": status}


ENDPOINTS = [
    Endpoint(EXPERIMENT + "/decisions", decide, bodies.DecisionRequest, replies.DecisionReply),
    Endpoint("/v1/decisions/{id}/reward", reward, bodies.RewardValue, replies.RewardReply),
    Endpoint(EXPERIMENT + "/decisions/batch", decide_many, bodies.DecisionRequests, replies.Decisions),
    Endpoint("/v1/rewards", reward_many, bodies.Rewards, replies.RewardReplies),
    Endpoint("/v1/decisions/{id}/shown", show, bodies.Nothing, replies.RewardReply),
    Endpoint(EXPERIMENT + "/rewards", reward_visitor, bodies.VisitorReward, replies.RewardReply),
]
