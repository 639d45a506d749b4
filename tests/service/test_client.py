import asyncio
import socket
import subprocess
import sys
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from adswitch.client import AsyncClient, Client, wire
from tests.service.postgres import free_port
from tests.service.servers import CLIENT, Process
from tests.service.sites import Network


@pytest.fixture
def client(web, closed_later):
    web.put([{"name": "A", "payload": [1]}, "B"])
    return closed_later(Client(web.url + "/", CLIENT, timeout=60))


def test_deciding_and_rewarding(web, client):
    visitor = uuid.uuid4()
    decision = client.decide("e", default="B", visitor=visitor, among={"A"})
    assert (decision.arm, decision.probability, decision.payload, decision.error) == ("A", 1, [1], None)
    assert client.decide("e", default="B", visitor=str(visitor)) == decision
    preview = client.decide("e", default="B", preview=True)
    rewards = [(preview, 1), (decision, True), (None, 1), (decision.id, 0.5), ("?", 1)]
    assert client.reward_many(rewards) == ["skipped", "accepted", "skipped", "duplicate", "unknown"]
    with pytest.raises(ValueError, match="between 0 and 1"):
        client.reward(decision, 2)
    assert (web.total(), web.total("reward")) == (1, 1)


def test_long_lists_and_threads(web, client):
    with ThreadPoolExecutor(4) as pool:
        lists = list(pool.map(lambda _: client.decide_many("e", [{}] * 1200, default="B"), range(4)))
    assert client.reward_many((each, 1) for part in lists for each in part) == ["accepted"] * 4800


def test_a_refusal_gives_the_default_and_the_reason(client, caplog):
    decision = client.decide("nope", default="B")
    assert (decision.arm, decision.id, client.reward(decision)) == ("B", None, "skipped")
    assert "no experiment named 'nope'" in decision.error
    assert decision.error in caplog.text


def test_down_then_restarted(sqlite, closed_later):
    port = free_port()
    client = closed_later(Client(f"http://127.0.0.1:{port}", CLIENT, timeout=60))
    assert (client.decide("e", default="Z").arm, client.reward("id")) == ("Z", "failed")
    server = closed_later(Process(sqlite, port))
    server.put()
    decision = client.decide("e", default="Z")
    server.kill()
    server.start()
    assert client.reward(decision) == "accepted"


def test_a_reply_that_trickles_cannot_hold_the_caller():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        answered = threading.Event()

        def trickle():
            with listener.accept()[0] as connection, suppress(OSError):
                connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n")
                while not answered.is_set():
                    connection.sendall(b" ")
                    time.sleep(0.02)

        threading.Thread(target=trickle, daemon=True).start()
        decision = Client(f"http://127.0.0.1:{listener.getsockname()[1]}", CLIENT, timeout=0.2).decide(
            "e", default="Z"
        )
        answered.set()
    assert (decision.arm, decision.error) == ("Z", "no reply in 0.2 seconds")


def test_the_client_needs_only_the_standard_library():
    code = (
        "import sys, adswitch; before = set(sys.modules); import adswitch.client;"
        "assert 'numpy' not in sys.modules;"
        "print(*{name.split('.')[0] for name in set(sys.modules) - before if name[0] != '_'}"
        " - sys.stdlib_module_names)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["adswitch"]


def test_the_asyncio_client(web, client, closed_later):
    frozen = closed_later(Network(web.url))
    frozen.open.clear()

    async def use(patient, hasty):
        decisions = await asyncio.gather(*(patient.decide("e", default="Z", visitor=n) for n in range(20)))
        statuses = [await patient.reward(decisions[0]), await patient.reward_visitor("e", 1)]
        await patient.close()
        return statuses, (await hasty.decide("e", default="Z")).error

    found = asyncio.run(
        use(AsyncClient(web.url, CLIENT, timeout=60), AsyncClient(frozen.url, CLIENT, timeout=0.1))
    )
    assert (found, web.total()) == ((["accepted"] * 2, "no reply in 0.1 seconds"), 20)


def test_calls_start_no_thread_and_work_where_none_can_start(web, client, monkeypatch):
    attempts = []

    class Refused:
        def __init__(self, **_):
            attempts.append(self)

        def start(self):
            raise RuntimeError("can't create new thread at interpreter shutdown")

    monkeypatch.setattr("adswitch.client.blocking.threading", type("threading", (), {"Thread": Refused}))
    assert [client.reward(client.decide("e", default="Z")) for _ in range(3)] == ["accepted"] * 3
    assert len(attempts) == 1


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Length: 5\r\n\r\n0\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\n2\r\n0\r\r\n3;x\r\n\n\r\n\r\n0\r\n\r\n",
    ],
)
def test_a_reply_is_whole_only_with_its_last_byte(rest):
    reply = b"HTTP/1.1 200 OK\r\n" + rest
    assert {wire.parse(reply[:length], closed=False) for length in range(len(reply))} == {None}
    assert wire.parse(reply, closed=False) == (200, b"0\r\n\r\n", True)
