"""Set tracker's constants, or see what each mechanism is worth: python -m benchmarks.tuning [--switch-off]

Tuning prints the values to put in policies/tracker/constants.py. Both use the tuning seeds only.
"""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

import numpy as np

import adswitch
from adswitch.policies.tracker.constants import CONSTANTS, DEFAULTS
from adswitch.simulation.feedback import Feedback, LateFeedback
from adswitch.simulation.play import play
from adswitch.simulation.world import World
from adswitch.stats.random import Random
from benchmarks import sites
from benchmarks.families import FAMILIES, TUNING, a_thousand_changes, late_overtaking
from benchmarks.figures import table
from benchmarks.regret import DISCOUNTED, RIVAL, UNFORCED, geometric_mean

PROBLEMS = 1000  # in each row; with fewer, a rival's mean can be off by a tenth
# Each row's weight in the aim, its rival, and its limit beside that. Probing adds a few percent of regret.
ROWS = dict.fromkeys(FAMILIES, (1.0, RIVAL, 1.2)) | {
    "nothing changes": (1.5, "thompson", 1.22),
    "clicks, steady": (1.0, "thompson", 1.1),
    "all move together": (1.0, "thompson", 1.1),
    "a poor arm overtakes": (1.5, DISCOUNTED[1], 1.22),
    **dict.fromkeys(sites.LEVELS, (0.3, "thompson", 1.1)),
    "a thousand changes": (0.2, UNFORCED, 1.1),
    "late": (0.3, RIVAL, 1.0),
    "daily": (0.3, RIVAL, 1.0),
    "sends": (0.3, "thompson", 1.03),
    "late overtaking": (0.3, None, 1.7 * 3**0.5),  # With no rival, the limit is in √T.
}
OFF = {
    "fresh changes": {"fresh_changes": 0},
    "nudges": {"nudges": 0},
    "learning how often arms change": {"trust_in_changes": 0},
    "contagion": {"contagion": 0},
    "a lower prior beside a high leader": {"high_rate": 1},
    "the warm-up": {"warm_up": 1e-3},
    "weighing the two views": {"trust_in_evidence": 0, "restless_evidence": 0},
    "restlessness as a sign of it": {"restless_evidence": 0},
    "switching between the two views": {"shared_switching": 0},
    "patience in duels": {"duel_patience": 0},
    "doubt about the leader": {"leader_doubt": 0},
    "renewal by age": {"age_renewal": 1e-6},
    "renewal by the leader's changes": {"leader_renewal": 0},
    "caution with late rewards": {"lag_caution": 1e-9},
    "matching in large batches": {"batch_age": 1e9},
    "reviews on a surprise": {"review_surprise": 1e9},
}
SPREAD, STEP = 0.3, 0.02  # of the logarithms
SECONDS = 0.7  # of runs for each row in one step, times its weight


@cache
def _problem(row, number):
    rng = np.random.default_rng([TUNING, list(ROWS).index(row), number])
    if row == "sends":
        return sites.sends(rng)
    mixed = list(FAMILIES.values())[number % len(FAMILIES)]
    others = {"a thousand changes": a_thousand_changes, "late overtaking": late_overtaking}
    scenario = (FAMILIES | sites.LEVELS | others).get(row, mixed)(rng)
    lags = {"late": (1000, 1), "daily": (0, scenario.horizon // 50)}
    lag = lags.get(row, (sites.DELAY * (number % 2) * (row in sites.LEVELS), 1))
    return World(scenario, np.array([scenario.horizon])), scenario, lag


def regret(row, number, seed, spec="tracker"):
    """Of one run, over the square root of its length."""
    if row == "sends":
        return sites.regret_of_sends(spec, *_problem(row, number), np.random.default_rng([number, seed]))
    world, scenario, lag = _problem(row, number)
    world.restart(Random(seed, number))
    policy = adswitch.make(spec, len(scenario.arms), horizon=scenario.horizon, seed=seed * PROBLEMS + number)
    feedback = Feedback() if lag == (0, 1) else LateFeedback(*lag, scenario.horizon)
    play(world, policy, feedback, scenario.horizon, lambda rounds: None)
    return world.regret / np.sqrt(scenario.horizon)


def regrets(row, values=None, problems=PROBLEMS):
    """Tracker's with these constants, or else the rival's."""
    if not (values or ROWS[row][1]):
        return np.ones(problems)
    CONSTANTS.__setstate__(values or {})
    return np.array([regret(row, n, 0, "tracker" if values else ROWS[row][1]) for n in range(problems)])


def probe(logs, step, row):
    """Run problems with the constants moved one way and the opposite way: the slope, and the mean regret."""
    rng, slope, found = np.random.default_rng([step, list(ROWS).index(row)]), 0.0, []
    deadline = time.process_time() + SECONDS * ROWS[row][0]
    while time.process_time() < deadline:
        number, move = int(rng.integers(PROBLEMS)), SPREAD * rng.choice([-1, 1], len(logs))
        for sign in (1, -1):
            CONSTANTS.__setstate__(dict(zip(DEFAULTS, np.exp(logs + sign * move), strict=True)))
            found.append(regret(row, number, step + len(found) // 2))
        slope += (found[-2] - found[-1]) * move
    return slope / len(found), np.mean(found)


def tune(pool, rivals, minutes):
    """Follow the slope, and give more weight to a row for as long as it is past its limit."""
    names, logs = list(DEFAULTS), [np.log(list(DEFAULTS.values()))]
    base, limits = (np.array([row[at] for row in ROWS.values()]) for at in (0, 2))
    rival_means, pressure, means = rivals.mean(axis=1), np.zeros(len(ROWS)), None
    deadline = time.monotonic() + 60 * minutes
    while time.monotonic() < deadline:
        found = pool.map(partial(probe, logs[-1], time.time_ns() % 10**9), ROWS)
        slopes, latest = map(np.array, zip(*found, strict=True))
        means = latest if means is None else 0.85 * means + 0.15 * latest
        pressure = np.clip(pressure + np.log(means / rival_means / limits), 0, 2)
        slope = (base + pressure) / means @ slopes
        logs.append(logs[-1] - STEP * slope / np.sqrt(np.mean(slope**2)))
        if len(logs) % 10 == 0:
            print(" ".join(f"{ratio:.2f}" for ratio in means / rival_means), flush=True)
    for name, value in zip(names, np.exp(np.mean(logs[-len(logs) // 3 :], axis=0)), strict=True):
        print(f"    {name}: float = {float(f'{value:.2g}')}")


def switch_off(pool, problems):
    def means(change):
        values = DEFAULTS | change
        return np.array(list(pool.map(partial(regrets, values=values, problems=problems), ROWS))).mean(axis=1)

    whole, rows = means({}), []
    for name, change in OFF.items():
        ratios = means(change) / whole
        worst = f"{ratios.max() - 1:+.0%}, {list(ROWS)[ratios.argmax()]}"
        rows.append([name, f"{geometric_mean(ratios) - 1:+.1%}", worst])
    print(table(["Without", "Regret over all rows", "In the row that it helps most"], rows))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--switch-off", action="store_true", help="each mechanism in turn")
    parser.add_argument("--problems", type=int, default=300, help="per row, for --switch-off")
    parser.add_argument("--minutes", type=float, default=15, help="of tuning")
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        if options.switch_off:
            return switch_off(pool, options.problems)
        print(", ".join(ROWS))
        return tune(pool, np.array(list(pool.map(regrets, ROWS))), options.minutes)


if __name__ == "__main__":
    main()
