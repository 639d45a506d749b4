"""The routes of an experiment's owner."""

import asyncio
import math
from base64 import b64encode
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Path, Query, Request, Response, Security
from fastapi.responses import StreamingResponse
from fastapi.security import HTTPBearer
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic_core import to_json

from adswitch.assessment.assess import ERROR_RATE
from adswitch.planning.confirming import visitors_to_confirm
from adswitch.service import bodies, replies
from adswitch.service.ledger import events, export, totals
from adswitch.service.ledger.ledger import arm_editor, editor_of
from adswitch.service.outlook import Outlook
from adswitch.service.refusal import Refusal
from adswitch.service.web import requests
from adswitch.service.web.batcher import PATIENCE_SECONDS
from adswitch.service.web.service import Service
from adswitch.service.web.visits import EXPERIMENT


async def _service(request: Request) -> Service:
    service: Service = request.state.service
    return service


Served = Annotated[Service, Depends(_service)]


async def _admin_key(request: Request, service: Served) -> str:
    headers = dict(request.scope["headers"])
    if (role := requests.role_of(request.scope, headers, service.ledger.keys)) != "admin":
        raise Refusal(403, f"this needs the admin key; the {role} key can only decide and reward")
    return requests.given_key(headers)


async def _name(
    request: Request,
    name: Annotated[str, Path(json_schema_extra={"pattern": bodies.EXPERIMENT_NAME.pattern})],
) -> str:
    return requests.check_name(name, 422 if request.method == "PUT" else 404)


Name = Annotated[str, Depends(_name)]
# FastAPI's own reading of a body has no limit on its size, and depends on the content type.
BODIES = {"put_experiment": bodies.ExperimentEdit, "edit_arm": bodies.NamedArmEdit}
PROBLEMS: dict[int | str, dict[str, Any]] = {code: {"model": replies.Problem} for code in ("4XX", 503)}
public = APIRouter(responses=PROBLEMS)
router = APIRouter(
    responses=PROBLEMS,
    dependencies=[Depends(_admin_key), Security(HTTPBearer(scheme_name="admin", auto_error=False))],
)


def _returns(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


@router.get("/v1/experiments")
async def list_experiments(service: Served) -> replies.Experiments:
    await service.refresh()
    return {"experiments": list(service.origins)}


@router.put(EXPERIMENT, response_model=replies.Summary)
async def put_experiment(service: Served, name: Name, request: Request) -> Response:
    """Create an experiment, or edit it and keep its evidence."""
    edit = await requests.read_body(request.receive, bodies.ExperimentEdit)
    if edit.get("attributes"):
        await service.compile("tracker", attributes=True)
    if edit.get("rewards") == "amount":
        await service.compile("tracker:rewards=amount")
    elif "policy" in edit:
        await service.compile(edit["policy"])
    await service.batcher.alone(service.ledger.put, name, edit, await service.draft(name, editor_of(edit)))
    await service.refresh()
    return await get_experiment(service, name)


@router.get(EXPERIMENT, response_model=replies.Summary)
async def get_experiment(service: Served, name: Name) -> Response:
    reading = await service.read(name)
    return Response(await service.aside(lambda: to_json(reading.results())), media_type="application/json")


@router.delete(EXPERIMENT)
async def delete_experiment(service: Served, name: Name) -> replies.Done:
    """Remove an experiment with all its decisions and totals."""
    while not await service.batcher.alone(service.ledger.delete_some, name):
        pass
    await service.refresh()
    return {"status": "ok"}


@router.patch(EXPERIMENT + "/arms", response_model=replies.Summary)
async def edit_arm(service: Served, name: Name, request: Request) -> Response:
    """Pause or resume one arm, or change its payload."""
    editor = arm_editor(await requests.read_body(request.receive, bodies.NamedArmEdit))
    await service.batcher.alone(service.ledger.edit, name, editor, await service.draft(name, editor))
    return await get_experiment(service, name)


@router.get(EXPERIMENT + "/history")
async def get_history(service: Served, name: Name) -> replies.History:
    reading = await service.read(name)
    names = [arm.name for arm in reading.snapshot.settings.arms]
    return await service.aside(lambda: totals.history(service.ledger.database, reading.id, names))


@router.get(EXPERIMENT + "/events")
async def get_events(service: Served, name: Name) -> replies.Events:
    """The latest edits and confirmed answers, newest first."""
    return {
        "events": await asyncio.to_thread(
            events.listed, service.ledger.database, (await service.read(name)).id
        )
    }


@router.get(EXPERIMENT + "/webhook-secret")
async def get_webhook_secret(service: Served, name: Name) -> replies.Key:
    return {"key": "whsec_" + b64encode(service.ledger.keys.webhook_secret(name)).decode()}


@router.get("/dashboard/experiments", include_in_schema=False)
async def get_overviews(service: Served) -> Response:
    found = await service.aside(lambda: to_json(events.overviews(service.ledger.database)))
    return Response(found, media_type="application/json")


@router.get("/dashboard/experiments/{name}", include_in_schema=False)
async def get_outlook(service: Served, name: Name) -> Response:
    reading = await service.read(name)
    found = await service.aside(lambda: to_json(Outlook(reading, reading.results()).as_json()))
    return Response(found, media_type="application/json")


@router.get("/dashboard/plan", include_in_schema=False)
async def get_plan(
    rate: Annotated[float, Query(ge=1e-6, lt=1)],
    lift: Annotated[float, Query(ge=1e-3, le=100)],
    arms: Annotated[int, Query(ge=2, le=1000)],
    amounts: bool,
) -> tuple[float, float]:
    """What `plan` gives for an experiment, without the imports that its other methods need."""
    return visitors_to_confirm(rate, min(rate * (1 + lift), 1), arms, ERROR_RATE, math.expm1(1) * amounts)


@router.get(EXPERIMENT + "/decisions.csv", **_returns("text/csv"))
async def export_decisions(service: Served, name: Name) -> Response:
    text = export.decisions_csv(service.ledger.database, await service.read(name))
    return StreamingResponse(text, media_type="text/csv")


@router.get(EXPERIMENT + "/totals.csv", **_returns("text/csv"))
async def export_totals(service: Served, name: Name) -> Response:
    text = export.totals_csv(service.ledger.database, await service.read(name))
    return StreamingResponse(text, media_type="text/csv")


@router.get("/v1/client-key")
async def get_client_key(service: Served, key: Annotated[str, Depends(_admin_key)]) -> replies.Key:
    """The client key, if this server was given it or made it together with the admin key."""
    return {"key": service.ledger.keys.reveal("client", key)}


@router.get("/v1/page-key")
async def get_page_key(service: Served) -> replies.Key:
    """The page key, if this server was given it or any server made it."""
    return {"key": service.ledger.keys.reveal("page")}


@router.get("/metrics", **_returns("text/plain"))
async def get_metrics(service: Served) -> Response:
    text = await asyncio.to_thread(generate_latest, service.metrics.registry)
    return Response(text, media_type=CONTENT_TYPE_LATEST)


@public.get("/healthz")
@public.head("/healthz", include_in_schema=False)
async def check_health(service: Served) -> replies.Done:
    """200 when the database has just taken a write."""
    await service.batcher.alone(service.ledger.check_health, patience=PATIENCE_SECONDS)
    return {"status": "ok"}
