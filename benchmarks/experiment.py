"""What a site gets from `Experiment` with default settings: python -m benchmarks.experiment [PART ...]

With no options it also puts the first table into docs/figures.md.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from adswitch import Scenario, simulate_experiment
from benchmarks.figures import publish, table

PER_HOUR = 600
HOUR, DAY = 3600, 86_400
TUNING, REPORTING = 0, 1_000_000  # the first seed
STEP = 100  # visitors, between which the shared level is held still


def steady(rounds, horizon):
    return np.ones(len(rounds))


def cycle(rounds, horizon):
    return 1 + 0.6 * np.sin(2 * np.pi * rounds / (24 * PER_HOUR))


def decay(rounds, horizon):
    return 0.3 + 1.7 * np.exp(-4 * rounds / horizon)


def outage(rounds, horizon):
    """The rewards of 3,000 visitors are lost."""
    return 1.0 * ((rounds < horizon // 3) | (rounds >= horizon // 3 + 3000))


def scenario(rates, horizon, level=steady, swap_at=None):
    """At `swap_at`, the first two arms swap their rates."""
    starts = np.arange(0, horizon, STEP)
    means = np.outer(level(starts, horizon), rates)
    if swap_at:
        means[starts >= swap_at, :2] = means[starts >= swap_at, 1::-1]
    return Scenario(means, starts, horizon)


def run(problem, options, seed):
    return simulate_experiment(problem, seed=seed, **{"visitors_per_hour": PER_HOUR} | options)


def percents(rates):
    listed = "/".join(f"{100 * rate:g}" for rate in rates[:3]) + "%"
    return listed if len(rates) <= 3 else f"{100 * rates[0]:g}% and {len(rates) - 1} at {100 * rates[1]:g}%"


def answers(play):
    """Naming the winner"""
    cases = [
        ([0.3, 0.05, 0.05], 2000, steady),
        ([0.3, 0.05, 0.05], 2000, cycle),
        ([0.03, 0.02, 0.02], 60_000, steady),
        ([0.03, 0.02, 0.02], 60_000, cycle),
        ([0.03, 0.02], 60_000, steady),
        ([0.1, 0.08], 60_000, steady),
        ([0.6, 0.5, 0.4], 6000, steady),
        ([0.005, 0.0025], 120_000, steady),
        ([0.06, *[0.03] * 9], 30_000, steady),
        ([0.06, *[0.03] * 29], 90_000, steady),
    ]
    rows = []
    for rates, deadline, level in cases:
        problem = scenario(rates, deadline * 5 // 3 // STEP * STEP, level)
        runs = play(problem, polls=50)
        # The window of an hour leaves the latest visitors open.
        due = [
            next(p for p in polls if p.visitors - p.results["open_decisions"] >= deadline) for polls in runs
        ]
        first = [next((p.visitors for p in polls if p.results["best"] == 0), np.inf) for polls in runs]
        lost = np.mean([polls[-1].regret for polls in runs])
        rows.append(
            [
                percents(rates) + ", daily cycle" * (level is cycle),
                f"{np.mean([poll.results['best'] == 0 for poll in due]):.0%} at {deadline:,}",
                f"{np.median(first):,.0f}",
                f"{lost:.0f} in {problem.horizon:,}",
                f"{lost / runs[0][-1].even_regret:.3f}",
            ]
        )
    return table(
        ["Rates", "Named, by settled visitors", "Median visitors", "Clicks lost", "Of an even split's"], rows
    )


def swaps(play):
    """Confirming a swap that comes after 100,000 visitors"""
    rows = []
    for rates in ([0.03, 0.02], [0.03, 0.02, 0.02], [0.1, 0.05], [0.06, *[0.03] * 9]):
        for level in (steady, cycle):
            runs = play(scenario(rates, 160_000, level, swap_at=100_000), polls=80)

            def found(poll):
                changes = [(each["previous"], each["best"]) for each in poll.results["changes"]]
                return poll.results["best"] == 1 and changes == [(0, 1)]

            waits = [next((p.visitors - 100_000 for p in polls if found(p)), np.inf) for polls in runs]
            rows.append(
                [
                    percents(rates) + ", daily cycle" * (level is cycle),
                    f"{np.mean([found(polls[-1]) for polls in runs]):.0%}",
                    f"{np.median(waits):,.0f}",
                    f"{np.mean([polls[-1].regret - polls[49].regret for polls in runs]):.0f}",
                ]
            )
    return table(["Rates", "Confirmed 60,000 later", "Median visitors", "Clicks lost after it"], rows)


def covered(runs, problem):
    """The share of all estimates whose interval holds the arm's rate at that moment."""
    return np.mean(
        [
            arm["estimate"]["low"] <= rate <= arm["estimate"]["high"]
            for polls in runs
            for poll in polls
            for arm, rate in zip(
                poll.results["arms"].values(), problem.means_at(poll.visitors - 1), strict=True
            )
            if rate
        ]
    )


def errors(play):
    """Equal arms, polled every 500 visitors up to 60,000, with a holdout of 10%"""
    rows = []
    for rates, level in [
        *(([0.03] * 2, level) for level in (steady, cycle, decay, outage)),
        ([0.25] * 2, cycle),
        ([0.25] * 3, cycle),
        ([0.1, 0.1, 0.02], cycle),
        ([0.05] * 10, cycle),
    ]:
        problem = scenario(rates, 60_000, level)
        runs = play(problem, polls=120, holdout=0.1)
        claims = [any(p.results["best"] is not None or p.results["changes"] for p in polls) for polls in runs]
        lifts = [[p.results["lift"] for p in polls if p.results["lift"]] for polls in runs]
        held = np.mean([all(each["low"] <= 0 <= each["high"] for each in found) for found in lifts])
        rows.append(
            [
                f"{percents(rates)}, {level.__name__}",
                f"{np.mean(claims):.1%}",
                f"{covered(runs, problem):.1%}",
                f"{held:.1%}" if len(set(rates)) == 1 else "–",
            ]
        )
    header = [
        "Rates and shared level",
        "Runs with any claim",
        "Estimates that cover",
        "Runs whose lift always covers",
    ]
    return table(header, rows)


def leaders(play):
    """Leaders that are given 90% or more, polled every 1,000 visitors up to 40,000"""
    rows = []
    for rates, level, swap_at in [
        ([0.03, 0.029], steady, None),
        ([0.03, 0.027, 0.027], cycle, None),
        ([0.05, 0.045, 0.04, 0.03, 0.02], decay, None),
        ([0.1, 0.07], steady, 20_000),
    ]:
        problem = scenario(rates, 40_000, level, swap_at)
        runs = play(problem, polls=40)
        right = [
            poll.results["leader"] == problem.means_at(poll.visitors - 1).argmax()
            for polls in runs
            for poll in polls
            if max(arm["chance_best"] for arm in poll.results["arms"].values()) >= 0.9
        ]
        name = f"{'/'.join(f'{100 * rate:g}' for rate in rates)}%, {level.__name__}" + ", a swap" * bool(
            swap_at
        )
        rows.append(
            [
                name,
                f"{len(right) / 40 / len(runs):.0%}",
                f"{np.mean(right):.1%}",
                f"{covered(runs, problem):.1%}",
            ]
        )
    return table(
        ["Rates and shared level", "Polls with such a leader", "Truly best", "Estimates that cover"], rows
    )


def log_normal(median, spread, rng, count):
    return median * rng.lognormal(0, spread, count)


SECONDS, HOURS_TO_DAYS = partial(log_normal, 8, 1.0), partial(log_normal, 8 * HOUR, 1.3)
SHOP = {"visitors_per_hour": 200, "reward_window_seconds": 7 * DAY}


def delays(play):
    """Late rewards"""
    purchases = [0.03, 0.02, 0.02]
    cases = {
        "Headlines at 5/4/3%: 20,000 visitors in an hour": (
            scenario([0.05, 0.04, 0.03], 20_000),
            SECONDS,
            {"visitors_per_hour": 20_000},
        ),
        "Headlines at 3/2/2%: 100,000 in ten hours": (
            scenario(purchases, 100_000),
            SECONDS,
            {"visitors_per_hour": 10_000},
        ),
        "A shop at 3/2/2%: 100,000 in three weeks": (scenario(purchases, 100_000), HOURS_TO_DAYS, SHOP),
        "The same, with a swap after them and as many more": (
            scenario(purchases, 200_000, swap_at=100_000),
            HOURS_TO_DAYS,
            SHOP,
        ),
        "A shop at 3/2/2%: 200,000 in two weeks": (
            scenario(purchases, 200_000),
            HOURS_TO_DAYS,
            SHOP | {"visitors_per_hour": 600},
        ),
        "A shop at 8/6%, whose better arm's purchases take 3 days": (
            scenario([0.08, 0.06], 200_000),
            [partial(log_normal, 3 * DAY, 0.25), SECONDS],
            SHOP,
        ),
    }
    rows = []
    for name, (problem, delay, options) in cases.items():
        late, instant = (play(problem, polls=1, delay=each, **options) for each in (delay, 0.0))
        lost, least = (np.mean([polls[-1].regret for polls in runs]) for runs in (late, instant))
        named = np.mean([polls[-1].results["best"] == problem.means[-1].argmax() for polls in late])
        rows.append([name, f"{lost:.0f}", f"{least:.0f}", f"{lost / least:.2f}", f"{named:.0%}"])
    return table(["Site", "Lost", "With instant rewards", "Ratio", "Winner named at the end"], rows)


PARTS = {part.__name__: part for part in (answers, swaps, errors, leaders, delays)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--runs", type=int, default=60, help="for each row")
    parser.add_argument("--tuning", action="store_true", help="use the seeds on which constants are chosen")
    options = parser.parse_args()
    seeds = range(first := TUNING if options.tuning else REPORTING, first + options.runs)
    sections = []
    with ProcessPoolExecutor() as pool:

        def play(problem, **settings):
            return list(pool.map(partial(run, problem, settings), seeds, chunksize=5))

        for name in options.parts or PARTS:
            sections += [f"{PARTS[name].__doc__}:", PARTS[name](play)]
            print("\n\n".join(sections[-2:]), end="\n\n", flush=True)
    if not sys.argv[1:]:
        publish("experiment", sections[1])


if __name__ == "__main__":
    main()
