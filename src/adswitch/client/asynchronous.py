"""The client for asyncio."""

import asyncio
import ssl
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, cast

from adswitch.client import calls, wire
from adswitch.client.calls import CallerId, Decision

type Connection = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class AsyncClient:
    """`Client`, with methods to await. No request takes longer than `timeout` seconds."""

    def __init__(self, url: str, key: str, *, timeout: float = 0.5) -> None:
        self._address, self.timeout = wire.Address(url, key), timeout
        self._loop: asyncio.AbstractEventLoop | None = None
        self._idle: list[Connection] = []

    async def decide(
        self,
        experiment: str,
        *,
        default: str,
        visitor: CallerId | None = None,
        request_id: CallerId | None = None,
        among: Sequence[str] | None = None,
        preview: bool = False,
        context: Mapping[str, Any] | None = None,
    ) -> Decision:
        """The arm to show, or `default` if the service is slow, down or refuses."""
        request = {
            "visitor": visitor,
            "request_id": request_id,
            "among": among,
            "preview": preview,
            "context": context,
        }
        return (await self._run(calls.decide(experiment, [request], default)))[0]

    async def decide_many(self, experiment: str, requests: calls.Requests, *, default: str) -> list[Decision]:
        """Each request holds any of the keywords of `decide`."""
        return await self._run(calls.decide(experiment, requests, default))

    async def reward(
        self, decision: Decision | str | None, value: float = 1.0, *, event_id: CallerId | None = None
    ) -> str:
        """The status of the reward, "skipped" if there is no id, or "failed", after which a retry is safe."""
        return (await self._run(calls.reward([(decision, value)], event_id)))[0]

    async def reward_many(self, rewards: calls.Rewards) -> list[str]:
        return await self._run(calls.reward(rewards))

    async def reward_visitor(
        self, experiment: str, visitor: CallerId, value: float = 1.0, *, event_id: CallerId | None = None
    ) -> str:
        """Reward the latest decision of a visitor. With the same `event_id`, a retry counts once."""
        return (await self._run(calls.reward_visitor(experiment, visitor, value, event_id)))[0]

    async def _run[Result](self, call: calls.Call[Result]) -> Result:
        try:
            request = next(call)
            while True:
                request = call.send(await self._post(self._address.request(*request)))
        except StopIteration as done:
            return cast(Result, done.value)

    async def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].close()

    async def _post(self, request: bytes) -> wire.Reply | Exception:
        address = self._address
        if self._loop is not (loop := asyncio.get_running_loop()):  # A connection belongs to one loop.
            self._loop, self._idle = loop, []
        try:
            async with asyncio.timeout(self.timeout):
                # None may be kept, or the server may have closed it since.
                with suppress(IndexError, ConnectionError, ssl.SSLError):
                    return await self._exchange(self._idle.pop(), request)
                tls = wire.tls() if address.secure else None
                return await self._exchange(
                    await asyncio.open_connection(address.host, address.port, ssl=tls), request
                )
        except TimeoutError:
            return TimeoutError(f"no reply in {self.timeout:g} seconds")
        except (OSError, ValueError) as error:
            return error

    async def _exchange(self, connection: Connection, request: bytes) -> wire.Reply:
        (reader, writer), received, reply = connection, b"", None
        try:
            writer.write(request)
            while not reply:
                received += (part := await reader.read(1 << 16))
                reply = wire.parse(received, closed=not part)
            return reply
        finally:
            self._idle.append(connection) if reply and reply.reusable else writer.close()
