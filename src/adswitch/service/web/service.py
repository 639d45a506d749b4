"""What the routes work with, and the upkeep that goes on between requests."""

import asyncio
import json
import logging
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from time import perf_counter
from typing import Any

from adswitch.compiled import cache
from adswitch.experiment.experiment import warm_up
from adswitch.policies.registry import parse_spec, policy_names
from adswitch.service.ledger.database import Unavailable
from adswitch.service.ledger.deciding import Decide
from adswitch.service.ledger.drafts import Draft, Editor
from adswitch.service.ledger.ledger import Ledger, Reading
from adswitch.service.refusal import Refusal
from adswitch.service.web.batcher import Batcher
from adswitch.service.web.metrics import Metrics

UPKEEP_SECONDS = 0.25
AT_A_TIME = 3  # experiments, in work that touches many
log = logging.getLogger(__name__)
_parsed = lru_cache(maxsize=2000)(json.loads)


class Service:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger, self.metrics = ledger, Metrics()
        self.batcher = Batcher(ledger, self.metrics)
        # Every experiment's origins, for CORS headers. The ledger checks them again, exactly.
        self.origins: dict[str, list[str]] = {}
        self.all_origins: list[str] = []
        self._overdue = ledger.overdue = set[str]()
        self._aside = ThreadPoolExecutor(1, "aside")
        self._refreshing, self._compiling = asyncio.Lock(), asyncio.Lock()
        self._compiled, self._quiet_until = {("tracker", False, False)}, 0.0

    async def aside[Result](self, work: Callable[[], Result]) -> Result:
        """Long work takes turns on one thread, since each busy thread slows the decisions."""
        return await asyncio.get_running_loop().run_in_executor(self._aside, work)

    async def read(self, name: str) -> Reading:
        while not (reading := await self.batcher.alone(self.ledger.read, name)):
            pass
        return reading

    async def draft(self, name: str, editor: Editor | None = None) -> Draft | None:
        return await self.aside(lambda: self.ledger.draft(name, editor))

    async def _renew_large_experiments(self) -> None:
        for name in list(self._overdue):
            try:
                if draft := await self.draft(name):
                    await self.batcher.alone(self.ledger.renew, name, draft)
            finally:
                self._overdue.discard(name)

    async def compile(self, spec: str, attributes: bool = False) -> None:
        """Another process compiles, so that this one only loads. The ledger refuses what cannot be served."""
        async with self._compiling:
            with suppress(ValueError):
                name, parameters = parse_spec(spec)
                if (
                    kind := (name, "rewards" in parameters, attributes)
                ) in self._compiled or name not in policy_names():
                    return
                if cache.writable():
                    command = [
                        sys.executable,
                        "-m",
                        "adswitch",
                        "compile",
                        "--serving-only",
                        f"--policy={spec}",
                    ]
                    await asyncio.to_thread(subprocess.run, command, capture_output=True)
                await self.aside(lambda: warm_up(spec, attributes))
                self._compiled.add(kind)

    async def decide_in_each(self, jobs: Sequence[Decide]) -> list[Any]:
        """Each job's replies or refusal. They go a few at a time, so that others get their turns."""
        found: list[Any] = []
        for start in range(0, len(jobs), AT_A_TIME):
            submitted = map(self.batcher.submit, jobs[start : start + AT_A_TIME])
            found += await asyncio.gather(*submitted, return_exceptions=True)
            for error in found[start:]:
                if isinstance(error, Refusal) and error.status == 503:
                    raise error
        return found

    def reason(self, refusal: Refusal) -> str:
        if not isinstance(refusal, Unavailable):
            return str(refusal)
        # The cause names hosts and files, so it goes to the log and not to the public.
        if perf_counter() >= self._quiet_until:
            self._quiet_until = perf_counter() + 10
            log.error("Answering 503: %s", refusal)
        return "the database is unavailable or full; retry, with the same request_id for a decision"

    async def refresh(self) -> list[str]:
        """Read the list of experiments again. Returns those with decisions to settle or prune."""
        async with self._refreshing:
            return await asyncio.to_thread(self._refresh)

    def _refresh(self) -> list[str]:
        with self.ledger.database.read() as transaction:
            rows = transaction.run(
                "SELECT name, origins, due FROM adswitch_experiments"
                " JOIN adswitch_settings ON experiment = id ORDER BY name"
            )
        self.origins = {name: _parsed(origins) for name, origins, _ in rows}
        self.all_origins = list({*origins for origins in self.origins.values()})
        now = self.ledger.clock()
        return [name for name, _, due in rows if due <= now]

    async def keep_up(self) -> None:
        """Settle and prune where no traffic does it in passing. Runs until cancelled."""
        trouble = None
        while True:
            try:
                due = await self.refresh()
                for error in await self.decide_in_each([Decide(name, ()) for name in due]):
                    if isinstance(error, Exception) and not isinstance(error, Refusal):
                        raise error
                await self._renew_large_experiments()
                trouble = None
                # Work that is left over goes on at once; new work gathers first.
                await asyncio.sleep(0.01 if due else UPKEEP_SECONDS)
            except Exception as error:
                if str(error) != trouble:
                    log.error("Upkeep is held up: %s", error, exc_info=not isinstance(error, ValueError))
                trouble = str(error)
                await asyncio.sleep(UPKEEP_SECONDS)

    def close(self) -> None:
        self.batcher.close()
        self._aside.shutdown(cancel_futures=True)
