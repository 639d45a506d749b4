"""What each call sends and makes of the replies. A call yields a path and a body, and is sent the reply."""

import json
import logging
import math
import secrets
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from adswitch.client.wire import Reply

BATCH = 1000
log = logging.getLogger("adswitch.client")


@dataclass(frozen=True)
class Decision:
    """`id` is None for a preview and for the default arm. With the default arm, `error` says why."""

    arm: str
    id: str | None = None
    probability: float | None = None
    payload: Any = None
    error: str | None = None


type Call[Result] = Generator[tuple[str, bytes], Reply | Exception, Result]
type Requests = Iterable[Mapping[str, Any]]
type Rewards = Iterable[tuple[Decision | str | None, float]]
type CallerId = str | int


def decide(experiment: str, requests: Requests, default: str) -> Call[list[Decision]]:
    # With a request id, sending a request again counts it once.
    items = [
        {**each, "request_id": secrets.token_hex()} if each.get("request_id") is None else each
        for each in requests
    ]
    items = [{**item, "context": _finite(item["context"])} if item.get("context") else item for item in items]
    path = f"/v1/experiments/{quote(experiment, safe='')}/decisions/batch"
    return [
        Decision(default, error=str(reply))
        if isinstance(reply, Exception)
        else Decision(reply["arm"], reply["id"], reply["probability"], reply["payload"])
        for reply in (yield from _in_batches(path, "requests", items, "decisions"))
    ]


def _finite(context: Mapping[str, Any]) -> dict[str, Any]:
    """JSON has no NaN, and NumPy's and Decimal's numbers would go as text."""
    plain = {name: value.item() if hasattr(value, "item") else value for name, value in context.items()}
    numbers = {name: float(value) for name, value in plain.items() if isinstance(value, float | Decimal)}
    return plain | {name: value if math.isfinite(value) else None for name, value in numbers.items()}


def reward(rewards: Rewards, event_id: CallerId | None = None) -> Call[list[str]]:
    items = [
        {"id": decision.id if isinstance(decision, Decision) else decision} | _earning(value, event_id)
        for decision, value in rewards
    ]
    statuses = iter((yield from _send_rewards([item for item in items if item["id"]])))
    return [next(statuses) if item["id"] else "skipped" for item in items]


def reward_visitor(
    experiment: str, visitor: CallerId, value: float, event_id: CallerId | None
) -> Call[list[str]]:
    item = {"experiment": experiment, "visitor": visitor, "event_id": secrets.token_hex()}
    return _send_rewards([item | _earning(value, event_id)])


def _earning(value: float, event_id: CallerId | None) -> dict[str, Any]:
    if not (math.isfinite(value) and (value >= 0 or event_id is not None)):
        raise ValueError(
            f"a reward must be a finite number from 0, or a refund with an event_id, not {value!r}"
        )
    return {"value": float(value)} | ({} if event_id is None else {"event_id": event_id})


def _send_rewards(items: Sequence[object]) -> Call[list[str]]:
    replies = yield from _in_batches("/v1/rewards", "rewards", items, "statuses")
    return ["failed" if isinstance(reply, Exception) else reply for reply in replies]


def _in_batches(path: str, field: str, items: Sequence[object], answer: str) -> Call[list[Any]]:
    """One reply or exception per item. After a failure the rest is not tried."""
    replies: list[Any] = []
    for start in range(0, len(items), BATCH):
        reply = yield path, _encode({field: items[start : start + BATCH]}).encode()
        if isinstance(reply, Reply) and reply.body.startswith(b'{"detail":"value: '):
            raise ValueError(json.loads(reply.body)["detail"])  # Only the service knows the range.
        try:
            if isinstance(reply, Exception):
                raise reply
            if reply.status != 200:
                raise ValueError(f"status {reply.status}: {reply.body[:500].decode(errors='replace')}")
            replies += json.loads(reply.body)[answer]
        except (OSError, ValueError, LookupError, TypeError) as error:
            log.warning("adswitch: %s", error)
            return replies + [error] * (len(items) - start)
    return replies


# A set may serve as `among`, and a UUID as an id.
_encode = json.JSONEncoder(
    default=lambda value: list(value) if isinstance(value, Iterable) else str(value)
).encode
