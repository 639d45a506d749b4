"""The service as a process of its own, or on a thread with a clock that the test moves."""

import json
import os
import subprocess
import sys
import threading
import time

import httpx

from adswitch.service.web import server

ADMIN, CLIENT, PAGE = "admin-key", "client-key", "page-key"


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


class Api:
    """Short forms of the usual calls, on the experiment `e` unless `name` says otherwise."""

    def __init__(self, url):
        self.url = url
        self.admin, self.client, self.page = (
            httpx.Client(
                base_url=url,
                headers={"Authorization": f"Bearer {key}"},
                timeout=90,
                verify=False,
                trust_env=False,
            )
            for key in (ADMIN, CLIENT, PAGE)
        )

    def put(self, arms="ABC", name="e", **settings):
        return ok(self.admin.put(f"/v1/experiments/{name}", json={"arms": list(arms), **settings}))

    def get(self, name="e"):
        return ok(self.admin.get(f"/v1/experiments/{name}"))

    def counts(self, field="decisions", name="e"):
        return {arm: values[field] for arm, values in self.get(name)["arms"].items()}

    def total(self, field="decisions", name="e"):
        return sum(self.counts(field, name).values())

    def decide(self, name="e", **request):
        return ok(self.client.post(f"/v1/experiments/{name}/decisions", json=request))

    def decide_many(self, requests, name="e"):
        requests = [{}] * requests if isinstance(requests, int) else requests
        path = f"/v1/experiments/{name}/decisions/batch"
        return ok(self.client.post(path, json={"requests": requests}))["decisions"]

    def reward(self, decision, value=1):
        return ok(self.client.post(f"/v1/decisions/{decision['id']}/reward", json={"value": value}))["status"]

    def reward_many(self, decisions, value=1):
        rewards = [{"id": decision["id"], "value": value} for decision in decisions]
        return ok(self.client.post("/v1/rewards", json={"rewards": rewards}))["statuses"]

    def close(self):
        self.admin.close()
        self.client.close()
        self.page.close()


class Clock:
    def __init__(self):
        self.now = 1_800_000_000.0

    def __call__(self):
        return self.now


class Threaded(Api):
    def __init__(self, location, clock=None, sample=None):
        listener, url = server.listen("127.0.0.1", 0)
        super().__init__(url)
        self.location = location
        self.ledger, _ = server.open_ledger(location, ADMIN, CLIENT, PAGE)
        self.clock = self.ledger.clock = clock or Clock()
        self._server = server.prepare(self.ledger, sample)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        wait_for(lambda: self._server.started)

    def traffic(self, rates, steps, random, *, size=500, seconds=1, name="e"):
        """Visitors who click at `rates`, a step after their decision. Returns the last step's decisions."""
        for _ in range(steps):
            decisions = self.decide_many(size, name)
            self.clock.now += seconds
            self.reward_many([each for each in decisions if random.random() < rates[each["arm"]]])
        return decisions

    def rows(self, table):
        with self.ledger.database.read() as transaction:
            return transaction.run(f"SELECT * FROM adswitch_{table}")

    def close(self):
        super().close()
        self._server.should_exit = True
        self._thread.join()
        self.ledger.database.close()


class Process(Api):
    """`adswitch serve`. `announced` is what it printed."""

    def __init__(self, location, port=0, keys=True, words=(), settings=None, wrapper=(), **options):
        self.location, self.port, self._options = location, port, options
        self._environment = {name: value for name, value in os.environ.items() if "ADSWITCH_" not in name}
        self._environment |= settings or {}
        self._command = [*wrapper, sys.executable, "-m", "adswitch", "serve", "--json", *words]
        if keys:
            self._environment |= {
                "ADSWITCH_ADMIN_KEY": ADMIN,
                "ADSWITCH_CLIENT_KEY": CLIENT,
                "ADSWITCH_PAGE_KEY": PAGE,
            }
        self.start()
        super().__init__(self.announced["url"])

    def start(self):
        database = ["--database", self.location] if self.location else []
        command = [*self._command, *database, "--port", str(self.port)]
        self.process = subprocess.Popen(
            command, env=self._environment, stdout=subprocess.PIPE, **self._options
        )
        lines = []
        while (line := self.process.stdout.readline()) not in (b"}\n", b""):
            lines.append(line)
        self.announced = json.loads(b"".join([*lines, line]))
        self.port = int(self.announced["url"].rpartition(":")[2])

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def close(self):
        super().close()
        if self.process.returncode is None:
            self.kill()
