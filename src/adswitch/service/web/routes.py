"""The JSON routes. FastAPI describes them, and `gate` calls them."""

import asyncio
from contextlib import suppress
from typing import Annotated, Any, cast

from fastapi import APIRouter, Path, Response, Security
from fastapi.responses import StreamingResponse
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from adswitch.experiment.experiment import warm_up
from adswitch.experiment.settings import Settings
from adswitch.service import bodies, replies
from adswitch.service.ledger import export, totals
from adswitch.service.ledger.deciding import Decide
from adswitch.service.ledger.rewarding import Credit
from adswitch.service.refusal import Refusal
from adswitch.service.web.batcher import PATIENCE_SECONDS
from adswitch.service.web.service import Call

PROBLEMS: dict[int | str, dict[str, Any]] = {code: {"model": replies.Problem} for code in ("4XX", 503)}
CLIENT_KEY = [Security(HTTPBearer(scheme_name="client", description="The client key, or the admin key"))]
public = APIRouter(responses=PROBLEMS)
client = APIRouter(responses=PROBLEMS, dependencies=CLIENT_KEY)
admin = APIRouter(responses=PROBLEMS, dependencies=[Security(HTTPBearer(scheme_name="admin"))])

Name = Annotated[str, Path(pattern=bodies.EXPERIMENT_NAME.pattern)]
EXPERIMENT = "/v1/experiments/{name}"


def _returns(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


@client.post(EXPERIMENT + "/decisions")
async def decide(call: Call, name: Name, body: bodies.DecisionRequest) -> replies.Decision:
    """Choose an arm for one view."""
    decisions: list[replies.Decision] = await call.service.batcher.submit(Decide(name, (body,), call.origin))
    return decisions[0]


@client.post("/v1/decisions/{id}/reward")
async def reward(call: Call, id: str, body: bodies.RewardValue) -> replies.RewardReply:
    """Report what a decision earned."""
    unknown = "no decision has this id: it was never issued, or is past the retention"
    return await _reward_one(call, cast(bodies.Reward, {**body, "id": id}), unknown)


@client.post(EXPERIMENT + "/rewards")
async def reward_visitor(call: Call, name: Name, body: bodies.VisitorReward) -> replies.RewardReply:
    """Report what a visitor's latest decision earned."""
    unknown = f"no experiment named {name!r} has a decision for this visitor"
    return await _reward_one(call, cast(bodies.Reward, {**body, "experiment": name}), unknown)


async def _reward_one(call: Call, reward: bodies.Reward, unknown: str) -> replies.RewardReply:
    [status] = await call.service.batcher.submit(Credit([reward], call.origin))
    if status == "unknown":
        raise Refusal(404, unknown)
    if status == "forbidden":
        raise Refusal(403, f"{call.origin} is not among the origins of this decision's experiment")
    return {"status": status}


@client.post(EXPERIMENT + "/decisions/batch")
async def decide_many(call: Call, name: Name, body: bodies.DecisionRequests) -> replies.Decisions:
    """Answer the requests in order: all of them, or none."""
    return {"decisions": await call.service.batcher.submit(Decide(name, body["requests"], call.origin))}


@client.post("/v1/rewards")
async def reward_many(call: Call, body: bodies.Rewards) -> replies.RewardReplies:
    """Report rewards, for any experiments. Each gets its own status."""
    return {"statuses": await call.service.batcher.submit(Credit(body["rewards"], call.origin))}


@admin.get("/v1/experiments")
async def list_experiments(call: Call) -> replies.Experiments:
    await call.service.refresh()
    return {"experiments": list(call.service.origins)}


@admin.put(EXPERIMENT)
async def put_experiment(call: Call, name: Name, body: bodies.ExperimentEdit) -> replies.Summary:
    """Create an experiment, or edit it and keep its evidence."""
    with suppress(ValueError):  # The ledger has the last word, with the stored settings in hand.
        await asyncio.to_thread(warm_up, Settings().edited(body))
    await call.service.batcher.alone(call.service.ledger.put, name, body)
    await call.service.refresh()
    return await get_experiment(call, name)


@admin.get(EXPERIMENT)
async def get_experiment(call: Call, name: Name) -> replies.Summary:
    summary: replies.Summary = await asyncio.to_thread((await call.service.read(name)).results)
    return summary


@admin.delete(EXPERIMENT)
async def delete_experiment(call: Call, name: Name) -> replies.Done:
    """Remove an experiment with all its decisions and totals."""
    while not await call.service.batcher.alone(call.service.ledger.delete_some, name):
        pass
    await call.service.refresh()
    return {"status": "ok"}


@admin.patch(EXPERIMENT + "/arms")
async def edit_arm(call: Call, name: Name, body: bodies.NamedArmEdit) -> replies.Summary:
    """Pause or resume one arm, or change its payload."""
    await call.service.batcher.alone(call.service.ledger.edit_arm, name, body)
    return await get_experiment(call, name)


@admin.get(EXPERIMENT + "/history")
async def get_history(call: Call, name: Name) -> replies.History:
    reading = await call.service.read(name)
    names = [arm.name for arm in reading.snapshot.settings.arms]
    return await asyncio.to_thread(totals.history, call.service.ledger.database, reading.id, names)


@admin.get(EXPERIMENT + "/decisions.csv", **_returns("text/csv"))
async def export_decisions(call: Call, name: Name) -> Response:
    text = export.decisions_csv(call.service.ledger.database, await call.service.read(name))
    return StreamingResponse(text, media_type="text/csv")


@admin.get(EXPERIMENT + "/totals.csv", **_returns("text/csv"))
async def export_totals(call: Call, name: Name) -> Response:
    text = export.totals_csv(call.service.ledger.database, await call.service.read(name))
    return StreamingResponse(text, media_type="text/csv")


@admin.get("/v1/client-key")
async def get_client_key(call: Call) -> replies.ClientKey:
    """The client key, if this server was given it or made it together with the admin key."""
    return {"key": call.service.ledger.keys.client_key(call.key)}


@admin.get("/metrics", **_returns("text/plain"))
async def get_metrics(call: Call) -> Response:
    return Response(generate_latest(call.service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@public.get("/healthz")
async def check_health(call: Call) -> replies.Done:
    """200 when the database has just taken a write."""
    await call.service.batcher.alone(call.service.ledger.check_health, patience=PATIENCE_SECONDS)
    return {"status": "ok"}
