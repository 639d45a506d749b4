"""Uvicorn's connections, with timeouts while a request comes in, and one write for a reply."""

import asyncio
from typing import Any, cast

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

STALL_SECONDS = 10.0  # A connection is closed once it has stalled for between one and two of these.


class _Gathering:
    """A transport that sends a reply's head with its body. Each write costs a sixth of a decision."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport, self._head, self.is_closing = transport, b"", transport.is_closing

    def write(self, part: bytes) -> None:
        if not self._head and part.startswith(b"HTTP/1.1 200"):
            self._head = part
        else:
            part, self._head = self._head + part, b""
            self._transport.write(part)

    def flush(self) -> None:
        if self._head and not self.is_closing():
            self.write(b"")

    def close(self) -> None:
        self.flush()
        self._transport.close()


class TimedProtocol(HttpToolsProtocol):
    """Closes a connection that sends nothing, or half a request. Uvicorn times only a pause after replies."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._gathering = _Gathering(transport)
        self.transport = cast(asyncio.Transport, self._gathering)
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

    def on_response_complete(self) -> None:
        self._gathering.flush()  # A reply to HEAD has no body.
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def shutdown(self) -> None:
        self.transport.close() if self._awaits_the_caller() else super().shutdown()
