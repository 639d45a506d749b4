"""Families of randomly drawn bandit problems. Each takes a NumPy generator and returns a Scenario."""

import csv
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from adswitch import Scenario

DATA = Path(__file__).parents[2] / "shared" / "data"
AD_FILE = DATA / "ads" / "online_advertising_performance_data.csv"
UPWORTHY_FILE = DATA / "upworthy" / "tests.csv"


def log_uniform(rng, low, high):
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def horizon(rng, shortest=1e4):
    return int(log_uniform(rng, shortest, 1e6))


def segments(rng, means, rounds):
    """Segments of random lengths, none shorter than about a quarter of the average."""
    lengths = 0.3 + rng.exponential(size=len(means))
    starts = np.append(0, np.cumsum(lengths)[:-1]) / lengths.sum() * rounds
    return Scenario(means, starts.astype(int), rounds)


def rate_range(rng):
    return [(0.05, 0.95), (0.1, 0.9), (0.2, 0.7), (0.05, 0.4)][rng.integers(4)]


def changing(rng, arms, changes, rounds, low, high, chance):
    """At each change some arms are drawn afresh or, in half of the problems, take a step."""
    means, stepping = [rng.uniform(low, high, arms)], rng.random() < 0.5
    for _ in range(changes):
        moved = rng.random(arms) < chance
        moved[rng.integers(arms)] |= not moved.any()
        step = rng.uniform(0.05, 0.35, arms) * (high - low) * rng.choice([-1, 1], arms)
        stepped = means[-1] + np.where((low < means[-1] + step) & (means[-1] + step < high), step, -step)
        means.append(np.where(moved, stepped if stepping else rng.uniform(low, high, arms), means[-1]))
    return segments(rng, means, rounds)


def abrupt(rng):
    arms, changes = rng.integers(3, 11), rng.integers(2, 9)
    return changing(rng, arms, changes, horizon(rng), *rate_range(rng), chance=rng.uniform(0.2, 0.6))


def swaps(rng):
    middle, gap = rng.uniform(0.1, 0.8), rng.uniform(0.02, 0.12)
    pair = np.array([-gap, gap]) / 2 * rng.choice([-1, 1])
    return segments(rng, [middle + pair * (-1) ** turn for turn in range(rng.integers(2, 8))], horizon(rng))


def overtaking(rng):
    arms, leader, rounds = rng.integers(2, 9), rng.uniform(0.3, 0.75), horizon(rng)
    before = np.append(leader, rng.uniform(0.05, leader - 0.1, arms - 1))
    after = before.copy()
    after[rng.integers(1, arms)] = leader + rng.uniform(0.05, 0.24)
    means = np.array([before, after])[:, rng.permutation(arms)]
    return Scenario(means, [0, int(rounds * rng.uniform(0.2, 0.7))], rounds)


def steady(rng):
    return Scenario(rng.uniform(*rate_range(rng), rng.integers(2, 11)), horizon=horizon(rng))


def clicks_steady(rng):
    return Scenario(rng.uniform(0.005, 0.04, rng.integers(2, 9)), horizon=horizon(rng, 5e4))


def clicks_changing(rng):
    arms, changes = rng.integers(2, 9), rng.integers(1, 6)
    return changing(rng, arms, changes, horizon(rng, 5e4), 0.005, 0.04, chance=rng.uniform(0.3, 1))


def together(rng):
    """A shared level, in waves or in steps, multiplies the rates or is added to them."""
    arms, rounds, waves = rng.integers(2, 9), horizon(rng), rng.random() < 0.5
    if waves:
        level = np.sin(2 * np.pi * (np.linspace(0, log_uniform(rng, 1, 15), 240) + rng.random()))
    else:
        level = rng.uniform(-1, 1, rng.integers(4, 21))
    if rng.random() < 0.5:
        means = (
            rng.uniform(0.3, 1, arms)
            * log_uniform(rng, 0.03, 0.6)
            * (1 + rng.uniform(0.2, 0.6) * level[:, None])
        )
    else:
        means = rng.uniform(0.3, 0.7, arms) + rng.uniform(0.08, 0.28) * level[:, None]
    return gliding(means, rounds) if waves else segments(rng, means, rounds)


def gliding(means, rounds):
    return Scenario(means, np.linspace(0, rounds - 1, len(means)).astype(int), rounds, drift=True)


def drift(rng):
    """Each arm has a wave of its own, or glides between random rates."""
    arms, rounds, (low, high) = rng.integers(2, 9), horizon(rng), rate_range(rng)
    if rng.random() < 0.5:
        return gliding(rng.uniform(low, high, (rng.integers(3, 11), arms)), rounds)
    swing = rng.uniform(0.1, 0.45, arms) * (high - low)
    angles = 2 * np.pi * (np.linspace(0, 1, 120)[:, None] * rng.uniform(0.5, 4, arms) + rng.random(arms))
    return gliding(rng.uniform(low + swing, high - swing) + swing * np.sin(angles), rounds)


def dozens(rng):
    arms, changes = rng.integers(2, 9), rng.integers(24, 61)
    return changing(rng, arms, changes, horizon(rng, 2e4), *rate_range(rng), chance=rng.uniform(0.2, 1))


def many_arms(rng):
    arms, changes = int(log_uniform(rng, 30, 100)), rng.integers(1, 7)
    return changing(rng, arms, changes, horizon(rng, 2e4), *rate_range(rng), chance=log_uniform(rng, 0.1, 1))


def silent_overtaking(rounds, stretch):
    """A poor arm is ahead of a steady leader for the last `stretch` rounds, when a policy looks least."""
    return Scenario([[0.5, 0.3], [0.5, 0.7]], [0, rounds - stretch], rounds)


def late_overtaking(rng):
    rounds = horizon(rng, 1e5)
    return silent_overtaking(rounds, int(70 * rounds**0.5))


def a_thousand_changes(rng):
    """After Gerogiannis, Huang and Veeravalli (AISTATS 2025): five arms, and a change every 100 rounds."""
    rounds, means = 100_000, [rng.uniform(0, 1, 5)]
    starts = np.append(0, 1 + np.flatnonzero(rng.random(rounds - 1) < rounds**-0.4))
    for _ in starts[1:]:
        step = rng.uniform(0.1, 0.4, 5) * rng.choice([-1, 1], 5) * (rng.permutation(5) < rng.integers(2, 6))
        means.append(means[-1] + np.where(abs(means[-1] + step - 0.5) < 0.5, step, -step))
    return Scenario(means, starts, rounds)


@cache
def _daily_ad_rates():
    """Day by banner, for the five banners that had real traffic on all 91 days."""
    totals = defaultdict(lambda: defaultdict(lambda: np.zeros(2)))
    with AD_FILE.open(newline="") as file:
        for row in csv.DictReader(file):
            totals[row["month"], row["day"]][row["banner"]] += int(row["clicks"]), int(row["displays"])
    banners = ["240 x 400", "300 x 250", "580 x 400", "670 x 90", "728 x 90"]
    return np.array([[np.divide(*day[banner]) for banner in banners] for day in totals.values()])


def ad_file(rng):
    rates, days, rounds = _daily_ad_rates(), rng.integers(30, 92), horizon(rng, 1e5)
    first, banners = rng.integers(len(rates) - days + 1), rng.permutation(5)[: rng.integers(2, 6)]
    return Scenario(rates[first : first + days, banners], np.arange(days) * (rounds // days), rounds)


@cache
def _upworthy_rates():
    tests = defaultdict(list)
    with UPWORTHY_FILE.open(newline="") as file:
        for row in csv.DictReader(file):
            tests[row["test"]].append(int(row["clicks"]) / int(row["impressions"]))
    return list(tests.values())


def upworthy(rng):
    """One test's rates, shuffled, and shuffled again at up to three invented changes."""
    rates = _upworthy_rates()[rng.integers(len(_upworthy_rates()))]
    return segments(rng, [rng.permutation(rates) for _ in range(rng.integers(1, 5))], horizon(rng, 5e4))


FAMILIES = {
    "abrupt changes": abrupt,
    "two arms swap": swaps,
    "a poor arm overtakes": overtaking,
    "nothing changes": steady,
    "clicks, steady": clicks_steady,
    "clicks, changing": clicks_changing,
    "all move together": together,
    "smooth drift": drift,
    "dozens of changes": dozens,
    "30 to 100 arms": many_arms,
}
if DATA.is_dir():
    FAMILIES |= {"ad file": ad_file, "Upworthy": upworthy}

TUNING, REPORTING = 1, 3  # Constants are chosen on the first seeds only.


def problems(family, count, purpose):
    index = list(FAMILIES).index(family)
    return [FAMILIES[family](np.random.default_rng([purpose, index, number])) for number in range(count)]
