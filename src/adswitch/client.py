"""Call the service from Python, with the standard library alone. Its trouble never reaches your page."""

import http.client
import json
import logging
import os
import ssl
import threading
import uuid
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlsplit

BATCH = 1000
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Decision:
    """`id` is None for a preview and for the default arm. With the default arm, `error` says why."""

    arm: str
    id: str | None = None
    probability: float | None = None
    payload: Any = None
    error: str | None = None


class Client:
    """Safe to share between threads. No request takes longer than `timeout` seconds."""

    def __init__(self, url: str, key: str, *, timeout: float = 0.5) -> None:
        self._url = urlsplit(url)
        if self._url.scheme not in ("http", "https") or not self._url.hostname:
            raise ValueError(f"the service's URL should look like http://127.0.0.1:8000, not {url!r}")
        self._headers = {"Authorization": f"Bearer {key.strip()}", "Content-Type": "application/json"}
        self.timeout = timeout
        # By process, since a forked worker must not use its parent's sockets.
        self._idle: dict[int, list[http.client.HTTPConnection]] = {}

    def decide(
        self,
        experiment: str,
        *,
        default: str,
        visitor: str | int | None = None,
        request_id: str | int | None = None,
        among: Sequence[str] | None = None,
        preview: bool = False,
    ) -> Decision:
        """The arm to show, or `default` if the service is slow, down or refuses."""
        request = {"visitor": visitor, "request_id": request_id, "among": among, "preview": preview}
        return self.decide_many(experiment, [request], default=default)[0]

    def decide_many(
        self, experiment: str, requests: Iterable[Mapping[str, Any]], *, default: str
    ) -> list[Decision]:
        """Each request holds any of `visitor`, `request_id`, `among` and `preview`."""
        # With a request id, sending a request again counts it once.
        items = [
            {**request, "request_id": uuid.uuid4().hex} if request.get("request_id") is None else request
            for request in requests
        ]
        path = f"/v1/experiments/{quote(experiment, safe='')}/decisions/batch"
        return [
            Decision(default, error=str(reply))
            if isinstance(reply, Exception)
            else Decision(reply["arm"], reply["id"], reply["probability"], reply["payload"])
            for reply in self._in_batches(path, "requests", items, "decisions")
        ]

    def reward(self, decision: Decision | str | None, value: float = 1.0) -> str:
        """Report a reward for a decision or its id.

        Returns the service's status, "skipped" if there is no id, or "failed", after which a retry is safe.
        """
        return self.reward_many([(decision, value)])[0]

    def reward_many(self, rewards: Iterable[tuple[Decision | str | None, float]]) -> list[str]:
        items = [
            {"id": decision.id if isinstance(decision, Decision) else decision, "value": _checked(value)}
            for decision, value in rewards
        ]
        statuses = iter(self._send_rewards([item for item in items if item["id"]]))
        return [next(statuses) if item["id"] else "skipped" for item in items]

    def reward_visitor(
        self, experiment: str, visitor: str | int, value: float = 1.0, *, event_id: str | int | None = None
    ) -> str:
        """Report a reward for a visitor's latest decision. With the same `event_id`, a retry counts once."""
        event_id = uuid.uuid4().hex if event_id is None else event_id
        item = {"experiment": experiment, "visitor": visitor, "value": _checked(value), "event_id": event_id}
        return self._send_rewards([item])[0]

    def _send_rewards(self, items: Sequence[object]) -> list[str]:
        replies = self._in_batches("/v1/rewards", "rewards", items, "statuses")
        return ["failed" if isinstance(reply, Exception) else reply for reply in replies]

    def close(self) -> None:
        for connection in self._idle.pop(os.getpid(), []):
            connection.close()

    def _in_batches(self, path: str, field: str, items: Sequence[object], answer: str) -> list[Any]:
        """One reply or exception per item. After a failure the rest is not tried."""
        replies: list[Any] = []
        for start in range(0, len(items), BATCH):
            body = json.dumps({field: items[start : start + BATCH]}, default=_plain).encode()
            try:
                replies += self._within_timeout(path, body)[answer]
            except (OSError, http.client.HTTPException, ValueError, LookupError, TypeError) as error:
                log.warning("adswitch at %s: %s", self._url.hostname, error)
                return replies + [error] * (len(items) - start)
        return replies

    def _within_timeout(self, path: str, body: bytes) -> Any:
        # A socket's timeout holds for each read alone, and not at all for looking up the host.
        outcome: Future[Any] = Future()

        def post() -> None:
            try:
                outcome.set_result(self._post(path, body))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=post, daemon=True).start()
        try:
            return outcome.result(self.timeout)
        except TimeoutError:
            raise TimeoutError(f"no reply in {self.timeout:g} seconds") from None

    def _post(self, path: str, body: bytes) -> Any:
        idle = self._idle.setdefault(os.getpid(), [])
        try:
            return self._exchange(idle.pop(), path, body)
        except (
            IndexError,
            ConnectionError,
            ssl.SSLError,
        ):  # None was kept, or the server has closed it since.
            kind = http.client.HTTPSConnection if self._url.scheme == "https" else http.client.HTTPConnection
            return self._exchange(kind(self._url.netloc, timeout=self.timeout), path, body)

    def _exchange(self, connection: http.client.HTTPConnection, path: str, body: bytes) -> Any:
        try:
            connection.request("POST", self._url.path.rstrip("/") + path, body, self._headers)
            response = connection.getresponse()
            content = response.read()
        except BaseException:
            connection.close()
            raise
        self._idle.setdefault(os.getpid(), []).append(connection)
        if response.status != 200:
            raise ValueError(f"status {response.status}: {content[:500].decode(errors='replace')}")
        return json.loads(content)


def _checked(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError(f"a reward must be a number between 0 and 1, not {value!r}")
    return float(value)


def _plain(value: object) -> object:
    """Let a set serve as `among`, and a UUID as an id."""
    return list(value) if isinstance(value, Iterable) else str(value)
