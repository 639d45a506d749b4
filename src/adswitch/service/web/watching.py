"""Assess experiments as they change, for their history, their webhooks and the list of all."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from time import perf_counter

from adswitch.service.ledger import events
from adswitch.service.refusal import Refusal
from adswitch.service.web.service import Service
from adswitch.service.web.webhooks import Webhooks

PAUSE_SECONDS = 1.0
REST = 15  # times as long as an assessment took, while decisions are being made
log = logging.getLogger(__name__)


async def watch(service: Service) -> None:
    """Runs until cancelled."""
    webhooks = Webhooks(service.ledger)
    try:
        await asyncio.gather(
            _repeat(lambda: _assess(service)), _repeat(lambda: asyncio.to_thread(webhooks.send_due))
        )
    finally:
        webhooks.close()


async def _repeat(work: Callable[[], Awaitable[None]]) -> None:
    trouble = None
    while True:
        await asyncio.sleep(PAUSE_SECONDS)
        try:
            await work()
        except Exception as error:
            if trouble != (trouble := str(error)):
                log.error("Watching is held up: %s", error, exc_info=not isinstance(error, ValueError))


async def _assess(service: Service) -> None:
    failure = None
    for name, stamp in await asyncio.to_thread(events.outdated, service.ledger.database):
        started, served = perf_counter(), service.batcher.jobs
        try:
            reading = await service.read(name)
            results = await service.aside(reading.results)
            await service.batcher.alone(service.ledger.note_results, reading, stamp, results)
        except Exception as error:  # It may just have been deleted, and must not hold up the others.
            failure = failure if isinstance(error, Refusal) else error
        await asyncio.sleep(
            min((perf_counter() - started) * (REST if service.batcher.jobs > served else 1), 10)
        )
    if failure:
        raise failure
