"""OpenFeature's remote evaluation protocol. A flag is an experiment, and its variants are the arms."""

import asyncio
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import ConfigDict, JsonValue, with_config
from typing_extensions import TypedDict

from adswitch.service import bodies, replies
from adswitch.service.ledger.deciding import Decide
from adswitch.service.web.routes import CLIENT_KEY, Name, decide
from adswitch.service.web.service import Call


# An application's context holds attributes meant for other providers too.
@with_config(ConfigDict(strict=True, extra="ignore"))
class Context(bodies.DecisionRequest, total=False):
    targetingKey: bodies.CallerId | Literal[""] | None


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


FAILURES: dict[int | str, dict[str, Any]] = {code: {"model": Failure} for code in ("4XX", 503)}
router = APIRouter(prefix="/ofrep/v1/evaluate", responses=FAILURES, dependencies=CLIENT_KEY)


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
    context = body.get("context", {})
    if context.get("targetingKey") not in ("", None):  # Some SDKs send an empty key for none.
        context["visitor"] = context["targetingKey"]
    return context


def _evaluation(name: str, decision: replies.Decision) -> Evaluation:
    metadata: dict[str, str | float] = {"probability": decision["probability"]}
    if decision["id"]:
        metadata["decision_id"] = decision["id"]
    value = decision["arm"] if decision["payload"] is None else decision["payload"]
    return {"key": name, "value": value, "variant": decision["arm"], "reason": "SPLIT", "metadata": metadata}


@router.post("/flags/{name}")
async def evaluate_flag(call: Call, name: Name, body: EvaluationRequest) -> Evaluation:
    """One decision. The value is the arm's payload, or its name if it has none."""
    return _evaluation(name, await decide(call, name, _request(body)))


@router.post("/flags")
async def evaluate_flags(call: Call, body: EvaluationRequest) -> Evaluations:
    """A preview of every experiment: SDKs fetch all flags, whether or not they show them."""
    preview: bodies.DecisionRequest = {
        "visitor": _request(body).get("visitor"),
        "preview": True,
    }
    names = [name for name, origins in call.service.origins.items() if bodies.allows(origins, call.origin)]
    found = await asyncio.gather(
        *(call.service.decide_unless_deleted(Decide(name, (preview,))) for name in names)
    )
    return {"flags": [_evaluation(name, each[0]) for name, each in zip(names, found, strict=True) if each]}
