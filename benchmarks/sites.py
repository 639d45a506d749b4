"""Problems as real sites have them: click rates that all move together, and a few large sends."""

import numpy as np

import adswitch
from adswitch import Scenario
from benchmarks.families import log_uniform

STEPS = 1000
DELAY = 600  # rounds: an hour at 600 visitors an hour


def click_rates(rng):
    arms, best = rng.integers(2, 7), log_uniform(rng, 0.015, 0.06)
    return best * rng.permutation(np.append(1, rng.uniform(0.55, 0.92, arms - 1)))


def with_level(rng, level):
    rounds = int(log_uniform(rng, 6e4, 4e5))
    return Scenario(np.outer(level, click_rates(rng)), np.arange(STEPS) * (rounds // STEPS), rounds)


def cycles(rng):
    days = np.linspace(0, rng.uniform(5, 28), STEPS) + rng.random()
    return with_level(rng, 1 + rng.uniform(0.3, 0.7) * np.sin(2 * np.pi * days))


def decay(rng):
    floor = rng.uniform(0.2, 0.6)
    return with_level(rng, floor + (2 - floor) * np.exp(-np.linspace(0, rng.uniform(2, 8), STEPS)))


def steps(rng):
    turns = np.cumsum(rng.random(STEPS) < rng.uniform(2, 8) / STEPS)
    return with_level(rng, rng.uniform(0.4, 1.6, STEPS)[turns])


def outages(rng):
    """One may come at the very start."""
    level = np.ones(STEPS)
    for start in rng.integers(-100, 900, rng.integers(1, 4)).clip(0):
        level[start : start + rng.integers(8, 30)] = 0
    return with_level(rng, level)


LEVELS = {"daily cycles": cycles, "decay": decay, "steps": steps, "outages": outages}


def sends(rng):
    """Rates, and the sizes of 3 to 10 batches that are equal or grow."""
    count, rates = rng.integers(3, 11), click_rates(rng)
    closeness = rng.choice([1, 0.3])
    rates = rng.choice([1, 5]) * rates.max() * (rates / rates.max()) ** closeness
    sizes = rng.choice([1, 4 ** (2 / (count - 1))]) ** np.arange(count)
    return rates, (sizes / sizes.sum() * log_uniform(rng, 2e4, 4e5)).astype(int)


def regret_of_sends(spec, rates, sizes, rng):
    """Tracker's, or else batched Thompson sampling's, over the square root of the rewards on offer."""
    tracker, (wins, losses), regret = adswitch.make("tracker", len(rates)), np.ones((2, len(rates))), 0.0
    for size in sizes:
        if spec == "tracker":
            chances = np.array(list(tracker.probabilities().values()))
        else:
            chances = np.bincount(
                rng.beta(wins, losses, (2000, len(rates))).argmax(axis=1), minlength=len(rates)
            )
        shown = rng.multinomial(size, chances / chances.sum())
        clicks = rng.binomial(shown, rates)
        tracker.update_period(dict(enumerate(zip(shown, clicks, strict=True))))
        wins, losses, regret = wins + clicks, losses + shown - clicks, regret + shown @ (rates.max() - rates)
    return regret / np.sqrt(sizes.sum() * rates.max())
