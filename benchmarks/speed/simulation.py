"""Simulation."""

import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

import adswitch
from benchmarks.figures import table
from benchmarks.peers import PYMAB, ask
from benchmarks.speed.timing import fastest, row

HEADLINES = r"^(ucb|tracker), 10 arms$"
ARMS = (2, 10, 100, 1000)
SHORT, LONG = 20_000, 2_000_000
UNIT = "ns a round"


def means(arms):
    return np.linspace(0.1, 0.9, arms)


def cost(name, scenario, runs=1, workers=1):
    seconds = fastest(lambda: adswitch.simulate(scenario, name, runs, workers=workers), repeats=2)
    return 1e9 * seconds / scenario.horizon / runs


@cache
def ours(name, arms, horizon):
    """On evenly spread means, in enough runs to outweigh the cost of a call."""
    return cost(name, adswitch.Scenario(means(arms), horizon=horizon), max(1, 4_000_000 // (horizon * arms)))


@cache
def pymab_cost(name, arms):
    horizon = SHORT if arms < 1000 else SHORT // 4
    return 1e9 * ask("pymab_simulation", name, means(arms), horizon) / horizon


def c_costs(rounds):
    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(__file__).with_name("plain_loops.c"), Path(folder, "plain_loops")
        subprocess.run(["gcc", "-O3", "-march=native", source, "-o", program, "-lm"], check=True)
        return {
            name: min(
                float(subprocess.check_output([program, name, "10", str(rounds)]).split()[0])
                for _ in range(3)
            )
            for name in ("ucb", "thompson")
        }


def peak_megabytes():
    script = """
import adswitch, pathlib, re
adswitch.simulate(adswitch.Scenario([0.7, 0.3], horizon=20_000), ["ucb", "adswitch", "tracker"], runs=1000)
print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""
    return int(subprocess.check_output([sys.executable, "-c", script])) / 1000


def measure(quick):
    c = c_costs(LONG)
    rows = [row(f"{name}, 10 arms", ours(name, 10, LONG), "plain C", c[name], UNIT, 2) for name in c]
    swapping = adswitch.Scenario([[0.7, 0.3], [0.3, 0.7]] * 2, np.arange(4) * LONG // 4, LONG)
    for label, scenario in (("swapping", swapping), ("equal", adswitch.Scenario([0.5, 0.5], horizon=LONG))):
        rows.append(
            row(f"adswitch, {label} arms", cost("adswitch", scenario), "plain C ucb", c["ucb"], UNIT, 3)
        )
    for name, peer in PYMAB.items():
        ratios = {
            arms: ours(name, arms, SHORT) / pymab_cost(name, arms) for arms in ([10] if quick else ARMS)
        }
        for arms in sorted({10, max(ratios, key=ratios.get)}):
            costs = ours(name, arms, SHORT), f"pymab {peer}", pymab_cost(name, arms)
            rows.append(row(f"{name}, {arms:,} arms", *costs, UNIT, 0.2 if name == "glr-klucb" else 0.1))
    for name, horizon, runs in (("tracker", 200_000, 100), ("ucb", LONG, 40), ("ucb", SHORT, 4000)):
        scenario = adswitch.Scenario(means(10), horizon=horizon)
        # In turns, since a shared machine gives both cores at once only now and then.
        two, one = np.min(
            [[cost(name, scenario, runs, workers) for workers in (2, 1)] for _ in range(3)], axis=0
        )
        rows.append(
            row(f"{name}, {runs:,} runs of {horizon:,}, two workers", two, "one worker", one, UNIT, 1 / 1.8)
        )
    return [*rows, row("1,000 runs of 20,000 rounds", peak_megabytes(), "the allowance", 500, "MB", 1)]


def overview(quick):
    sizes = (
        [(10, SHORT)]
        if quick
        else [(arms, horizon) for arms in ARMS for horizon in (SHORT, LONG // (1 + 9 * (arms > 100)))]
    )
    rows = [
        [name, *(f"{ours(name, *size):,.0f}" if name != "adswitch" or size[0] == 2 else "" for size in sizes)]
        for name in adswitch.policy_names()
    ]
    header = ["Policy", *(f"{arms:,} × {horizon:.0e}".replace("e+0", "e") for arms, horizon in sizes)]
    return "Every policy, in ns a round, by arms × horizon:\n\n" + table(header, rows)
