"""Real processes under load, killed without warning."""

import itertools
import random
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import httpx
import psutil
import pytest

from adswitch.service.ledger.database import Database
from adswitch.service.ledger.journal import COUNT_BITS
from adswitch.service.web import batcher
from tests.service.servers import Api, Process, Threaded, wait_for

ROUNDS = 20


class Load:
    """Callers who send every request again until it is answered, and note the answers."""

    def __init__(self, urls):
        self.urls, self.numbers = urls, itertools.count()
        self.decisions, self.rewarded, self.faults, self.retries = {}, [], [], 0
        self.stopping, self.turnstile = threading.Event(), threading.Lock()
        self.threads = [threading.Thread(target=self._call, args=(seed,), daemon=True) for seed in range(6)]
        for thread in self.threads:
            thread.start()

    def _call(self, seed):
        dice, apis = random.Random(seed), [Api(url) for url in self.urls]
        try:
            while not self.stopping.is_set():
                with self.turnstile:
                    numbers = [next(self.numbers) for _ in range(10 if seed % 2 else 1)]
                requests = [{"request_id": number} for number in numbers]
                if seed % 2:
                    path, body = "/v1/experiments/e/decisions/batch", {"requests": requests}
                    decisions = self._insist(apis, dice, path, body)[0]["decisions"]
                else:
                    decisions = [self._insist(apis, dice, "/v1/experiments/e/decisions", requests[0])[0]]
                self.decisions.update(zip(numbers, decisions, strict=True))
                reply, retried = self._insist(
                    apis, dice, f"/v1/decisions/{decisions[0]['id']}/reward", {"value": 1}
                )
                assert reply["status"] == "accepted" or (retried and reply["status"] == "duplicate")
                self.rewarded.append(decisions[0])
        except Exception as error:
            self.faults.append(error)

    def _insist(self, apis, dice, path, body):
        deadline = time.monotonic() + 90
        for attempt in itertools.count():
            try:
                response = dice.choice(apis).client.post(path, json=body)
                if response.status_code == 200:
                    return response.json(), attempt > 0
                assert response.status_code == 503, response.text
            except httpx.TransportError:
                pass
            assert time.monotonic() < deadline
            self.retries += 1
            time.sleep(0.05)
        return None

    def advance(self):
        goal = len(self.rewarded) + random.randrange(10, 30)
        wait_for(lambda: self.faults or len(self.rewarded) >= goal)
        assert not self.faults

    def finish_and_check(self, api):
        self.stopping.set()
        for thread in self.threads:
            thread.join()
        assert not self.faults
        assert self.retries, "the trouble never reached a caller"
        arms = api.get()["arms"]
        for name, arm in arms.items():
            assert arm["decisions"] == sum(decision["arm"] == name for decision in self.decisions.values())
            assert arm["reward"] == sum(decision["arm"] == name for decision in self.rewarded)
        with closing(Database(api.location)) as database, database.read() as transaction:
            stored = transaction.run(
                "SELECT count(*), sum(reward) FROM adswitch_decisions WHERE serial < ?", 2 << COUNT_BITS
            )
        assert stored == [(len(self.decisions), len(self.rewarded))]
        numbers = list(self.decisions)
        for start in range(0, len(numbers), 1000):
            part = numbers[start : start + 1000]
            assert api.decide_many([{"request_id": n} for n in part]) == [self.decisions[n] for n in part]
            assert set(api.reward_many(self.rewarded[start : start + 1000])) <= {"duplicate"}


@contextmanager
def load_on(*servers):
    servers[0].put()
    load = Load([server.url for server in servers])
    try:
        load.advance()
        yield load
        load.advance()
    finally:
        load.stopping.set()
    load.finish_and_check(servers[0])


def test_a_killed_server_on_sqlite(sqlite, closed_later):
    server = closed_later(Process(sqlite))
    with load_on(server) as load:
        for _ in range(ROUNDS):
            server.kill()
            server.start()
            load.advance()


def test_one_of_two_servers_killed_on_postgres(cluster, closed_later):
    location = cluster.new_database()
    servers = [closed_later(Process(location)) for _ in range(2)]
    with load_on(*servers) as load:
        for turn in range(ROUNDS):
            servers[turn % 2].kill()
            load.advance()
            with load.turnstile:  # The callers rest, to leave the start a core.
                servers[turn % 2].start()
            load.advance()


def test_postgres_crashes_under_two_servers(cluster, closed_later):
    location = cluster.new_database()
    servers = [closed_later(Process(location)) for _ in range(2)]
    with load_on(*servers) as load:
        for _ in range(ROUNDS):
            cluster.crash()
            try:
                for response in (
                    servers[0].client.get("/healthz"),
                    servers[1].client.post("/v1/experiments/e/decisions"),
                ):
                    assert (response.status_code, response.headers["retry-after"]) == (503, "1")
                    assert str(cluster.port) not in response.text
            finally:
                cluster.start()
            load.advance()


def limit_files(pid, size):
    """With a tiny size, writes fail in this process and its children as they do on a full disk."""
    parent = psutil.Process(pid)
    owner = {"user": parent.uids().real, "group": parent.gids().real}
    subprocess.run(["prlimit", f"--pid={pid}", f"--fsize={size}:"], check=True, **owner)
    # Children are listed only now, so that a new one is either listed or inherits the limit.
    for child in parent.children():
        subprocess.run(["prlimit", f"--pid={child.pid}", f"--fsize={size}:"], **owner)  # It may have ended.


@pytest.mark.skipif(not psutil.LINUX, reason="needs prlimit")
def test_a_full_disk_gives_503_and_loses_nothing(location, request, closed_later):
    server = closed_later(Process(location, stderr=subprocess.DEVNULL))
    server.put(), server.put(name="probe")
    decision = server.decide("probe")
    cluster = location.startswith("postgres") and request.getfixturevalue("cluster")
    with load_on(server) as load:
        limit_files(cluster.pid if cluster else server.process.pid, 1)
        try:
            for response in (
                server.client.post("/v1/experiments/probe/decisions"),
                server.client.post(f"/v1/decisions/{decision['id']}/reward", json={"value": 1}),
                server.admin.put("/v1/experiments/probe", json={"arms": ["Z", "Y"]}),
                server.client.get("/healthz"),
            ):
                assert response.status_code == 503, (response.url, response.text)
            wait_for(lambda: load.retries)
        finally:
            if cluster:  # PostgreSQL stops when it cannot write its log.
                cluster.crash(check=False)
                cluster.start()
            else:
                limit_files(server.process.pid, "unlimited")
    assert (server.total(name="probe"), server.reward(decision)) == (1, "accepted")


def test_a_database_that_hangs_gives_503(sqlite, closed_later, monkeypatch):
    monkeypatch.setattr(batcher, "PATIENCE_SECONDS", 0.3)
    server = closed_later(Threaded(sqlite))
    server.put()
    with closing(Database(sqlite)) as rival, rival.write():
        assert server.client.post("/v1/experiments/e/decisions", json={"request_id": "r"}).status_code == 503
    monkeypatch.undo()
    server.decide(request_id="r")
    assert server.total() == 1


def test_sigterm_answers_what_is_under_way(sqlite, closed_later):
    server = closed_later(Process(sqlite))
    server.put()
    with ThreadPoolExecutor(1) as pool, closing(Database(sqlite)) as rival:
        with rival.write():
            waiting = pool.submit(server.decide, request_id="r")
            time.sleep(1)
            server.process.send_signal(signal.SIGTERM)
            time.sleep(0.3)
        decision = waiting.result()
    server.process.communicate()
    assert server.process.returncode == 0
    assert closed_later(Threaded(sqlite)).decide(request_id="r") == decision
