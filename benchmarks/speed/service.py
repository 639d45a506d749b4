"""Durable decisions over HTTP, from wrk on loopback, with tracker and 10 arms."""

import itertools
import subprocess
import sys
import tempfile
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import NamedTuple

import httpx
import psutil

from adswitch.client import Client
from benchmarks.speed.timing import row
from tests.service import postgres
from tests.service.servers import CLIENT, Process, wait_for

HEADLINES = r"^Decisions(, 64 connections| in batches of 1,000, S| from one)"
ARMS = [f"arm {number}" for number in range(10)]
REFERENCE = "FastAPI, one SQLite commit a request"
BATCH = 1000
WITH_ATTRIBUTES = "Decisions with five attributes"
# With a short window every decision is also learned during the run, as on a server that has been up for long.
STEADY = {"reward_window_seconds": 0.5}


class Run(NamedTuple):
    microseconds: float  # for one decision
    p99_ms: float


def load(url, seconds, *, connections=64, batch=0, visitors=False, attributes=None):
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout", "20s"]
    command += ["-H", f"Authorization: Bearer {CLIENT}", "-s", Path(__file__).with_suffix(".lua")]
    command += [
        url + "/batch" * bool(batch),
        "--",
        str(batch),
        "contexts" if attributes else "visitors" if visitors else "-",
        uuid.uuid4().hex,
    ]
    requests, duration, p99, failed = map(int, subprocess.check_output(command).split()[-4:])
    if failed:
        raise RuntimeError(f"{failed} requests to {url} failed")
    return Run(duration / (requests * (batch or 1)), p99 / 1000)


def typical(runs):
    return Run(*map(median, zip(*runs, strict=True)))


def experiment(server, arms=ARMS, **settings):
    name = uuid.uuid4().hex
    server.put(arms, name, **settings)
    return name, f"{server.url}/v1/experiments/{name}/decisions"


def on_new_experiment(server, seconds, arms=ARMS, rewards="click", **options):
    name, url = experiment(server, arms, rewards=rewards, attributes=options.get("attributes"), **STEADY)
    run = load(url, seconds, **options)
    server.admin.delete(f"/v1/experiments/{name}").raise_for_status()
    return run


@contextmanager
def reference(folder):
    port = postgres.free_port()
    command = [
        sys.executable,
        "-m",
        "uvicorn",
        "service_reference:create_app",
        "--app-dir",
        Path(__file__).parent,
    ]
    command += ["--factory", "--port", str(port), "--no-access-log", "--log-level", "warning"]
    url = f"http://127.0.0.1:{port}/decisions"

    def answers():
        with suppress(httpx.TransportError):
            return httpx.post(url, trust_env=False)

    with subprocess.Popen(command, cwd=folder) as process:
        try:
            wait_for(answers)
            yield url
        finally:
            process.terminate()


def against_the_reference(server, reference_url, seconds, rounds):
    batches = {"connections": 8, "batch": BATCH}
    cases = {
        "Decisions, 64 connections": ({}, 1 / 4),
        "Decisions, each with a new visitor": ({"visitors": True}, 1 / 1.5),
        "Decisions in batches of 1,000": (batches, 1 / 20),
        "Decisions in batches, each with a new visitor": (batches | {"visitors": True}, None),
        "Decisions among 1,000 arms": ({"arms": [f"arm {number}" for number in range(1000)]}, None),
        "Decisions for revenue": ({"rewards": "amount"}, 1 / 3),
        WITH_ATTRIBUTES: ({"attributes": ["device", "returning", "country", "source", "basket"]}, None),
    }
    theirs, ours = [], {work: [] for work in cases}
    for _ in range(rounds):  # In turns, so that a slow spell of the disk meets both sides.
        theirs.append(load(reference_url, seconds))
        for work, (options, _) in cases.items():
            ours[work].append(on_new_experiment(server, seconds, **options))
    cost, p99 = typical(theirs)
    for work, (_, limit) in cases.items():
        yield row(
            f"{work}, SQLite", typical(ours[work]).microseconds, REFERENCE, cost, "µs a decision", limit
        )
    plain, informed = (typical(ours[work]).microseconds for work in (next(iter(cases)), WITH_ATTRIBUTES))
    yield row(f"{WITH_ATTRIBUTES}, SQLite", informed, "without them", plain, "µs a decision", 1 / 0.7)
    yield row(
        "p99 at 64 connections, SQLite", typical(ours[next(iter(cases))]).p99_ms, REFERENCE, p99, "ms", 1
    )


def through_the_client(server, reference_url, rounds):
    """One caller, who waits for each answer."""
    name, _ = experiment(server)

    def costs(client, size, calls):
        started = perf_counter()
        batches = [client.decide_many(name, [{}] * size, default="") for _ in range(calls)]
        decided = perf_counter()
        statuses = {status for batch in batches for status in client.reward_many((each, 1) for each in batch)}
        if statuses != {"accepted"}:
            raise RuntimeError(f"the client's rewards were {statuses}")
        return [1e6 * seconds / (size * calls) for seconds in (decided - started, perf_counter() - decided)]

    with closing(Client(server.url, CLIENT, timeout=20)) as client:
        turns = [
            [
                load(reference_url, 1, connections=1).microseconds,
                *costs(client, 1, 600),
                *costs(client, BATCH, 5),
            ]
            for _ in range(2 * rounds + 1)
        ]
    theirs, *ours = map(median, zip(*turns, strict=True))
    works = {"Decisions": 2.5, "Rewards": None, "Decisions in batches": None, "Rewards in batches": None}
    for (work, limit), cost in zip(works.items(), ours, strict=True):
        yield row(
            f"{work} from one Python client, SQLite",
            cost,
            f"{REFERENCE}, one connection",
            theirs,
            "µs each",
            limit,
        )


def during_other_work(folder, seconds):
    """One experiment's p99 at 8 connections, while another caller keeps at some heavy work."""
    empty_cache, many = {"NUMBA_CACHE_DIR": f"{folder}/cache"}, [f"arm {number}" for number in range(1000)]
    with closing(Process(f"{folder}/busy.db", settings=empty_cache)) as server, ThreadPoolExecutor(1) as pool:
        _, url = experiment(server)
        for _ in range(990):
            experiment(server, "AB")
        large, _ = experiment(server, many)
        for _ in range(100):
            server.reward_many(server.decide_many(BATCH, large)[::20], 1)
        policies = itertools.cycle(["ucb", "successive-elimination", "explore-then-exploit", "naive"])

        def grow():
            name, _ = experiment(server, many[:100])
            server.decide(name), server.put(many, name), server.admin.delete(f"/v1/experiments/{name}")

        stalls = {
            "a policy compiles": lambda: server.admin.put(
                "/v1/experiments/new", json={"arms": ["A", "B"], "policy": next(policies), "horizon": 1000}
            ),
            "an experiment grows from 100 to 1,000 arms": grow,
            "bulk OFREP reads 1,000 experiments": lambda: server.client.post("/ofrep/v1/evaluate/flags"),
            "1,000 arms' results are read": lambda: server.get(large),
            "1,000 arms are served": lambda: server.decide_many(50, large),
        }
        usual = typical([load(url, seconds, connections=8) for _ in range(3)]).p99_ms
        for stall, work in stalls.items():
            run = pool.submit(load, url, 2 * seconds, connections=8)
            while not run.done():
                work()
            yield row(f"p99 while {stall}", run.result().p99_ms, "with nothing else to do", usual, "ms", 3)


def as_the_ledger_grows(folder, sizes, rounds):
    """With the default settings, so that every decision is still open and every visitor still sticky."""
    with ExitStack() as stack:
        servers = [stack.enter_context(closing(Process(f"{folder}/{size}.db"))) for size in sizes]
        urls = []
        for server, size in zip(servers, sizes, strict=True):
            name, url = experiment(server)
            urls.append(url)
            for start in range(0, size, BATCH):
                server.decide_many([{"visitor": start + number} for number in range(BATCH)], name)
        turns = [[load(url, 1, visitors=True) for url in urls] for _ in range(rounds)]
        readings = [
            (*typical(runs), psutil.Process(server.process.pid).memory_info().rss / 1e6)
            for server, *runs in zip(servers, *turns, strict=True)
        ]
    labels = (("Time", "µs a decision", 1.3), ("p99", "ms", 1.5), ("Memory", "MB", 1.1))
    for (work, unit, limit), early, late in zip(labels, *readings, strict=True):
        yield row(f"{work} after {sizes[1]:,} decisions", late, f"after {sizes[0]:,}", early, unit, limit)


def on_postgres(servers, reference_url, seconds):
    """The costs of a transaction, a decision and a request, which bound an experiment's traffic."""
    first, cost, unit = servers[0], load(reference_url, seconds).microseconds, "µs a decision"
    for work, options in {
        "One decision a transaction": {"connections": 1},
        "Decisions, 64 connections": {},
        "Decisions in batches of 1,000": {"connections": 8, "batch": BATCH},
        "Decisions in batches, each with a new visitor": {"connections": 8, "batch": BATCH, "visitors": True},
    }.items():
        ours = on_new_experiment(first, seconds, **options).microseconds
        yield row(f"{work}, PostgreSQL", ours, REFERENCE, cost, unit)

    def together(names, **options):
        urls = [f"{s.url}/v1/experiments/{name}/decisions" for s, name in zip(servers, names, strict=True)]
        with ThreadPoolExecutor(2) as pool:
            runs = pool.map(lambda url: load(url, seconds, **options), urls)
            return 1 / sum(1 / run.microseconds for run in runs)

    for work, options in {
        "one decision a transaction": {"connections": 1},
        "batches of 1,000": {"connections": 4, "batch": BATCH},
    }.items():
        one, two, three = (experiment(first, **STEADY)[0] for _ in range(3))
        shared, apart = together([one, one], **options), together([two, three], **options)
        yield row(
            f"Two servers on one experiment, {work}, PostgreSQL", shared, "an experiment each", apart, unit
        )


def measure(quick):
    seconds, rounds = (1, 1) if quick else (2, 3)
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        reference_url = stack.enter_context(reference(folder))
        with closing(Process(f"{folder}/speed.db")) as server:
            figures = list(against_the_reference(server, reference_url, 1, 2 * rounds + 1))
            figures += through_the_client(server, reference_url, rounds)
        figures += during_other_work(folder, seconds)
        figures += as_the_ledger_grows(
            folder, (20_000, 200_000) if quick else (100_000, 1_000_000), rounds + 2
        )
        if postgres.programs() and not quick:
            location = stack.enter_context(closing(postgres.Cluster())).new_database()
            servers = [stack.enter_context(closing(Process(location))) for _ in range(2)]
            figures += on_postgres(servers, reference_url, seconds)
    return figures
