"""What the routes work with, and the upkeep that goes on between requests."""

import asyncio
import json
import logging
from typing import Annotated, NamedTuple

from fastapi import Depends

from adswitch.service.ledger.deciding import Decide
from adswitch.service.ledger.ledger import Ledger, Reading
from adswitch.service.refusal import Refusal
from adswitch.service.replies import Decision
from adswitch.service.web.batcher import Batcher
from adswitch.service.web.metrics import Metrics

UPKEEP_SECONDS = 0.25
log = logging.getLogger(__name__)


class Service:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.metrics = ledger, Metrics()
        self.batcher = Batcher(ledger, self.metrics)
        # Every experiment's origins, for CORS headers. The ledger checks them again, exactly.
        self.origins: dict[str, list[str]] = {}
        self.all_origins: list[str] = []

    async def read(self, name: str) -> Reading:
        while not (reading := await self.batcher.alone(self.ledger.read, name)):
            pass
        return reading

    async def decide_unless_deleted(self, job: Decide) -> list[Decision]:
        """For a name from the last refresh."""
        try:
            return list(await self.batcher.submit(job))
        except Refusal as refusal:
            if refusal.status != 404:
                raise
            return []

    async def refresh(self) -> list[str]:
        """Read the list of experiments again. Returns those with decisions to settle or prune."""
        return await self.batcher.alone(self._refresh)

    def _refresh(self) -> list[str]:
        with self.ledger.database.read() as transaction:
            rows = transaction.run(
                "SELECT name, origins, due FROM adswitch_experiments"
                " JOIN adswitch_settings ON experiment = id ORDER BY name"
            )
        self.origins = {name: json.loads(origins) for name, origins, _ in rows}
        self.all_origins = list({origin for origins in self.origins.values() for origin in origins})
        now = self.ledger.clock()
        return [name for name, _, due in rows if due <= now]

    async def keep_up(self) -> None:
        """Settle and prune where no traffic does it in passing. Runs until cancelled."""
        trouble = None
        while True:
            try:
                due = await self.refresh()
                await asyncio.gather(*(self.decide_unless_deleted(Decide(name, ())) for name in due))
                trouble = None
                # Work that is left over goes on at once; new work gathers first.
                await asyncio.sleep(0.01 if due else UPKEEP_SECONDS)
            except Exception as error:
                if str(error) != trouble:
                    log.error("Upkeep is held up: %s", error, exc_info=not isinstance(error, ValueError))
                trouble = str(error)
                await asyncio.sleep(UPKEEP_SECONDS)


class Caller(NamedTuple):
    service: Service
    key: str
    origin: str | None  # Set only for a page of another site.


# The gate passes this to every route. `Depends` keeps it out of the OpenAPI document.
Call = Annotated[Caller, Depends(lambda: None)]
