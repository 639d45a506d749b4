"""The client for programs that use threads, or none."""

import os
import socket
import ssl
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from time import monotonic
from typing import Any, cast

from adswitch.client import calls, wire
from adswitch.client.calls import CallerId, Decision


class Client:
    """Safe to share between threads. No request takes longer than `timeout` seconds."""

    def __init__(self, url: str, key: str, *, timeout: float = 0.5) -> None:
        self._address, self.timeout = wire.Address(url, key), timeout
        # By process, since a forked worker must not use its parent's sockets.
        self._idle: dict[int, list[socket.socket]] = {}

    def decide(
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
        return (self._run(calls.decide(experiment, [request], default)))[0]

    def decide_many(self, experiment: str, requests: calls.Requests, *, default: str) -> list[Decision]:
        """Each request holds any of the keywords of `decide`."""
        return self._run(calls.decide(experiment, requests, default))

    def reward(
        self, decision: Decision | str | None, value: float = 1.0, *, event_id: CallerId | None = None
    ) -> str:
        """The status of the reward, "skipped" if there is no id, or "failed", after which a retry is safe."""
        return (self._run(calls.reward([(decision, value)], event_id)))[0]

    def reward_many(self, rewards: calls.Rewards) -> list[str]:
        return self._run(calls.reward(rewards))

    def reward_visitor(
        self, experiment: str, visitor: CallerId, value: float = 1.0, *, event_id: CallerId | None = None
    ) -> str:
        """Reward the latest decision of a visitor. With the same `event_id`, a retry counts once."""
        return (self._run(calls.reward_visitor(experiment, visitor, value, event_id)))[0]

    def _run[Result](self, call: calls.Call[Result]) -> Result:
        try:
            request = next(call)
            while True:
                request = call.send(self._post(self._address.request(*request)))
        except StopIteration as done:
            return cast(Result, done.value)

    def close(self) -> None:
        for connection in self._idle.pop(os.getpid(), []):
            connection.close()

    def _post(self, request: bytes) -> wire.Reply | Exception:
        deadline, idle = monotonic() + self.timeout, self._idle.setdefault(os.getpid(), [])
        try:
            # None may be kept, or the server may have closed it since.
            with suppress(IndexError, ConnectionError, ssl.SSLError):
                return _exchange(idle.pop(), request, deadline, idle)
            return _exchange(self._connect(deadline), request, deadline, idle)
        except TimeoutError:
            return TimeoutError(f"no reply in {self.timeout:g} seconds")
        except (OSError, ValueError) as error:
            return error

    def _connect(self, deadline: float) -> socket.socket:
        *others, last = _look_up(self._address.host, self._address.port, deadline)
        for *_, place in others:
            with suppress(OSError):
                return self._open(place, deadline)
        return self._open(last[-1], deadline)

    def _open(self, place: Any, deadline: float) -> socket.socket:
        connection = socket.create_connection(place[:2], _left(deadline))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.settimeout(_left(deadline))
        return (
            wire.tls().wrap_socket(connection, server_hostname=self._address.host)
            if self._address.secure
            else connection
        )


def _left(deadline: float) -> float:
    return max(deadline - monotonic(), 1e-6)


def _look_up(host: str, port: int, deadline: float) -> Sequence[Any]:
    """Looking up a name has no timeout of its own, so a new connection borrows a thread for that."""
    found: Future[Sequence[Any]] = Future()

    def look_up() -> None:
        try:
            found.set_result(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        except (OSError, ValueError) as error:
            found.set_exception(error)

    try:
        threading.Thread(target=look_up, daemon=True).start()
    except RuntimeError:  # Python is shutting down.
        look_up()
    return found.result(_left(deadline))


def _exchange(
    connection: socket.socket, request: bytes, deadline: float, idle: list[socket.socket]
) -> wire.Reply:
    received, reply = b"", None
    try:
        connection.settimeout(_left(deadline))
        connection.sendall(request)
        while not reply:
            if monotonic() > deadline:
                raise TimeoutError
            connection.settimeout(_left(deadline))
            received += (part := connection.recv(1 << 16))
            reply = wire.parse(received, closed=not part)
        return reply
    finally:
        idle.append(connection) if reply and reply.reusable else connection.close()
