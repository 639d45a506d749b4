"""Revenue lost beside Gaussian Thompson sampling: python -m benchmarks.revenue [--problems N] [--tuning]

With no options it also puts the first table into docs/figures.md.
"""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import adswitch
from benchmarks.families import REPORTING, TUNING, log_uniform
from benchmarks.figures import publish, table

BATCH, FLOOR = 1000, 0.01  # of the rival


def shop(rng, changes=0, buyers=0.03, rates=0.2, orders=0.2, spread=None, swing=0.0):
    """Arms differ in how often they sell and in their mean order. At a change they trade places."""
    arms, steps = rng.integers(2, 6), 60
    rounds = int(log_uniform(rng, 1e5, 4e5)) // (steps * BATCH) * steps * BATCH
    selling = np.minimum(buyers * rng.lognormal(0, rates, arms), 1)
    revenue = selling * log_uniform(rng, 1, 1e4) * rng.lognormal(0, orders, arms)
    order = (np.arange(arms) + (np.arange(steps) * (changes + 1) // steps)[:, None]) % arms
    level = 1 + swing * np.sin(np.arange(steps))[:, None]
    return adswitch.Scenario(
        level * revenue[order],
        np.arange(steps) * (rounds // steps),
        rounds,
        rewards="amount",
        buyers=level * selling[order],
        order_spread=rng.uniform(0.6, 1.2) if spread is None else spread,
    )


FAMILIES = {
    "3% buy, steady": shop,
    "3% buy, two changes": partial(shop, changes=2),
    "Orders differ twice as much": partial(shop, orders=0.4),
    "Only the orders differ": partial(shop, rates=0),
    "Only the orders differ, two changes": partial(shop, rates=0, orders=0.3, changes=2),
    "A heavier tail": partial(shop, spread=1.6),
    "A shared cycle": partial(shop, swing=0.5),
    "Everyone pays": partial(shop, buyers=1, rates=0, orders=0.05),
    "Everyone pays, two changes": partial(shop, buyers=1, rates=0, orders=0.1, changes=2),
}


def gaussian_thompson(scenario, rng):
    """Its regret. The split is each arm's chance of being best, renewed after each batch."""
    arms, spread, regret = len(scenario.arms), scenario.order_spread, 0.0
    (trials, totals, squares), split = np.zeros((3, arms)), np.full(arms, 1 / arms)
    for segment in scenario.segment_at(np.arange(0, scenario.horizon, BATCH)):
        means, buyers, shown = (
            scenario.means[segment],
            scenario.buyers[segment],
            rng.multinomial(BATCH, split),
        )
        sold = np.repeat(np.arange(arms), rng.binomial(shown, buyers))
        orders = (means / buyers)[sold] * rng.lognormal(-(spread**2) / 2, spread, len(sold))
        trials, regret = trials + shown, regret + shown @ (means.max() - means)
        totals, squares = (
            totals + np.bincount(sold, orders, arms),
            squares + np.bincount(sold, orders**2, arms),
        )
        # The pooled variance stands in for an arm's own while that has few orders behind it.
        variance = (squares - totals**2 / trials + 100 * squares.sum() / trials.sum()) / (trials + 100)
        draws = rng.normal(totals / trials, np.sqrt(variance / trials), (1000, arms))
        split = np.maximum(np.bincount(draws.argmax(axis=1), minlength=arms) / 1000, FLOOR)
        split /= split.sum()
    return regret


def regrets(family, purpose, number):
    """Tracker's and the rival's, relative to the revenue and to the square root of the visitors."""
    rng = np.random.default_rng([purpose, 200, number])
    scenario = FAMILIES[family](rng)
    ours = adswitch.simulate(scenario, "tracker", 2, number, workers=1)["tracker"].regret.mean()
    return np.array([ours, gaussian_thompson(scenario, rng)]) / scenario.means.mean() / scenario.horizon**0.5


ORDERS = {
    "Log-normal": lambda rng, count: 40 * rng.lognormal(0, 1, count),
    "Pareto, index 1.5": lambda rng, count: 20 * (1 + rng.pareto(1.5, count)),
    "Pareto, index 1.1": lambda rng, count: 20 * (1 + rng.pareto(1.1, count)),
    "One order in 100 is 100 times the rest": lambda rng, count: np.where(rng.random(count) < 0.01, 1000, 10),
}


def served(amounts, seed, every=2000, **settings):
    """The results of an experiment in which visitor n pays `amounts[n][arm]`, polled now and then."""
    now, polls = [0.0], []
    experiment = adswitch.Experiment(
        len(amounts[0]), seed=seed, clock=lambda: now[0], rewards="amount", **settings
    )
    for visitor, paid in enumerate(amounts.tolist(), start=1):
        now[0], decision = 6.0 * visitor, experiment.decide()
        if paid[decision.arm]:
            experiment.reward(decision.id, paid[decision.arm])
        if visitor % every == 0:
            polls.append(experiment.results())
    return polls


def equal_arms(orders, buyers, seed, visitors=60_000):
    """Whether anything was ever claimed, and whether the lift's interval ever missed 0."""
    rng, buyers = np.random.default_rng([REPORTING, seed]), np.array(buyers)
    amounts = (rng.random((visitors, 1)) < buyers) * ORDERS[orders](rng, visitors)[:, None] / buyers
    polls = served(amounts, seed, holdout=0.1)
    lifts = [poll["lift"] for poll in polls if poll["lift"]]
    claimed = any(poll["best"] is not None or poll["changes"] for poll in polls)
    return claimed, any(not lift["low"] <= 0 <= lift["high"] for lift in lifts)


def claims_table(pool, runs):
    rows = []
    for orders, buyers in [
        *((each, [0.03] * 2) for each in ORDERS),
        ("Log-normal", [0.06, 0.015]),
        ("Log-normal", [1, 1]),
    ]:
        shares = np.mean(
            list(pool.map(partial(equal_arms, orders, buyers), range(runs), chunksize=5)), axis=0
        )
        rows.append([orders, " and ".join(f"{each:.1%}" for each in buyers), *(f"{x:.1%}" for x in shares)])
    return table(["Orders", "Buyers", "Runs with any claim", "Runs whose lift ever misses"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=480, help="per family; an eighth for equal arms")
    parser.add_argument("--tuning", action="store_true", help="use the seeds on which constants are chosen")
    options, rows = parser.parse_args(), []
    with ProcessPoolExecutor() as pool:
        for family in FAMILIES:
            work = partial(regrets, family, TUNING if options.tuning else REPORTING)
            ours, theirs = sum(pool.map(work, range(options.problems), chunksize=10))
            rows.append([family, f"{ours / theirs:.2f}"])
        claims = claims_table(pool, options.problems // 8)
    text = table(["Family", "Tracker's lost revenue, over Gaussian Thompson sampling's"], rows)
    print(f"{text}\n\nTwo arms with equal revenue, polled every 2,000 visitors up to 60,000:\n\n{claims}")
    if not sys.argv[1:]:
        publish("revenue", text)


if __name__ == "__main__":
    main()
