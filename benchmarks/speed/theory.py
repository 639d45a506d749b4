"""Identification, K-arm AdSwitch and the planner."""

import numpy as np

import adswitch
from adswitch.simulation.identification import identify
from benchmarks.peers import ask
from benchmarks.speed.commands import seconds
from benchmarks.speed.python_calls import microseconds, ours
from benchmarks.speed.simulation import ARMS, UNIT, cost, pymab_cost
from benchmarks.speed.timing import fastest, row

HEADLINES = r"track-and-stop, 4 arms"
PROBLEMS = ([0.6, 0.4], [0.5, 0.45, 0.43, 0.4], [0.05, 0.03, 0.02], [0.5, *[0.3] * 19])
COMMANDS = ("plan --base-rate 1% --difference 0.2% --daily-traffic 500", "identify 0.5 0.45 0.4")


def pull_cost(name, arms):
    def search():
        return identify(
            np.linspace(0.1, 0.9, arms), f"{name}:epsilon=0.1", 2000 // arms, workers=1, budget=10**5
        )

    return 1e9 * fastest(search, repeats=2) / search().pulls.sum()


def search_cost(means):
    return fastest(lambda: identify(means, runs=50, workers=1), repeats=2) / 50


def identification(quick):
    for arms in [10] if quick else ARMS:
        peer = "pymab MedianElimination", pymab_cost("median-elimination", arms)
        stepped = "pymab MedianElimination", microseconds("pymab_calls", "median-elimination", arms, 5000)
        for name in ("naive", "median-elimination"):
            yield row(f"`identify`, {name}, {arms:,} arms", pull_cost(name, arms), *peer, "ns a pull", 0.1)
            step = microseconds(ours, name, arms, 20_000)
            yield row(f"{name} from Python, {arms:,} arms", step, *stepped, "µs", 0.1)
    for means in PROBLEMS[: 1 if quick else None]:
        work = f"`identify`, track-and-stop, {len(means)} arms at {means[0]}, {means[1]}…"
        peer = "pymab SuccessiveElimination", 1e3 * ask("pymab_search", means)
        yield row(work, 1e3 * search_cost(means), *peer, "ms an answer", 0.1)


def switching(quick):
    def rotating(horizon):
        means = [np.roll([0.8, 0.6, 0.5, 0.3, 0.2], turn) for turn in range(4)]
        return adswitch.Scenario(means, np.arange(4) * horizon // 4, horizon)

    def equal(arms):
        return lambda horizon: adswitch.Scenario([0.5] * arms, horizon=horizon)

    problems = {"5 arms, 3 changes": rotating} | {f"{arms:,} equal arms": equal(arms) for arms in ARMS}
    for label, scenario in list(problems.items())[: 2 if quick else None]:
        long, short = cost("adswitch-k", scenario(10**7)), cost("adswitch-k", scenario(10**5), runs=30)
        yield row(f"adswitch-k, {label}, T = 1e7", long, "T = 1e5", short, UNIT, 2)


def measure(quick):
    rows = [*identification(quick), *switching(quick)]
    repeats = 2 if quick else 5
    numba = seconds(["-c", "import numba"], repeats)
    for command in COMMANDS:
        taken = seconds(["-m", "adswitch", *command.split()], repeats)
        rows.append(row(f"`{command}`", taken, "`import numba`", numba, "s"))
    return rows
