"""OpenFeature's remote evaluation protocol. A flag is an experiment, and its variants are the arms."""

from hashlib import blake2b
from typing import Any, Literal, TypedDict, cast

from pydantic import ConfigDict, JsonValue, OnErrorOmit, with_config
from pydantic_core import to_json

from adswitch.service import bodies, replies
from adswitch.service.ledger.deciding import Decide
from adswitch.service.web.visits import Endpoint, Visit, decide


# An application's context holds any attributes, under any name. An experiment takes those that it lists.
@with_config(ConfigDict(strict=True, extra="allow"))
class Context(TypedDict, total=False):
    targetingKey: bodies.CallerId | Literal[""] | None
    visitor: OnErrorOmit[bodies.CallerId]
    request_id: OnErrorOmit[bodies.CallerId]
    among: OnErrorOmit[bodies.Among]
    preview: OnErrorOmit[bool]


class EvaluationRequest(TypedDict, total=False):
    context: Context


class Evaluation(TypedDict):
    key: str
    value: JsonValue
    variant: str
    reason: Literal["SPLIT"]
    metadata: dict[str, str | float]


class Evaluations(TypedDict):
    flags: list[Evaluation]


class Failure(TypedDict):
    key: str
    errorCode: Literal["FLAG_NOT_FOUND", "PARSE_ERROR", "INVALID_CONTEXT", "GENERAL"]
    errorDetails: str


def failure(status: int, reason: str, name: str) -> tuple[int, Failure]:
    """A refusal as the protocol words it."""
    match status:
        case 404:
            return 404, {"key": name, "errorCode": "FLAG_NOT_FOUND", "errorDetails": reason}
        case 400:
            return 400, {"key": name, "errorCode": "PARSE_ERROR", "errorDetails": reason}
        case 422:
            return 400, {"key": name, "errorCode": "INVALID_CONTEXT", "errorDetails": reason}
    return status, {"key": name, "errorCode": "GENERAL", "errorDetails": reason}


def _request(body: EvaluationRequest) -> bodies.DecisionRequest:
    context: dict[str, Any] = {**body.get("context", {})}
    request = {name: context.get(name) for name in ("visitor", "request_id", "among", "preview")}
    if (key := context.get("targetingKey")) not in ("", None):  # Some SDKs send an empty key for none.
        request["visitor"] = key
    return cast(bodies.DecisionRequest, request | {"context": context})


def _evaluation(name: str, decision: replies.DecisionReply, metadata: dict[str, str | float]) -> Evaluation:
    payload = decision["payload"]
    # The protocol has no type for a list.
    value: Any = (
        decision["arm"] if payload is None else {"items": payload} if isinstance(payload, list) else payload
    )
    return {"key": name, "value": value, "variant": decision["arm"], "reason": "SPLIT", "metadata": metadata}


async def evaluate_flag(visit: Visit, body: EvaluationRequest) -> Evaluation:
    """One decision. The value is the arm's payload, or its name if it has none."""
    decision = await decide(visit, _request(body))
    metadata: dict[str, str | float] = {"probability": decision["probability"]}
    return _evaluation(
        visit.parameter, decision, metadata | ({"decision_id": decision["id"]} if decision["id"] else {})
    )


async def evaluate_flags(visit: Visit, body: EvaluationRequest) -> Evaluations | None:
    """A preview of every experiment that the caller may use: SDKs fetch all flags, shown or not."""
    preview: bodies.DecisionRequest = {
        "visitor": _request(body).get("visitor") or "anonymous",
        "preview": True,
        "context": _request(body)["context"],
    }
    names = [name for name, origins in visit.service.origins.items() if visit.caller.may_use(origins)]
    found = await visit.service.decide_in_each([Decide(name, (preview,), visit.caller) for name in names])
    flags = [
        _evaluation(name, each[0], {"probability": each[0]["probability"]})
        for name, each in zip(names, found, strict=True)
        if not isinstance(each, Exception)
    ]
    # The tag is weak, as it leaves out the probabilities: they move all the time, and change no flag.
    values = to_json([(flag["key"], flag["variant"], flag["value"]) for flag in flags])
    tag = b'"%s"' % blake2b(values, digest_size=16).hexdigest().encode()
    visit.reply_headers.extend([(b"etag", b"W/" + tag), (b"access-control-expose-headers", b"etag")])
    return None if tag in visit.headers.get(b"if-none-match", b"") else {"flags": flags}


ENDPOINTS = [
    Endpoint(
        "/ofrep/v1/evaluate/flags/{name}", evaluate_flag, EvaluationRequest, Evaluation, Failure, failure
    ),
    Endpoint("/ofrep/v1/evaluate/flags", evaluate_flags, EvaluationRequest, Evaluations, Failure, failure),
]
