"""Group the requests that arrive during one transaction into the next, so that they share a commit."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from time import perf_counter
from typing import Any

from adswitch.service.ledger.database import Unavailable
from adswitch.service.ledger.ledger import Job, Ledger
from adswitch.service.refusal import Refusal
from adswitch.service.web.metrics import Metrics

MOST_IN_TRANSACTION = 5000
MOST_WAITING = 100_000
PATIENCE_SECONDS = 8.0
GATHERING_SECONDS = 0.004
TURNS_FOR_A_REQUEST = 4  # of the event loop, from a reply until its caller's next request is queued


class Batcher:
    """All use of the ledger goes through here, onto one thread."""

    def __init__(self, ledger: Ledger, metrics: Metrics) -> None:
        self._ledger, self._metrics = ledger, metrics
        self._thread = ThreadPoolExecutor(1, "ledger")
        self._queue: deque[tuple[Job, asyncio.Future[Any]]] = deque()
        self._waiting = self.jobs = 0
        self._draining: asyncio.Task[None] | None = None

    def submit(self, job: Job) -> asyncio.Future[Any]:
        """The job's replies, once they are on disk."""
        if self._waiting >= MOST_WAITING:
            raise Refusal(503, f"{MOST_WAITING} decisions and rewards are waiting already; retry shortly")
        loop = asyncio.get_running_loop()
        future = loop.create_future()
        self._queue.append((job, future))
        self._waiting += len(job.items)
        if self._draining is None:
            self._draining = loop.create_task(self._drain())
        return future

    async def alone[Result](
        self, work: Callable[..., Result], *arguments: Any, patience: float = 60
    ) -> Result:
        """Run a method of the ledger between two batches."""
        try:
            async with asyncio.timeout(patience):
                return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)
        except TimeoutError:
            raise Unavailable(self._ledger.database.name, f"no answer in {patience:g} seconds") from None

    async def _drain(self) -> None:
        try:
            while self._queue:
                await self._run(batch := self._take(MOST_IN_TRANSACTION))
                if len(batch) > 1:
                    await self._gather()
        finally:
            self._draining = None

    async def _gather(self) -> None:
        """Let the replies go out and the next requests come in, as two busy threads slow each other."""
        deadline, quiet = perf_counter() + GATHERING_SECONDS, 0
        while (
            quiet < TURNS_FOR_A_REQUEST and self._waiting < MOST_IN_TRANSACTION and perf_counter() < deadline
        ):
            waiting = len(self._queue)
            await asyncio.sleep(0)
            quiet = quiet + 1 if len(self._queue) == waiting else 0

    def _take(self, most: float) -> list[tuple[Job, asyncio.Future[Any]]]:
        batch, size = [], 0
        while self._queue and size < most:
            batch.append(self._queue.popleft())
            size += len(batch[-1][0].items)
        self._waiting -= size
        self.jobs += size
        return batch

    async def _run(self, batch: list[tuple[Job, asyncio.Future[Any]]]) -> None:
        jobs, started = [job for job, _ in batch], perf_counter()
        try:
            results = await self.alone(self._ledger.apply, jobs, patience=PATIENCE_SECONDS)
            self._metrics.count_transaction(jobs, results, perf_counter() - started)
        except Unavailable as error:
            # Those behind would only wait for the same answer.
            batch += self._take(float("inf"))
            results = [Unavailable(self._ledger.database.name, error.cause) for _ in batch]
        except Exception as error:
            if len(batch) > 1:
                # Nothing was committed. One damaged experiment must not take the others with it.
                for entry in batch:
                    await self._run([entry])
                return
            results = [error]
        for (_, future), result in zip(batch, results, strict=True):
            if future.cancelled():
                continue
            if isinstance(result, Exception):
                future.set_exception(result)
            else:
                future.set_result(result)

    def close(self) -> None:
        self._thread.shutdown()
