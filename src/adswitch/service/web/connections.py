"""Close connections that send nothing, or half a request. Uvicorn times only the pause after a reply."""

import asyncio
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

STALL_SECONDS = 10.0  # A connection is closed once it has stalled for between one and two of these.


class TimedProtocol(HttpToolsProtocol):
    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._watch(stalled_at=self)

    def _watch(self, stalled_at: object) -> None:
        """`stalled_at` is the request that the connection was stuck at when it was last looked at."""
        if self._awaits_the_caller() and stalled_at is self.cycle:
            return self.transport.close()
        stalled_at = self.cycle if self._awaits_the_caller() else self
        self._timer: asyncio.TimerHandle = self.loop.call_later(STALL_SECONDS, self._watch, stalled_at)
        return None

    def _awaits_the_caller(self) -> bool:
        cycle = self.cycle
        return self.timeout_keep_alive_task is None and (
            not cycle or cycle.response_complete or cycle.more_body
        )

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def shutdown(self) -> None:
        self.transport.close() if self._awaits_the_caller() else super().shutdown()
