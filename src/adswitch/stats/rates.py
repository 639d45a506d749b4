"""Rates with 95% intervals."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from adswitch.stats.noise import Floats

Z = NormalDist().inv_cdf(0.975)


class Rate(NamedTuple):
    """A mean reward per trial and its 95% interval. `rate` is None where there were no trials."""

    rate: float | None
    low: float
    high: float


def wilson(rate: ArrayLike, trials: ArrayLike) -> tuple[Floats, Floats]:
    """Wilson's score interval, which is 0 to 1 without trials.

    >>> [round(float(end), 4) for end in wilson(0.1, 100)]
    [0.0552, 0.1744]
    """
    rate, trials = np.nan_to_num(np.asarray(rate, dtype=float)).clip(0, 1), np.asarray(trials, dtype=float)
    centre, half = rate * trials + Z**2 / 2, Z * np.sqrt(trials * rate * (1 - rate) + Z**2 / 4)
    return np.maximum((centre - half) / (trials + Z**2), 0), np.minimum((centre + half) / (trials + Z**2), 1)


def rate_with(rate: float, variance: float, trials: float) -> Rate:
    """An interval as from `trials` coin flips, or from fewer where the estimate's `variance` is larger."""
    if 0 < rate < 1 and variance > 0:
        trials = min(trials, rate * (1 - rate) / variance)
    low, high = wilson(rate, trials)
    return Rate(float(rate), float(low), max(float(high), float(rate)))


def pooled_rate(trials: Floats, rewards: Floats) -> Rate:
    """One arm's rate over some periods, with an interval that is as wide as their scatter calls for."""
    total, periods = trials.sum(), int(np.count_nonzero(trials))
    if not total:
        return Rate(None, 0.0, 1.0)
    rate = rewards.sum() / total
    freedom = max(periods - 1, 1)
    # Student's quantile over the normal one, by the first terms of its series.
    widening = 1 + (Z**2 + 1) / (4 * freedom) + (5 * Z**4 + 16 * Z**2 + 3) / (96 * freedom**2)
    variance = ((rewards - rate * trials) ** 2).sum() / total**2 * periods / freedom
    return rate_with(rate, variance * widening**2, total)
